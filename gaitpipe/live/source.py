"""Run several sources at once, so that none is held up or stopped by another's trouble."""

import logging
import secrets
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from queue import Empty, SimpleQueue
from threading import Event
from typing import Protocol

from ..errors import GaitpipeError
from ..progress import CancelledError, check_cancelled
from ..stages.reason import Reason, ReasonedError
from ..stages.walk import Walk
from .camera import Camera

LIVE_WITHIN = timedelta(minutes=5)
"""A pass that is found later than this is history, and must not set off anything that acts on arrivals."""
RESTART = 30.0
"""Seconds before a source that has failed is started again."""
TICK = 0.25
"""Seconds."""
_MOST_WAITING = 100
"""Passes that may wait, as for a gallery that is away, before their cameras have to."""


@dataclass(frozen=True, eq=False)
class Pass:
    """One person going by one camera."""

    camera: Camera
    walk: Walk
    portrait: bytes | None = None
    backlog: bool = False
    """Whether it was in a video that was there before watching began, or was old when it came."""
    key: str = field(default_factory=secrets.token_hex)
    """Is the same if the pass is reported again, after a run that was killed."""
    dealt_with: Event = field(default_factory=Event)

    @property
    def is_live(self) -> bool:
        now = datetime.now().astimezone()
        began = datetime.fromisoformat(self.walk.time) if self.walk.time else now
        return not self.backlog and now - began < LIVE_WITHIN


class Inbox:
    """Where the sources' threads leave their passes."""

    def __init__(self) -> None:
        self.waiting: SimpleQueue[Pass] = SimpleQueue()
        self.stop, self.abandoned = Event(), Event()
        """The first asks the sources to finish. After the second, no pass is dealt with any more."""

    def report(self, found: Pass, meanwhile: Callable[[], None] | None = None) -> None:
        """Queue a pass. Given something to do `meanwhile`, also wait until it has been dealt with."""
        while self.waiting.qsize() >= _MOST_WAITING:
            if self.abandoned.wait(TICK):
                raise CancelledError
        self.waiting.put(found)
        while meanwhile and not found.dealt_with.wait(TICK):
            check_cancelled(self.abandoned)
            meanwhile()


class Source(Protocol):
    name: str
    cameras: list[Camera]
    """At least one. A recorder's folder may come to hold more."""
    can_restart: bool

    def run(self, inbox: Inbox) -> None:
        """Report each pass until the source ends or is asked to stop."""


def passes(sources: Sequence[Source], stop: Event) -> Generator[Pass | None, None, None]:
    """Yield each pass, and None a few times a second while there is none.

    Raises:
        GaitpipeError: Every source has ended, and one of them by failing.
    """
    inbox = Inbox()
    with ThreadPoolExecutor(len(sources), thread_name_prefix="gaitpipe-source") as threads:
        try:
            runs = [threads.submit(_keep_running, source, inbox) for source in sources]
            while not (all(each.done() for each in runs) and inbox.waiting.empty()):
                if stop.is_set():
                    inbox.stop.set()
                try:
                    found = inbox.waiting.get(timeout=TICK)
                except Empty:
                    found = None
                yield found
        finally:
            inbox.stop.set()
            inbox.abandoned.set()
    if not stop.is_set() and (failure := next(filter(None, (each.result() for each in runs)), None)):
        raise GaitpipeError(failure)


def _keep_running(source: Source, inbox: Inbox) -> Reason | None:
    """Return the failure that ended a source for good, if one did."""
    while not inbox.stop.is_set():
        try:
            source.run(inbox)
            break
        except CancelledError:
            break
        except ReasonedError as error:
            problem = error.reason
        except Exception as error:
            logging.getLogger(__name__).exception("Watching %s failed", source.name)
            problem = Reason("crashed", f"watching it failed ({error!r}). Please report this as a bug.")
        for camera in source.cameras:
            camera.set_state(problem)
        if not source.can_restart:
            return problem.about(source.name)
        inbox.stop.wait(RESTART)
    return None
