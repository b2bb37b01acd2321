"""Watch the cameras in the background, and hold the log of who walked by."""

import logging
import threading
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from ..errors import GaitpipeError
from ..live.keeping import KeptWalks
from ..live.source import CameraNotice
from ..live.sources import parse_sources
from ..output.files import is_ours
from ..pipeline import Pipeline
from ..progress import Notice
from ..stages.reason import Reason
from ..usecases.watch import Event, watch
from .directory import NewNames
from .findings import FoundWalk, new_id

DAYS_KEPT = 7
"""For the log, and for the kept walks."""
EVENTS_SHOWN = 100
"""Only so many of the latest events hold their kept walk in memory. The Sort page reaches the others."""
_WARNINGS_SHOWN = 5
_OUTAGES = {"disconnected", "stalled", "ended"}

_log = logging.getLogger(__name__)


@dataclass
class LogLine:
    time: datetime
    camera: str
    direction: str
    subject: str | None
    code: str | None
    """Why there is no name."""
    found: FoundWalk | None
    id: str = field(default_factory=new_id)
    logged: datetime = field(default_factory=datetime.now)
    """Later than `time` if the footage came from a recording."""


class Cameras:
    def __init__(
        self, sources: Sequence[str], gallery: Path, pipeline: Pipeline, *, keep: Path | None
    ) -> None:
        self.problems: dict[str, Reason | None] = {}
        """For each camera, what keeps it from being watched."""
        self.warnings: list[Reason] = []
        """The latest notices of anything else, such as a walker whose feet were out of frame."""
        self.log: list[LogLine] = []
        self._kept = KeptWalks(keep, DAYS_KEPT) if keep else None
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._thread = None
        if sources:
            self.problems = {source.name: None for source in parse_sources(sources, journal=gallery)}
            events = watch(
                sources, gallery, pipeline=pipeline, keep=keep, keep_days=DAYS_KEPT, stop=self._stop
            )
            self._thread = threading.Thread(target=self._follow, args=(events,))
            self._thread.start()

    def close(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()

    def kept_files(self) -> list[Path]:
        """A file that the user has put or changed there is theirs, and is never offered for deletion."""
        return list(filter(is_ours, self._kept.unknown())) if self._kept else []

    def walks(self) -> list[FoundWalk]:
        return [line.found for line in self.log[-EVENTS_SHOWN:] if line.found]

    def rename(self, names: NewNames) -> None:
        """Give the log today's names. An erased person's lines and kept walks are deleted."""
        erased = {name for name, new_name in names.items() if new_name is None}
        if self._kept:
            for name in erased:
                self._kept.forget(name)
        with self._lock:
            self.log = [line for line in self.log if line.subject not in erased]
            for line in self.log:
                line.subject = line.subject and names.get(line.subject, line.subject)

    def forget_walks(self) -> None:
        for file in self.kept_files():
            file.unlink(missing_ok=True)
        for line in self.log:
            line.found = None
        self.warnings = []

    def expire(self) -> None:
        """Drop old lines, and the walks whose kept files have expired or been discarded."""
        oldest = datetime.now() - timedelta(days=DAYS_KEPT)
        with self._lock:
            self.log = [line for line in self.log if line.logged > oldest]
            for age, line in enumerate(reversed(self.log)):
                if line.found and (age >= EVENTS_SHOWN or line.found.has_expired):
                    line.found = None

    def _follow(self, events: Generator[Event | Notice, None, None]) -> None:
        try:
            with closing(events):
                for event in events:
                    self._note(event)
        except Exception as error:
            if not isinstance(error, GaitpipeError):
                _log.exception("Watching failed")
            problem = Reason("stopped", f"Watching has stopped, and needs gaitpipe to be restarted: {error}")
            self.problems = dict.fromkeys(self.problems, problem)

    def _note(self, event: Event | Notice) -> None:
        if isinstance(event, Event):
            with self._lock:
                self.log.append(_line(event))
            self.problems[event.camera] = None
        elif isinstance(event, CameraNotice) and event.code in {"connected", *_OUTAGES}:
            self.problems[event.camera] = (
                Reason(event.code, event.message) if event.code in _OUTAGES else None
            )
        else:
            warning = Reason(event.code, f"At {datetime.now():%H:%M on %d %b}: {event.message}")
            self.warnings = [warning, *self.warnings][:_WARNINGS_SHOWN]


def _line(event: Event) -> LogLine:
    result, found = event.result, None
    if event.kept and not result.subject:
        found = FoundWalk(event.walk, result=result, camera=event.camera, kept_file=event.kept)
    time = datetime.fromisoformat(result.time) if result.time else datetime.now()
    return LogLine(time.astimezone(), event.camera, event.walk.direction, result.subject, result.code, found)
