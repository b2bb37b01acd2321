"""Watch the cameras in the background, and say how each is doing."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from ..cameras.camera import Camera
from ..cameras.status import CONNECTED, CONNECTING
from ..errors import GaitpipeError
from ..pipeline import Pipeline
from ..progress import Notice
from ..stages.reason import Reason
from ..usecases.watch import GOOD_NEWS, Watch, Watching
from .records import CameraRecord, Unusable
from .snapshot import Erasure
from .wording import without_path

_WARNINGS_SHOWN = 5
_PICTURE_SECONDS = 2
"""How often a page fetches a new picture of a camera."""

_log = logging.getLogger(__name__)


class Cameras:
    """Runs `Watch` on a thread of its own, if there is anything to watch."""

    def __init__(
        self, gallery: Path, watching: Watching, pipeline: Pipeline, tell: Callable[..., None]
    ) -> None:
        self.warnings: deque[Reason] = deque(maxlen=_WARNINGS_SHOWN)
        """The latest few, the newest first."""
        self._watch: Watch | None = None
        if watching.sources or watching.mqtt:
            self._watch = Watch(watching, gallery, pipeline)
        self._gallery = gallery
        self._tell = tell
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    @property
    def by_number(self) -> dict[int, Camera]:
        if self._watch is None:
            return {}
        return dict(enumerate(self._watch.cameras, start=1))

    @property
    def troubles(self) -> list[Reason]:
        """What is wrong with the gallery or the broker just now."""
        if self._watch is None:
            return []
        troubles = []
        for part in (self._watch.logbook, self._watch.broker):
            if not part:
                continue
            state = part.state.about(part.name) if part.name else part.state
            if state.code not in (CONNECTING, CONNECTED):
                troubles.append(self._for_a_page(state))
        return troubles

    def records(self) -> list[CameraRecord]:
        return [_record(camera, number) for number, camera in self.by_number.items()]

    def forget(self, erasure: Erasure) -> None:
        """Drop the warnings that name someone who was erased, as in a recording's path."""
        for warning in list(self.warnings):
            if erasure.is_named_in(warning):
                with suppress(ValueError):  # A newer one has just pushed it out.
                    self.warnings.remove(warning)

    def _for_a_page(self, reason: Reason) -> Reason:
        return Reason(reason.code, _printable(without_path(reason, self._gallery)))

    def _run(self) -> None:
        if self._watch is None:
            return
        try:
            with closing(self._watch.run(self._stop)) as items:
                for item in items:
                    self._tell(item)
                    if isinstance(item, Notice) and item.code not in GOOD_NEWS:
                        self._add_warning(item)
        except Exception as error:
            is_a_bug = not isinstance(error, GaitpipeError)
            _log.error("Watching has stopped: %s", error, exc_info=is_a_bug)
            stopped = Reason("stopped", f"watching has stopped, and needs a restart: {error}")
            for camera in self._watch.cameras:
                camera.set_state(stopped)

    def _add_warning(self, notice: Notice) -> None:
        message = f"At {datetime.now():%H:%M on %d %b}: {self._for_a_page(notice)}"
        self.warnings.appendleft(Reason(notice.code, message))


def _record(camera: Camera, number: int) -> CameraRecord:
    state = camera.state
    problem = None
    if state.code != CONNECTED:
        problem = Reason(state.code, _printable(state))
    return CameraRecord.of(
        camera,
        name=_printable(camera.name),
        state=state.code,
        problem=problem,
        picture=_picture_path(camera, number),
        unusable=[Unusable.of(why, passes=count) for why, count in camera.unusable()],
    )


def _picture_path(camera: Camera, number: int) -> str | None:
    """Each new picture gets a new path, which is what makes a page fetch it."""
    latest = camera.latest
    if not latest:
        return None
    seconds = camera.pictured.timestamp() if camera.pictured else latest.time
    edition = seconds // _PICTURE_SECONDS
    return f"cameras/{number}/picture.jpg?edition={edition:.0f}"


def _printable(text: str) -> str:
    """Escape the bytes of a file's name that are not Unicode."""
    return text.encode(errors="backslashreplace").decode()
