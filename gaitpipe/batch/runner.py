"""How a use case finds and reads its clips: with which settings, where, and who is told of its progress."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from threading import Event

from ..errors import GaitpipeError
from ..inputs import Clip, find_clips
from ..output.destinations import is_annotated_copy, prepare_output_folder
from ..pipeline import Outcome, Pipeline
from ..progress import Progress, silent
from .given import Given, GivenClip, paths_or_given
from .mapping import read_clips

AnyPath = str | PathLike[str]
Inputs = AnyPath | Iterable[AnyPath] | Given | Mapping[str, Given]


@dataclass(frozen=True)
class Runner:
    pipeline: Pipeline = field(default_factory=Pipeline)
    jobs: int | None = None
    """How many processes to use; by default, one for each usable core."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers are used instead."""
    progress: Progress = silent
    cancel: Event | None = None
    """Set it from any thread, and the work raises `CancelledError`, even in the middle of a clip."""

    def clips(self, inputs: Inputs, *, out: Path | None = None) -> list[Clip]:
        """Find the clips in `inputs`. `out` is a folder for results: it is checked now, and not searched."""
        paths, given = paths_or_given(inputs)
        if given and out is None:
            return given
        if given:
            raise GaitpipeError("This needs files. Save each array with numpy.save first.", "bad_input")
        if out is not None:
            prepare_output_folder(out, paths)
        clips = find_clips(paths, exclude=filter(None, [out, self.pipeline.background]))
        # Among other clips, an annotated copy would pass for a second recording of the same walk.
        return [clip for clip in clips if clip.picked or not is_annotated_copy(clip.path)] or clips

    def read(self, clips: Sequence[Clip], label: str) -> Generator[Outcome, None, None]:
        """Yield the outcome of each clip, in order. `label` names the work for whoever shows its progress."""
        files = [clip for clip in clips if not isinstance(clip, GivenClip)]
        outcomes = read_clips(
            files, self.pipeline, jobs=self.jobs, scheduler=self.scheduler, cancel=self.cancel
        )
        with closing(outcomes):
            each = (c.read(self.pipeline) if isinstance(c, GivenClip) else next(outcomes) for c in clips)
            yield from self.progress(each, label, len(clips))
