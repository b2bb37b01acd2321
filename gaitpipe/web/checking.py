"""Run the gallery's check in the background, since it takes a while with many people."""

import threading
from pathlib import Path

from ..batch import Runner
from ..errors import GaitpipeError
from ..identification.review import PersonReport
from ..usecases.check import check


class Checker:
    def __init__(self, gallery: Path) -> None:
        self._gallery = gallery
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._revision: str | None = None
        self._reports: dict[str, PersonReport] = {}
        self.error: GaitpipeError | None = None
        """Why the latest check failed."""

    def reports(self, revision: str) -> dict[str, PersonReport] | None:
        """Each person's report at this revision of the gallery. None means that they are being made."""
        with self._lock:
            if self._revision == revision:
                return self._reports
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._check, args=(revision,))
                self._thread.start()
            return None

    def _check(self, revision: str) -> None:
        reports, self.error = {}, None
        try:
            found = check(self._gallery, Runner())
            reports = {report.name: report for report in found if isinstance(report, PersonReport)}
        except GaitpipeError as error:
            self.error = error
        finally:
            with self._lock:
                self._revision, self._reports = revision, reports
