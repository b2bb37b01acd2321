"""Enrol many labelled clips. A person's new walks are judged together, so that an odd one stands out."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from ..batch import Runner
from ..errors import GaitpipeError
from ..gallery import Gallery
from ..identification.outliers import outliers
from ..output.destinations import check_output_folder
from ..pipeline import Outcome
from ..stages.gait.second_person import has_second_person
from ..stages.reason import Reason
from ..stages.walk import Walk
from .labels import Labelled
from .single import SECOND_PERSON, Enrolment, enroll, refusal

_JUDGED_TOGETHER = 32
"""Clips of one person. More would tell odd walks a little better, but take memory and delay the results."""

_Read = tuple[Labelled, Outcome]


def enroll_clips(
    clips: Sequence[Labelled],
    gallery: Gallery | Path,
    runner: Runner,
    *,
    walk: int | None = None,
    camera: str = "",
) -> Iterator[Enrolment]:
    """Yield each clip's enrolment, in order. A gallery file is created only once there is a walk for it.

    A clip without a name is refused unread, and its enrolment's name is empty. Whoever is renamed or merged
    meanwhile is followed, and the remaining clips of someone who is erased are refused.

    Args:
        walk: The number, from 1, of the only walk to enrol from the only clip. It is taken on trust.
    """
    if walk is not None and len(clips) != 1:
        raise GaitpipeError(
            f"A walk can be chosen from only one clip, and there are {len(clips)}. Give that clip alone."
        )
    with ExitStack() as stack:
        if isinstance(gallery, Path) and os.path.lexists(gallery):
            gallery = stack.enter_context(Gallery.create_or_open(gallery))
        elif isinstance(gallery, Path):
            check_output_folder(gallery.parent)
        target = stack.enter_context(Gallery.in_memory()) if isinstance(gallery, Path) else gallery
        people = {each.name: target.person(each.name) for each in clips if each.name}

        outcomes = stack.enter_context(
            closing(runner.read([each.clip for each in clips if each.name], "Enrolling"))
        )
        read = (
            (each, _as_chosen(each, next(outcomes), walk) if each.name else _unnamed(each)) for each in clips
        )
        for name, batch in _batches(read):
            if name is None:
                yield from (Enrolment(outcome.source, "", reason=outcome.reason) for outcome in batch)
                continue
            walks = [each for outcome in batch if not refusal(outcome) for each in outcome.walks]
            now = target.person(people[name] or name)
            doubts = _doubts(target, now.name if now else name, walks) if walk is None else {}
            if isinstance(gallery, Path) and len(doubts) < len(walks):
                gallery = target = stack.enter_context(Gallery.create_or_open(gallery))
            for outcome in batch:
                done = enroll(target, people[name] or name, outcome, doubts=doubts, camera=camera)
                people[name] = people[name] or target.person(name)
                yield done


def _doubts(gallery: Gallery, name: str, walks: Sequence[Walk]) -> dict[Walk, Reason]:
    """Why some of these walks should be left out. Those that are enrolled already were judged then."""
    new = [walk for walk in walks if not gallery.find(walk)]
    verdicts = outliers(gallery, name, new) if new else []
    return {walk: reason for walk, reason in zip(new, verdicts, strict=True) if reason}


def _unnamed(label: Labelled) -> Outcome:
    return Outcome(str(label.clip.path), reason=label.reason)


def _as_chosen(label: Labelled, outcome: Outcome, number: int | None) -> Outcome:
    """Whoever picks a walk, by its number or its own file, has told it from anyone who walked beside it."""
    walks = outcome.walks
    if number is not None and walks:
        if not 1 <= number <= len(walks):
            raise GaitpipeError(f"{outcome.source} has no walk {number}. Choose from 1 to {len(walks)}.")
        walks = (walks[number - 1],)
    elif not (label.clip.picked and label.clip.is_stored_walk and len(walks) == 1):
        return outcome
    return replace(outcome, walks=tuple(replace(walk, accompanied=False) for walk in walks))


def _batches(read: Iterable[_Read]) -> Iterator[tuple[str | None, list[Outcome]]]:
    """Gather each run of one person's clips. The stored walks of one recording are never parted."""
    for name, own in groupby(read, key=lambda each: each[0].name):
        batch: list[Outcome] = []
        for _, stored in groupby((outcome for _, outcome in own), key=_recording):
            batch += _refusing_second_person(list(stored))
            if len(batch) >= _JUDGED_TOGETHER:
                yield name, batch
                batch = []
        yield name, batch


def _recording(outcome: Outcome) -> str:
    return (outcome.walks[0].digest if outcome.walks else "") or outcome.source


def _refusing_second_person(outcomes: list[Outcome]) -> list[Outcome]:
    """Each walk of a recording may be stored by itself, which hides that two people were in it."""
    if has_second_person([walk for outcome in outcomes for walk in outcome.walks]):
        return [replace(outcome, walks=(), reason=SECOND_PERSON) for outcome in outcomes]
    return outcomes
