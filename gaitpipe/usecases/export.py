"""Write out the silhouettes of some inputs, and a page that shows how they were found."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import get_args

from ..batch import Failure, Inputs, Runner
from ..errors import GaitpipeError
from ..export.clip import Exported, ExportJob, export_clip
from ..export.places import PAGE, FirstWalk, Layout, Place, claim_places
from ..export.stage_files import StageFiles
from ..export.walk_files import remove_walks, shape_of
from ..outcome import Outcome
from ..output.destinations import exclusive
from ..output.files import check_replaceable
from ..progress import Notice
from ..reports.inspection import ClipPictures, InspectionPage
from .galleries import damage_notice


def export(
    inputs: Inputs,
    out: Path,
    runner: Runner,
    *,
    stages: bool = False,
    layout: Layout = "walks",
    size: int | str = 64,
) -> Iterator[Exported | Notice]:
    """Export each clip into `out`, yielding in order. `out/index.html` is written after the last.

    Args:
        stages: Also write what each stage made of every frame.
        layout: `walks` mirrors the input's folders; `opengait` writes `subject/type/view/*.png`.
        size: Of the silhouettes, such as `128` or `64x44`. `found` leaves each mask where it was.
    """
    clips = runner.clips(inputs, out=out)
    _check_options(runner, stages=stages, layout=layout)
    task = partial(export_clip, stages=stages, shape=shape_of(size))
    page = InspectionPage()

    with exclusive(out, runner.cancel):
        check_replaceable(out / PAGE)
        places, vacated = claim_places(clips, out, layout)
        jobs = [ExportJob(clip.path.absolute(), place) for clip, place in places.items()]
        with closing(runner.map(task, jobs)) as running:
            results = runner.progress(running, "Exporting", len(jobs))
            for clip, result in zip(places, results, strict=True):
                if isinstance(result, Failure):
                    outcome: Outcome = result
                    pictures = ClipPictures()
                else:
                    outcome, pictures = result
                outcome = outcome.credited_to(str(clip.path))
                _remove_old_copy(outcome, vacated)
                folders = places[clip].walk_folders(outcome.walks)
                page.add(outcome, pictures, folders)
                yield from damage_notice(outcome.source, outcome.damage)
                yield Exported(outcome, tuple(out / folder for folder in folders))
        page.write(out / PAGE)


def _check_options(runner: Runner, *, stages: bool, layout: Layout) -> None:
    layouts = get_args(Layout)
    if layout not in layouts:
        choices = ", ".join(layouts)
        raise GaitpipeError(f"There is no layout called {layout!r}. Choose from {choices}.")
    if runner.scheduler:
        raise GaitpipeError("A cluster can't export, since each worker writes its own pictures.")
    if stages and layout == "opengait":
        raise GaitpipeError(
            "The opengait layout can't hold the stages, since OpenGait takes every PNG for a "
            "silhouette. Export them to another folder, in the walks layout."
        )


def _remove_old_copy(outcome: Outcome, vacated: dict[FirstWalk, Place]) -> None:
    """A clip that was renamed, or moved to another person, must not stay under its old name too."""
    if not outcome.walks:
        return
    old_place = vacated.pop(FirstWalk.of(outcome.walks), None)
    if old_place is not None:
        StageFiles(old_place.stages).remove()
        remove_walks(old_place)
