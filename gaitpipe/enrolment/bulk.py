"""Fill a gallery from many labelled clips: a file to keep, or one in memory for a single run."""

import difflib
import os
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path

from ..batch import read_clips
from ..errors import GaitpipeError
from ..gallery import Gallery, normalise_name
from ..inputs import find_clips
from ..output.destinations import check_output_folder
from ..pipeline import Outcome, Pipeline
from ..progress import Progress, silent
from ..stages.gait.second_person import has_second_person
from .labels import Labelled, label_clips
from .single import SECOND_PERSON, Enrolment, enroll


def enroll_clips(
    clips: Sequence[Labelled],
    gallery: Gallery | Path,
    pipeline: Pipeline,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Enrolment]:
    """Enrol each clip in turn. A gallery file is created only once there is a walk to put in it.

    A clip without a name is refused unread, and its enrolment's name is empty.
    """
    with ExitStack() as stack:
        if isinstance(gallery, Path) and os.path.lexists(gallery):
            gallery = stack.enter_context(Gallery.create_or_open(gallery))
        elif isinstance(gallery, Path):
            check_output_folder(gallery.parent)
        named = [each for each in clips if each.name]
        found = read_clips([each.clip for each in named], pipeline, jobs=jobs, scheduler=scheduler)
        outcomes = _refusing_company(zip(named, found, strict=True))

        for each in clips:
            if each.name is None:
                yield Enrolment(str(each.clip.path), "", reason=each.reason)
                continue
            outcome, chosen = next(outcomes), each.clip.picked and each.clip.is_stored_walk
            if isinstance(gallery, Path):
                if not (rehearsal := _rehearse(each.name, outcome, chosen=chosen)).added:
                    yield rehearsal
                    continue
                gallery = stack.enter_context(Gallery.create_or_open(gallery))
            yield enroll(gallery, each.name, outcome, chosen=chosen)


@contextmanager
def open_gallery(
    path: Path,
    pipeline: Pipeline,
    *,
    expected: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    warn: Callable[[str], None] = warnings.warn,
) -> Iterator[Gallery]:
    """Open a gallery file, or enrol in memory a folder that holds a folder for each person.

    Args:
        expected: A name that must be enrolled. It is looked for before any clip is read.
        warn: Is told of each clip that is left out or damaged.
    """
    if not os.path.isdir(path):  # noqa: PTH112
        with Gallery.open(path) as gallery:
            _check_people(path, gallery.people(), expected)
            yield gallery
        return

    clips = label_clips(find_clips([path], exclude=filter(None, [pipeline.background])))
    _check_people(path, {each.name for each in clips if each.name}, expected)
    with Gallery.in_memory() as gallery:
        work = enroll_clips(clips, gallery, pipeline, jobs=jobs, scheduler=scheduler)
        for done in progress(work, "Enrolling", len(clips)):
            if done.reason:
                warn(f"{done.source} is left out of the gallery: {done.reason}")
            if done.damage:
                warn(f"{done.source}: {done.damage}")
        _check_people(path, gallery.people(), expected)
        yield gallery


def _check_people(path: Path, people: Collection[str], expected: str | None) -> None:
    if not people:
        raise GaitpipeError(f"{path} has no walks of anybody. Enrol some, or choose another gallery.")
    if expected is not None and normalise_name(expected) not in people:
        (closest,) = difflib.get_close_matches(expected, people, n=1, cutoff=0)
        raise GaitpipeError(f"{path} has no walks of {expected!r}. The closest name is {closest!r}.")


def _refusing_company(named: Iterable[tuple[Labelled, Outcome]]) -> Iterator[Outcome]:
    """`process` and `export` store each walk by itself, which hides that two people were in one clip."""

    def person_and_footage(each: tuple[Labelled, Outcome]) -> tuple[str | None, str]:
        label, outcome = each
        return label.name, (outcome.walks and outcome.walks[0].digest) or outcome.source

    for _, grouped in groupby(named, key=person_and_footage):
        group = list(grouped)
        walks = [walk for _, outcome in group for walk in outcome.walks]
        unclear = len(group) > 1 and has_second_person(walks)
        for _, outcome in group:
            yield Outcome(outcome.source, reason=SECOND_PERSON) if unclear else outcome


def _rehearse(name: str, outcome: Outcome, *, chosen: bool) -> Enrolment:
    with Gallery.in_memory() as scratch:
        return enroll(scratch, name, outcome, chosen=chosen)
