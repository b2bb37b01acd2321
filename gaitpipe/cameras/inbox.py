"""How a pass gets from its source's thread to the one that names and logs it."""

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
"""A pass that is found later than this is history, and must not set off anything that acts on arrivals."""
TICK = 0.25
"""Seconds."""
_MOST_WAITING = 100
"""Passes that may wait, as for a gallery that is away, before their cameras have to."""


@dataclass(frozen=True, eq=False)
class CameraWalk:
    """One person going by one camera."""

    camera: Camera
    walk: Walk
    portrait: bytes | None = None
    backlog: bool = False
    """Whether it was in a video that was there before watching began, or was old when it came."""
    mark: ReadMark | None = None
    """What notes it as read, if it is from a video. Its key is the same if it comes again."""
    dealt_with: Event = field(default_factory=Event)

    @property
    def is_live(self) -> bool:
        now = datetime.now().astimezone()
        began = datetime.fromisoformat(self.walk.time) if self.walk.time else now
        return not self.backlog and now - began < LIVE_WITHIN


class Inbox:
    """Where the sources' threads leave their passes."""

    def __init__(self) -> None:
        self.waiting: SimpleQueue[CameraWalk] = SimpleQueue()
        self.stop, self.abandoned = Event(), Event()
        """The first asks the sources to finish. After the second, no pass is dealt with any more."""

    def report(self, found: CameraWalk, meanwhile: Callable[[], None] | None = None) -> None:
        """Queue a pass. Given something to do `meanwhile`, also wait until it has been dealt with."""
        while self.waiting.qsize() >= _MOST_WAITING:
            if self.abandoned.wait(TICK):
                raise CancelledError
        self.waiting.put(found)
        while meanwhile and not found.dealt_with.wait(TICK):
            check_cancelled(self.abandoned)
            meanwhile()

    def take(self) -> CameraWalk | None:
        try:
            return self.waiting.get(timeout=TICK)
        except Empty:
            return None
