"""Export one clip. This is the part of an export that a worker process does."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..batch.reading import read_stored
from ..pipeline import Outcome, Pipeline
from ..reports.inspection import MOST_REFUSALS, ClipPictures, clip_pictures
from ..stages.arrays import Gray
from ..stages.decode import UnreadableError
from ..stages.frame import Frame
from ..stages.reason import StoppedError
from .places import Place
from .stage_files import StageFiles
from .walk_files import Shape, write_walks


@dataclass(frozen=True)
class Exported:
    """What came of exporting one clip."""

    outcome: Outcome
    folders: tuple[Path, ...] = ()
    """The folder of silhouettes of each of the outcome's walks."""


class ExportJob(NamedTuple):
    path: Path
    place: Place


def export_clip(
    job: ExportJob, pipeline: Pipeline, *, stages: bool, shape: Shape
) -> tuple[Outcome, ClipPictures]:
    """Write a clip's files. Return its outcome, and the pictures that show it on the page."""
    path, place = job
    stored = read_stored(path)
    outcome = stored or pipeline.run(path)
    if outcome.unreadable:
        # An earlier export may be all that is left of this clip, so it stays.
        return outcome, ClipPictures()
    write_walks(outcome.credited_to(str(path)).walks, place, shape)
    stage_files = StageFiles(place.stages)
    stage_files.remove()

    pipeline = pipeline.corrected(outcome)
    frames: Iterator[Frame] = iter(())
    if not stored:
        frames = _replay(path, pipeline, find_bodies=stages or not outcome.walks)
    if not stages:
        return outcome, clip_pictures(outcome, frames)

    frames = stage_files.saving(frames)
    pictures = clip_pictures(outcome, frames)
    for _ in frames:
        pass  # The frames after the last that the page shows must be saved too.
    stage_files.write_walks(outcome.walks)
    if outcome.refusals and not outcome.walks:
        refusals = outcome.refusals[:MOST_REFUSALS]
        stage_files.write_refusals(refusals, _replay(path, pipeline, find_bodies=True))
    return outcome, pictures


def _replay(path: Path, pipeline: Pipeline, *, find_bodies: bool) -> Iterator[Frame]:
    """Yield the clip's frames again, since those worth showing are known only once its walks are.

    The search for bodies is costly, and is not needed to show walks, which keep their masks.
    """
    if not find_bodies:
        pipeline = replace(pipeline, replacements={**pipeline.replacements, "bodies": _no_bodies})
    # The clip's outcome reports these errors already.
    with suppress(UnreadableError, StoppedError):
        yield from pipeline.frames(path)


def _no_bodies(mask: Gray) -> Gray:
    return np.zeros_like(mask)
