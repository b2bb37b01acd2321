"""How a walk gets from its source's thread to the thread that identifies and logs it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from queue import Empty, SimpleQueue
from threading import Event

from ..progress import CancelledError, check_cancelled
from ..stages.walk import Walk
from .camera import Camera
from .read_mark import ReadMark

LIVE_WITHIN = timedelta(minutes=5)
"""A walk that is found later than this must not set off anything that acts on arrivals."""
TICK = 0.25
"""Seconds for which a thread waits at a time, before it checks whether to stop."""
_MOST_WAITING = 100
"""So many walks may wait, as for a gallery that is away. Then their sources have to."""


@dataclass(frozen=True, eq=False)
class CameraWalk:
    """One person going by one camera."""

    camera: Camera
    walk: Walk
    portrait: bytes | None = None
    """A JPEG of the walker, if pictures are kept."""
    backlog: bool = False
    """Whether it was in a video that was there before watching began, or was old when it came."""
    mark: ReadMark | None = None
    """What notes it as read, if it is from a recorder's folder."""
    dealt_with: Event = field(default_factory=Event)
    """Is set once it has been logged and shown."""

    @property
    def is_live(self) -> bool:
        """Whether it is happening about now."""
        now = datetime.now().astimezone()
        began = datetime.fromisoformat(self.walk.time) if self.walk.time else now
        return not self.backlog and now - began < LIVE_WITHIN


class Inbox:
    """Where the sources' threads leave their walks."""

    def __init__(self) -> None:
        self.stop = Event()
        """Asks the sources to finish."""
        self.abandoned = Event()
        """Says that no more walks will be taken."""
        self._waiting: SimpleQueue[CameraWalk] = SimpleQueue()

    @property
    def is_empty(self) -> bool:
        return self._waiting.empty()

    def report(self, found: CameraWalk) -> None:
        """Queue a walk, as soon as there is room."""
        while self._waiting.qsize() >= _MOST_WAITING:
            if self.abandoned.wait(TICK):
                raise CancelledError
        self._waiting.put(found)

    def report_and_wait(self, found: CameraWalk, meanwhile: Callable[[], None]) -> None:
        """Queue a walk, and call `meanwhile` again and again until it has been dealt with."""
        self.report(found)
        while not found.dealt_with.wait(TICK):
            check_cancelled(self.abandoned)
            meanwhile()

    def take(self) -> CameraWalk | None:
        """Return the oldest walk, or None if none comes within a `TICK`."""
        try:
            return self._waiting.get(timeout=TICK)
        except Empty:
            return None
