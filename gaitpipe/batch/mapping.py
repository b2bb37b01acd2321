"""Do the same work on many clips, here or on a cluster, with results in the order of the clips."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import TypeVar

from ..errors import GaitpipeError
from ..inputs import WALK_SUFFIX, Clip
from ..pipeline import Outcome, Pipeline
from ..progress import CancelledError, check_cancelled
from ..stages.reason import Reason
from .reading import read_clip, with_source
from .workers import Result, WorkerDiedError, Workers

Item = TypeVar("Item")

_LOOK_AHEAD = 8
"""Clips queued for each worker: enough to work on behind a long clip, few enough to bound memory."""
_CANCEL_CHECK = 0.25
"""Seconds between looks at whether the run was cancelled, while a worker is busy."""


@dataclass(frozen=True)
class Failure:
    """Stands in for the result of a clip whose work crashed."""

    reason: Reason

    def outcome(self, source: str) -> Outcome:
        return Outcome(source, reason=self.reason, unreadable=True)


def read_clips(
    clips: Iterable[Clip],
    pipeline: Pipeline,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    cancel: Event | None = None,
) -> Generator[Outcome, None, None]:
    """Yield the outcome of each clip, in order. The options are those of `map_clips`."""
    paths = [clip.path for clip in clips]
    if jobs is None and all(path.suffix.lower() == WALK_SUFFIX for path in paths):
        # A worker takes as long to start as hundreds of walk files take to load.
        jobs = 1
    absolute = [path.absolute() for path in paths]
    with closing(
        map_clips(read_clip, absolute, pipeline, jobs=jobs, scheduler=scheduler, cancel=cancel)
    ) as results:
        for path, result in zip(paths, results, strict=True):
            yield result.outcome(str(path)) if isinstance(result, Failure) else with_source(result, str(path))


def map_clips(
    task: Callable[[Item, Pipeline], Result],
    items: Iterable[Item],
    pipeline: Pipeline,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    cancel: Event | None = None,
) -> Generator[Result | Failure, None, None]:
    """Yield `task(item, pipeline)` for each item, in order.

    A `GaitpipeError` from a task ends the run. Any other error, or the death of its worker, gives a
    `Failure` for that item alone. A task may be run again if its worker dies.

    Args:
        items: One for each clip. Paths in them must be absolute, as cluster workers are in other folders.
        jobs: How many processes to use; by default, one for each usable core.
        scheduler: The address of a Dask scheduler, whose workers are used instead.
        cancel: Once it is set, the run ends with `CancelledError`.
    """
    if jobs is not None and jobs < 1:
        raise GaitpipeError(f"The number of jobs must be at least 1, not {jobs}.")
    items = list(items)
    workers = _hire(len(items), jobs=jobs, scheduler=scheduler)
    if workers is None:
        if cancel is not None:
            pipeline = replace(pipeline, on_frame=partial(_check_then_tell, cancel, pipeline.on_frame))
        for item in items:
            check_cancelled(cancel)
            yield _attempt(task, item, pipeline)
        return

    with closing(workers):
        background = pipeline.background and Path(pipeline.background).absolute()
        pipeline = replace(
            pipeline, threads=pipeline.threads or workers.threads, background=background, on_frame=None
        )
        waiting: deque[Callable[[float], Result | Failure]] = deque()
        for item in items:
            waiting.append(workers.start(partial(_attempt_in_worker, task, item, pipeline)))
            if len(waiting) >= _LOOK_AHEAD * workers.count:
                yield _collect(waiting.popleft(), cancel)
        while waiting:
            yield _collect(waiting.popleft(), cancel)


def _check_then_tell(cancel: Event, on_frame: Callable[[float], None] | None, time: float) -> None:
    check_cancelled(cancel)
    if on_frame:
        on_frame(time)


def _hire(clips: int, *, jobs: int | None, scheduler: str | None) -> Workers | None:
    """Return the workers to use, or None if this process does best by itself."""
    if scheduler is not None and clips:
        from .cluster import ClusterWorkers

        return ClusterWorkers(scheduler)
    if clips < 2 or jobs == 1:
        return None
    from .local import LocalWorkers, usable_cores

    count = min(clips, jobs or usable_cores())
    return LocalWorkers(count) if count > 1 else None


def _attempt(task: Callable[[Item, Pipeline], Result], item: Item, pipeline: Pipeline) -> Result | Failure:
    try:
        return task(item, pipeline)
    except (CancelledError, GaitpipeError):
        raise
    except Exception as error:
        return Failure(
            Reason(
                "crashed",
                f"Working on this clip failed unexpectedly ({type(error).__name__}: {error}). "
                "Try converting it to H.264, and please report this as a bug.",
            )
        )


def _attempt_in_worker(
    task: Callable[[Item, Pipeline], Result], item: Item, pipeline: Pipeline
) -> Result | Failure:
    import cv2

    cv2.setNumThreads(pipeline.threads)
    return _attempt(task, item, pipeline)


def _collect(wait: Callable[[float], Result | Failure], cancel: Event | None) -> Result | Failure:
    try:
        while True:
            check_cancelled(cancel)
            with suppress(TimeoutError):
                return wait(_CANCEL_CHECK)
    except WorkerDiedError:
        return Failure(
            Reason(
                "worker_died",
                "The process working on this clip died, perhaps for lack of memory. "
                "Try fewer jobs, or convert the clip to H.264.",
            )
        )
