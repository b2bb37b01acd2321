"""Run several sources at once, so that none is held up or stopped by another's trouble."""

import logging
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import Empty, SimpleQueue
from threading import Event

from ..errors import GaitpipeError
from ..progress import CancelledError, check_cancelled
from ..stages.reason import Reason, ReasonedError
from .source import Pass, Source

RESTART = 30.0
"""Seconds before a source that has failed is started again."""
TICK = 0.25
"""Seconds."""
_MOST_WAITING = 100
"""Passes that may wait, as for a gallery that is away, before their cameras have to."""

_log = logging.getLogger(__name__)


def passes(sources: Sequence[Source], stop: Event) -> Generator[Pass | None, None, None]:
    """Yield each pass, and None a few times a second while there is none.

    Raises:
        GaitpipeError: Every source has ended, and one of them by failing.
    """
    inbox: SimpleQueue[Pass] = SimpleQueue()
    stopping = Event()
    abandoned = Event()

    def report(found: Pass, meanwhile: Callable[[], None] | None = None) -> None:
        while inbox.qsize() >= _MOST_WAITING:
            if abandoned.wait(TICK):
                raise CancelledError
        inbox.put(found)
        while meanwhile and not found.dealt_with.wait(TICK):
            check_cancelled(abandoned)
            meanwhile()

    def keep_running(source: Source) -> Reason | None:
        while not stopping.is_set():
            try:
                source.run(report, stopping)
                return None
            except CancelledError:
                return None
            except ReasonedError as error:
                problem = error.reason
            except Exception as error:
                _log.exception("Watching %s failed", source.name)
                problem = Reason("crashed", f"watching it failed ({error!r}). Please report this as a bug.")
            for camera in source.cameras:
                camera.set_state(problem)
            if not source.can_restart:
                return problem.about(source.name)
            stopping.wait(RESTART)
        return None

    with ThreadPoolExecutor(len(sources), thread_name_prefix="gaitpipe-source") as threads:
        try:
            runs = [threads.submit(keep_running, source) for source in sources]
            while not (all(each.done() for each in runs) and inbox.empty()):
                if stop.is_set():
                    stopping.set()
                try:
                    found = inbox.get(timeout=TICK)
                except Empty:
                    found = None
                yield found
        finally:
            stopping.set()
            abandoned.set()
    if not stop.is_set() and (failure := next(filter(None, (each.result() for each in runs)), None)):
        raise GaitpipeError(failure)
