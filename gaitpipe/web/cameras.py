"""Watch the cameras in the background, and say how each is doing."""

import logging
import threading
from collections import deque
from contextlib import closing, suppress
from datetime import datetime
from typing import Self

from ..errors import GaitpipeError
from ..gallery import Gallery
from ..live.camera import Camera
from ..live.old_kept import adopt_old_kept
from ..live.status import CONNECTED, CONNECTING, ENDED
from ..progress import Notice
from ..stages.reason import Reason
from ..usecases.watch import GOOD_NEWS, Watch
from .records import Problem, Record
from .settings import Settings

_WARNINGS_SHOWN = 5
_PICTURE_EVERY = 2
"""Seconds."""
_BADGES = {
    CONNECTED: ("Watching", "good"),
    CONNECTING: ("Connecting", "warn"),
    ENDED: ("Ended", "warn"),
    "stalled": ("Stalled", "bad"),
    "taken": ("Watched elsewhere", "warn"),
}

_log = logging.getLogger(__name__)


class Unusable(Problem):
    passes: int


class CameraRecord(Record):
    name: str
    state: str
    """`connected`, `connecting`, or the code of its problem."""
    problem: Problem | None
    """What keeps it from being watched just now."""
    picture: str | None
    """The path of its latest picture."""
    pictured: datetime | None
    """When that was filmed, if that is known."""
    walks: int
    unusable: list[Unusable]
    """Why other passes gave no walk. Like `walks`, they are counted since the start."""

    @classmethod
    def of(cls, camera: Camera, number: int) -> Self:
        state, latest = camera.state, camera.latest
        # Each new picture gets a new path, which is what makes a page fetch it.
        edition = (
            latest and (camera.pictured.timestamp() if camera.pictured else latest.time) // _PICTURE_EVERY
        )
        return cls(
            name=_text(camera.name),
            state=state.code,
            problem=None if state.code == CONNECTED else Problem(code=state.code, message=_text(state)),
            picture=None if edition is None else f"cameras/{number}/picture.jpg?edition={edition:.0f}",
            pictured=camera.pictured,
            walks=camera.walks,
            unusable=[Unusable(code=why.code, message=why, passes=count) for why, count in camera.unusable()],
        )

    @property
    def badge(self) -> tuple[str, str]:
        return _BADGES.get(self.state, ("Not watching", "bad"))


class Cameras:
    def __init__(self, settings: Settings) -> None:
        self._tell, self._stop = settings.tell, threading.Event()
        self._warnings: deque[Reason] = deque(maxlen=_WARNINGS_SHOWN)
        self._watch = None
        self._thread = threading.Thread(target=self._follow, args=[settings])
        if settings.watching.sources or settings.watching.mqtt:
            self._watch = Watch(settings.watching, settings.gallery, settings.runner.pipeline)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    @property
    def warnings(self) -> list[Reason]:
        """The latest few, the newest first."""
        return list(self._warnings)

    @property
    def troubles(self) -> list[Reason]:
        """What is wrong with the gallery or the broker just now."""
        others = filter(None, [self._watch.gallery, self._watch.broker]) if self._watch else ()
        states = (each.state.about(each.name) if each.name else each.state for each in others)
        return [Reason(each.code, _text(each)) for each in states if each.code not in (CONNECTING, CONNECTED)]

    def records(self) -> list[CameraRecord]:
        return [CameraRecord.of(camera, number) for number, camera in enumerate(self._cameras(), 1)]

    def picture(self, number: int) -> bytes | None:
        camera = dict(enumerate(self._cameras(), 1)).get(number)
        return camera.preview() if camera else None

    def _cameras(self) -> list[Camera]:
        return self._watch.cameras if self._watch else []

    def _follow(self, settings: Settings) -> None:
        if self._watch is None:
            if keep := settings.watching.keep:
                # Watching would have done this. The pages report a gallery that can't be read.
                with suppress(GaitpipeError), Gallery.open(settings.gallery) as gallery:
                    adopt_old_kept(gallery, keep, settings.watching.keep_days)
            return
        try:
            with closing(self._watch.run(self._stop)) as items:
                for item in items:
                    self._tell(item)
                    if isinstance(item, Notice) and item.code not in GOOD_NEWS:
                        when = f"At {datetime.now():%H:%M on %d %b}"
                        self._warnings.appendleft(Reason(item.code, f"{when}: {_text(item)}"))
        except Exception as error:
            _log.error("Watching has stopped: %s", error, exc_info=not isinstance(error, GaitpipeError))
            for camera in self._cameras():
                camera.set_state(Reason("stopped", f"watching has stopped, and needs a restart: {error}"))


def _text(text: str) -> str:
    """A file's name may hold bytes that are not Unicode."""
    return text.encode(errors="backslashreplace").decode()
