"""How a use case finds and reads its clips: with which settings, where, and who is told of it."""

import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from threading import Event
from typing import Any, TypeVar

import cv2

from ..errors import GaitpipeError
from ..inputs import WALK_SUFFIX, Clip, find_clips
from ..output.destinations import is_annotated_copy, prepare_output_folder
from ..pipeline import Outcome, Pipeline
from ..progress import CancelledError, Item, Notice, Progress, check_cancelled, silent
from ..stages.reason import Reason
from .reading import Given, GivenClip, ignored_settings, paths_or_given, read_clip

AnyPath = str | PathLike[str]
Inputs = AnyPath | Iterable[AnyPath] | Given | Mapping[str, Given]
Result = TypeVar("Result")
Task = Callable[[Item, Pipeline], Result]

_LOOK_AHEAD = 8
"""Clips queued for each worker: enough to go on with behind a long clip, but of bounded memory."""
_CANCEL_CHECK = 0.25
"""Seconds between looks at whether the run was cancelled, while a worker is busy."""
_DIED = Reason(
    "worker_died",
    "The process working on this clip died, perhaps for lack of memory. "
    "Try fewer jobs, or convert the clip to H.264.",
)


class Failure(Outcome):
    """Stands in for the result of a clip whose work crashed."""


@dataclass(frozen=True)
class Runner:
    """Finds the clips in some inputs, and works on them here, in workers or on a cluster."""

    pipeline: Pipeline = field(default_factory=Pipeline)
    jobs: int | None = None
    """How many processes to use; by default, one for each usable core."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers are used instead."""
    progress: Progress = silent
    cancel: Event | None = None
    """Set it from any thread, and the work raises `CancelledError`, even in mid-clip."""
    warn: Callable[[Notice], None] = warnings.warn
    """Is told of settings that can't apply to the inputs."""
    on_read: Callable[[Clip, Outcome], Outcome] = lambda _, outcome: outcome
    """Is given each clip that `read` has read, and returns the outcome to go on with."""

    def clips(self, inputs: Inputs, *, out: Path | None = None) -> list[Clip]:
        """Find the clips in `inputs`.

        Args:
            out: A folder for results. It is checked now, and is not searched for clips.
        """
        paths, given = paths_or_given(inputs)
        if given:
            if out is not None:
                message = "This needs files. Save each array with numpy.save first."
                raise GaitpipeError(message, "bad_input")
            return given

        if out is not None:
            prepare_output_folder(out, paths)
        not_inputs = [path for path in (out, self.pipeline.background) if path]
        clips = find_clips(paths, exclude=not_inputs)
        notice = ignored_settings(clips, self.pipeline)
        if notice:
            self.warn(notice)
        # Among other clips, an annotated copy would pass for a second recording of the same walk.
        originals = [clip for clip in clips if clip.picked or not is_annotated_copy(clip.path)]
        return originals or clips

    def read(self, clips: Sequence[Clip], label: str) -> Generator[Outcome, None, None]:
        """Yield the outcome of each clip, in order.

        Args:
            label: What a progress bar calls the work.
        """
        paths = [clip.path.absolute() for clip in clips if not isinstance(clip, GivenClip)]
        runner = self
        # A worker takes as long to start as hundreds of walk files take to load.
        if self.jobs is None and all(path.suffix.lower() == WALK_SUFFIX for path in paths):
            runner = replace(self, jobs=1)
        with closing(runner.map(read_clip, paths)) as of_files:
            outcomes = self.progress(self._outcomes(clips, of_files), label, len(clips))
            for clip, outcome in zip(clips, outcomes, strict=True):
                yield self.on_read(clip, outcome)

    def map(
        self, task: Task[Item, Result], items: Sequence[Item]
    ) -> Generator[Result | Failure, None, None]:
        """Yield `task(item, pipeline)` for each item, in order.

        Paths in the items must be absolute. A `GaitpipeError` from a task ends the run. Any other
        error, or the death of its worker, gives a `Failure` for that item alone. A task may be run
        again if its worker dies.
        """
        if self.jobs is not None and self.jobs < 1:
            raise GaitpipeError(f"The number of jobs must be at least 1, not {self.jobs}.")
        if not items:
            return
        processes = 1
        if len(items) > 1:
            processes = min(len(items), self.jobs or usable_cores())
        if processes == 1 and not self.scheduler:
            yield from self._map_here(task, items)
        else:
            yield from self._map_in_workers(task, items, processes)

    def _outcomes(self, clips: Sequence[Clip], of_files: Iterator[Outcome]) -> Iterator[Outcome]:
        """Read the clips that are in memory here, and take the others' outcomes as they come."""
        for clip in clips:
            if isinstance(clip, GivenClip):
                yield clip.read(self.pipeline)
            else:
                # It was read by its absolute path, but the user knows it by the path they gave.
                yield next(of_files).credited_to(str(clip.path))

    def _map_here(
        self, task: Task[Item, Result], items: Sequence[Item]
    ) -> Iterator[Result | Failure]:
        pipeline = self.pipeline
        if self.cancel:
            pipeline = replace(pipeline, on_frame=self._each_frame)
        for item in items:
            check_cancelled(self.cancel)
            yield _attempt(task, item, pipeline)

    def _map_in_workers(
        self, task: Task[Item, Result], items: Sequence[Item], processes: int
    ) -> Iterator[Result | Failure]:
        from .workers import ClusterWorkers, LocalWorkers

        workers: ClusterWorkers | LocalWorkers
        if self.scheduler:
            workers = ClusterWorkers(self.scheduler)
        else:
            workers = LocalWorkers(processes, usable_cores())
        with closing(workers):
            pipeline = self._pipeline_for_workers(workers.threads)
            waiting: deque[Callable[[float], Result | Failure]] = deque()
            for item in items:
                waiting.append(workers.start(partial(_attempt_in_worker, task, item, pipeline)))
                if len(waiting) >= _LOOK_AHEAD * workers.count:
                    yield self._wait_for(waiting.popleft())
            while waiting:
                yield self._wait_for(waiting.popleft())

    def _pipeline_for_workers(self, threads: int) -> Pipeline:
        """A worker may have another working folder, and can't call back into this process."""
        background = self.pipeline.background
        if background:
            background = Path(background).absolute()
        threads = self.pipeline.threads or threads
        return replace(self.pipeline, threads=threads, background=background, on_frame=None)

    def _each_frame(self, time: float) -> None:
        check_cancelled(self.cancel)
        if self.pipeline.on_frame:
            self.pipeline.on_frame(time)

    def _wait_for(self, result: Callable[[float], Result | Failure]) -> Result | Failure:
        """Wait for a worker's result a little at a time, so that a cancellation is noticed."""
        while True:
            check_cancelled(self.cancel)
            try:
                return result(_CANCEL_CHECK)
            except TimeoutError:
                continue
            except BrokenExecutor:
                return Failure("", reason=_DIED, unreadable=True)


def read_clips(
    clips: Iterable[Clip], pipeline: Pipeline, **options: Any
) -> Generator[Outcome, None, None]:
    """Yield the outcome of each clip, in order. The options are the other fields of a `Runner`."""
    return Runner(pipeline, **options).read(list(clips), "Reading")


def map_clips(
    task: Task[Item, Result], items: Iterable[Item], pipeline: Pipeline, **options: Any
) -> Generator[Result | Failure, None, None]:
    """Like `Runner.map`. The options are the other fields of a `Runner`."""
    return Runner(pipeline, **options).map(task, list(items))


def usable_cores() -> int:
    """Count the cores that this process may use, given its affinity and its container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def _attempt(task: Task[Item, Result], item: Item, pipeline: Pipeline) -> Result | Failure:
    try:
        return task(item, pipeline)
    except (CancelledError, GaitpipeError):
        raise
    except Exception as error:
        cause = f"Working on this clip failed unexpectedly ({type(error).__name__}: {error})."
        remedy = "Try converting it to H.264, and please report this as a bug."
        return Failure("", reason=Reason("crashed", f"{cause} {remedy}"), unreadable=True)


def _attempt_in_worker(
    task: Task[Item, Result], item: Item, pipeline: Pipeline
) -> Result | Failure:
    cv2.setNumThreads(pipeline.threads)
    return _attempt(task, item, pipeline)
