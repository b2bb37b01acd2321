"""Export many clips at once."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import get_args

from ..batch import Failure, map_clips
from ..batch.reading import read_clip, with_source
from ..errors import GaitpipeError
from ..inputs import Clip
from ..output.destinations import exclusive
from ..output.files import check_replaceable
from ..pipeline import Outcome, Pipeline
from ..reports.inspection import ClipPictures, InspectionPage, clip_pictures
from .files import remove_stages, remove_walks, saving_stages, write_walks
from .places import Layout, Place, Places
from .replay import refusal_views, replay, walk_views
from .sizes import Shape, shape_of

LAYOUTS: tuple[Layout, ...] = get_args(Layout)
PAGE = "index.html"


@dataclass(frozen=True)
class Exported:
    outcome: Outcome
    folders: tuple[Path, ...] = ()
    """The folder of silhouettes of each of the outcome's walks."""


def export_clips(
    clips: Iterable[Clip],
    out: Path,
    pipeline: Pipeline,
    *,
    stages: bool = False,
    layout: Layout = "walks",
    size: int | str = 64,
    jobs: int | None = None,
    cancel: Event | None = None,
) -> Iterator[Exported]:
    """Export each clip into `out`, yielding in order. `out/index.html` is written after the last.

    Args:
        stages: Also write what each stage made of every frame.
        layout: `walks` mirrors the input's folders; `opengait` writes `subject/type/view/*.png`.
        size: Of the silhouettes, such as `128` or `64x44`. `found` leaves each mask where it was.
        jobs: How many processes to use; by default, one for each usable core.
    """
    if layout not in LAYOUTS:
        raise GaitpipeError(f"There is no layout called {layout!r}. Choose from {', '.join(LAYOUTS)}.")
    if stages and layout == "opengait":
        raise GaitpipeError(
            "The opengait layout can't hold the stages, since OpenGait takes every PNG for a silhouette. "
            "Export them to another folder, in the walks layout."
        )
    shape = shape_of(size)
    with exclusive(out, cancel):
        check_replaceable(out / PAGE)
        register = Places(out, layout, reserved=PAGE)
        places, vacated = register.claim(clips), register.vacated()
        page = InspectionPage()
        work = [
            _Job(clip.path.absolute(), out.absolute(), place, stages, shape) for clip, place in places.items()
        ]
        with closing(map_clips(_export_clip, work, pipeline, jobs=jobs, cancel=cancel)) as results:
            for (clip, place), result in zip(places.items(), results, strict=True):
                source = str(clip.path)
                if isinstance(result, Failure):
                    outcome, pictures = result.outcome(source), ClipPictures()
                else:
                    outcome, pictures = with_source(result[0], source), result[1]
                # A clip that was renamed, or moved to another person, must not stay under its old name too.
                if outcome.walks and (
                    old := vacated.pop((outcome.walks[0].digest, outcome.walks[0].start), None)
                ):
                    remove_stages(out / old.home / "stages")
                    remove_walks(out, old)
                folders = place.walk_folders(outcome.walks)
                page.add(outcome, pictures, folders)
                yield Exported(outcome, tuple(out / folder for folder in folders))
        page.write(out / PAGE)


@dataclass(frozen=True)
class _Job:
    path: Path
    out: Path
    place: Place
    stages: bool
    shape: Shape


def _export_clip(job: _Job, pipeline: Pipeline) -> tuple[Outcome, ClipPictures]:
    finder = _NotingFinder(pipeline)
    outcome = read_clip(job.path, finder)
    if outcome.unreadable:
        # An earlier export may be all that is left of this clip, so it stays.
        return outcome, ClipPictures()
    write_walks(outcome.walks, job.out, job.place, job.shape)

    pipeline = pipeline.corrected(outcome)
    stage_folder = job.out / job.place.home / "stages"
    remove_stages(stage_folder)
    frames = replay(job.path, pipeline, bodies=job.stages) if finder.ran else iter(())
    if job.stages:
        frames = saving_stages(frames, stage_folder)
    views = walk_views(outcome.walks, frames, exhaust=job.stages)
    refusals = [] if outcome.walks else refusal_views(outcome.refusals, job.path, pipeline)
    return outcome, clip_pictures(outcome.walks, views, refusals)


@dataclass
class _NotingFinder:
    """Tells footage, which the pipeline runs on, from a stored walk, which has no stages to show."""

    pipeline: Pipeline
    ran: bool = False

    def run(self, path: Path) -> Outcome:
        self.ran = True
        return self.pipeline.run(path)
