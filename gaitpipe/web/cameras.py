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
from .roster import Erasure
from .wording import without_path

_WARNINGS_SHOWN = 5
_PICTURE_EVERY = 2
"""Seconds."""

_log = logging.getLogger(__name__)


class Cameras:
    def __init__(
        self, gallery: Path, watching: Watching, pipeline: Pipeline, tell: Callable[..., None]
    ) -> None:
        self.warnings: deque[Reason] = deque(maxlen=_WARNINGS_SHOWN)
        """The latest few, the newest first."""
        self._watch = (
            Watch(watching, gallery, pipeline) if watching.sources or watching.mqtt else None
        )
        self._gallery = gallery
        self._stop, self._tell = threading.Event(), tell
        self._thread = threading.Thread(target=self._follow)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    @property
    def by_number(self) -> dict[int, Camera]:
        return dict(enumerate(self._watch.cameras if self._watch else [], 1))

    @property
    def troubles(self) -> list[Reason]:
        """What is wrong with the gallery or the broker just now."""
        others = filter(None, [self._watch.logbook, self._watch.broker]) if self._watch else ()
        states = (each.state.about(each.name) if each.name else each.state for each in others)
        return [self._shown(each) for each in states if each.code not in (CONNECTING, CONNECTED)]

    def records(self) -> list[CameraRecord]:
        return [_record(camera, number) for number, camera in self.by_number.items()]

    def forget(self, erasure: Erasure) -> None:
        """Drop the warnings that name someone who was erased, as in a recording's path."""
        for warning in list(self.warnings):
            if erasure.blank(warning) != warning:
                with suppress(ValueError):  # A newer one has just pushed it out.
                    self.warnings.remove(warning)

    def _shown(self, reason: Reason) -> Reason:
        return Reason(reason.code, _text(without_path(reason, self._gallery)))

    def _follow(self) -> None:
        if self._watch is None:
            return
        try:
            with closing(self._watch.run(self._stop)) as items:
                for item in items:
                    self._tell(item)
                    if isinstance(item, Notice) and item.code not in GOOD_NEWS:
                        when = f"At {datetime.now():%H:%M on %d %b}"
                        self.warnings.appendleft(Reason(item.code, f"{when}: {self._shown(item)}"))
        except Exception as error:
            _log.error(
                "Watching has stopped: %s", error, exc_info=not isinstance(error, GaitpipeError)
            )
            for camera in self._watch.cameras:
                camera.set_state(
                    Reason("stopped", f"watching has stopped, and needs a restart: {error}")
                )


def _record(camera: Camera, number: int) -> CameraRecord:
    state, latest, picture = camera.state, camera.latest, None
    if latest:
        # Each new picture gets a new path, which is what makes a page fetch it.
        edition = (
            camera.pictured.timestamp() if camera.pictured else latest.time
        ) // _PICTURE_EVERY
        picture = f"cameras/{number}/picture.jpg?edition={edition:.0f}"
    return CameraRecord.of(
        camera,
        name=_text(camera.name),
        state=state.code,
        problem=None if state.code == CONNECTED else Reason(state.code, _text(state)),
        picture=picture,
        unusable=[Unusable.of(why, passes=count) for why, count in camera.unusable()],
    )


def _text(text: str) -> str:
    """A file's name may hold bytes that are not Unicode."""
    return text.encode(errors="backslashreplace").decode()
