"""Write out silhouettes, and a page that shows how they were found."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from ..batch import Failure, Runner
from ..batch.reading import read_stored
from ..errors import GaitpipeError
from ..inputs import Clip
from ..output.destinations import exclusive
from ..output.files import check_replaceable
from ..pipeline import Outcome, Pipeline
from ..reports.inspection import MOST_REFUSALS, ClipPictures, InspectionPage, clip_pictures
from ..stages.arrays import Gray
from ..stages.decode import UnreadableError
from ..stages.frame import Frame
from ..stages.reason import StoppedError
from .files import Shape, remove_walks, shape_of, write_walks
from .places import PAGE, Layout, Place, claim_places
from .stage_files import StageFiles


@dataclass(frozen=True)
class Exported:
    outcome: Outcome
    folders: tuple[Path, ...] = ()
    """The folder of silhouettes of each of the outcome's walks."""


def export_clips(
    clips: Iterable[Clip],
    out: Path,
    runner: Runner,
    *,
    stages: bool = False,
    layout: Layout = "walks",
    size: int | str = 64,
) -> Iterator[Exported]:
    """Export each clip into `out`, yielding in order. `out/index.html` is written after the last.

    Args:
        stages: Also write what each stage made of every frame.
        layout: `walks` mirrors the input's folders; `opengait` writes `subject/type/view/*.png`.
        size: Of the silhouettes, such as `128` or `64x44`. `found` leaves each mask where it was.
    """
    if layout not in (layouts := get_args(Layout)):
        raise GaitpipeError(
            f"There is no layout called {layout!r}. Choose from {', '.join(layouts)}."
        )
    if runner.scheduler:
        raise GaitpipeError("A cluster can't export, since each worker writes its own pictures.")
    if stages and layout == "opengait":
        raise GaitpipeError(
            "The opengait layout can't hold the stages, since OpenGait takes every PNG for a silhouette. "
            "Export them to another folder, in the walks layout."
        )
    task = partial(_export_clip, stages=stages, shape=shape_of(size))
    page = InspectionPage()
    with exclusive(out, runner.cancel):
        check_replaceable(out / PAGE)
        places, vacated = claim_places(list(clips), out, layout)
        with closing(
            runner.map(task, [(clip.path.absolute(), places[clip]) for clip in places])
        ) as results:
            for clip, done in zip(
                places, runner.progress(results, "Exporting", len(places)), strict=True
            ):
                outcome, pictures = (done, ClipPictures()) if isinstance(done, Failure) else done
                outcome = outcome.credited_to(str(clip.path))
                # A clip that was renamed, or moved to another person, must not stay under its old name too.
                if (walks := outcome.walks) and (
                    old := vacated.pop((walks[0].digest, walks[0].start), None)
                ):
                    StageFiles(old.stages).remove()
                    remove_walks(old)
                folders = places[clip].walk_folders(walks)
                page.add(outcome, pictures, folders)
                yield Exported(outcome, tuple(out / folder for folder in folders))
        page.write(out / PAGE)


def _export_clip(
    job: tuple[Path, Place], pipeline: Pipeline, *, stages: bool, shape: Shape
) -> tuple[Outcome, ClipPictures]:
    path, place = job
    outcome = (stored := read_stored(path)) or pipeline.run(path)
    if outcome.unreadable:
        # An earlier export may be all that is left of this clip, so it stays.
        return outcome, ClipPictures()
    write_walks(outcome.credited_to(str(path)).walks, place, shape)
    stage_files = StageFiles(place.stages)
    stage_files.remove()

    pipeline = pipeline.corrected(outcome)
    frames = iter(()) if stored else _replay(path, pipeline, bodies=stages or not outcome.walks)
    if not stages:
        return outcome, clip_pictures(outcome, frames)
    frames = stage_files.saving(frames)
    pictures = clip_pictures(outcome, frames)
    deque(frames, 0)  # The frames after the last that is shown must be saved too.
    stage_files.write_walks(outcome.walks)
    if outcome.refusals and not outcome.walks:
        refusals = outcome.refusals[:MOST_REFUSALS]
        stage_files.write_refusals(refusals, _replay(path, pipeline, bodies=True))
    return outcome, pictures


def _nobody(mask: Gray) -> Gray:
    return np.zeros_like(mask)


def _replay(path: Path, pipeline: Pipeline, *, bodies: bool) -> Iterator[Frame]:
    """The clip's frames again, since those worth showing are known only once its walks are.

    Without `bodies`, the costly search for them is left out: walks keep their masks.
    """
    if not bodies:
        pipeline = replace(pipeline, replacements={**pipeline.replacements, "bodies": _nobody})
    # The clip's outcome reports these already.
    with suppress(UnreadableError, StoppedError):
        yield from pipeline.frames(path)
