"""Enrol labelled clips. A person's new walks are judged together, so that an odd one stands out."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path

from ..batch import Runner
from ..errors import GaitpipeError
from ..gallery import Gallery, Who
from ..identification.evidence import add_with_evidence
from ..identification.outliers import outliers
from ..output.destinations import check_output_folder
from ..pipeline import Outcome
from ..stages.gait.second_person import has_second_person
from ..stages.reason import Reason, code_of
from ..stages.walk import Walk
from .earlier import EarlierWalks
from .labels import Labelled

SECOND_PERSON = Reason(
    "second_person",
    "two people walk at once, so it is unclear whom to enrol. Film the person alone, or choose their walk",
)
_JUDGED_TOGETHER = 32
"""Clips of one person. More would tell odd walks a little better, but take memory and delay the results."""


@dataclass(frozen=True)
class LeftOut:
    """A walk that would have harmed the gallery."""

    walk: int
    """Its number in the clip, from 1."""
    start: float
    end: float
    reason: Reason

    @property
    def code(self) -> str:
        return self.reason.code


@dataclass(frozen=True)
class Enrolment:
    source: str
    name: str
    added: int = 0
    already_there: int = 0
    reason: Reason | None = None
    """Why the clip was refused."""
    damage: str | None = None
    walk_ids: tuple[int, ...] = ()
    """Of the walks added."""
    left_out: tuple[LeftOut, ...] = ()
    unlike: tuple[int, ...] = ()
    """The ids of the walks added that are unlike all that the person had before this run."""

    @property
    def code(self) -> str | None:
        return code_of(self.reason)

    def record(self) -> dict[str, object]:
        """Plain values, for JSON."""
        left_out = [asdict(each) | {"code": each.code} for each in self.left_out]
        return asdict(self) | {"name": self.name or None, "left_out": left_out, "code": self.code}


def enrolment_of(outcome: Outcome, name: str, doubts: Mapping[Walk, Reason]) -> Enrolment:
    """What is to be said of a clip before any walk is added, if those with `doubts` are left out."""
    numbered = enumerate(outcome.walks, start=1)
    left_out = tuple(
        LeftOut(n, walk.start, walk.end, doubts[walk]) for n, walk in numbered if walk in doubts
    )
    reason = left_out[0].reason if 0 < len(left_out) == len(outcome.walks) else outcome.reason
    return Enrolment(outcome.source, name, reason=reason, damage=outcome.damage, left_out=left_out)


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
        earlier = EarlierWalks(target)

        named = [each.clip for each in clips if each.name]
        outcomes = stack.enter_context(closing(runner.read(named, "Enrolling")))

        def read(label: Labelled) -> Outcome:
            unread = Outcome(str(label.clip.path), reason=label.reason)
            return _as_chosen(label, next(outcomes), walk) if label.name else unread

        for name, own in groupby(clips, key=lambda label: label.name):
            if name is None:
                yield from (enrolment_of(outcome, "", {}) for outcome in map(read, own))
                continue
            for batch in _batches(map(read, own)):
                walks = [each for outcome in batch for each in outcome.walks]
                # Those that are enrolled already were judged then.
                new = [each for each in walks if not target.find(each)]
                person = people[name]
                unlike = earlier.unlike(person and target.person(person), new)
                doubts = {}
                if new and walk is None:
                    doubts = unlike.held_back | outliers(target, person or name, new)
                if isinstance(gallery, Path) and len(doubts) < len(walks):
                    gallery = target = stack.enter_context(Gallery.create_or_open(gallery))
                for outcome in batch:
                    who = people[name] or name
                    done = _enroll(target, who, outcome, doubts, unlike.walks, camera)
                    people[name] = people[name] or target.person(name)
                    yield done


def _enroll(
    gallery: Gallery,
    who: Who,
    outcome: Outcome,
    doubts: Mapping[Walk, Reason],
    unlike: Collection[Walk],
    camera: str,
) -> Enrolment:
    """Add a clip's walks to one person, in one transaction."""
    now = gallery.person(who) or who
    done = enrolment_of(outcome, now if isinstance(now, str) else now.name, doubts)
    if done.reason:
        return done
    try:
        sound = [walk for walk in outcome.walks if walk not in doubts]
        ids = add_with_evidence(gallery, who, sound, camera=camera)
    except GaitpipeError as error:
        if error.code not in ("enrolled_as_another", "no_such_person"):
            raise
        return replace(done, reason=error.reason)
    new = tuple(filter(None, ids))
    odd = tuple(each for each, walk in zip(ids, sound, strict=True) if each and walk in unlike)
    already_there = len(ids) - len(new)
    return replace(done, added=len(new), already_there=already_there, walk_ids=new, unlike=odd)


def _as_chosen(label: Labelled, outcome: Outcome, number: int | None) -> Outcome:
    """Whoever picks a walk, by its number or its own file, has told it from anyone who walked beside it."""
    walks = outcome.walks
    if number is not None and walks:
        if not 1 <= number <= len(walks):
            raise GaitpipeError(
                f"{outcome.source} has no walk {number}. Choose from 1 to {len(walks)}."
            )
        walks = (walks[number - 1],)
    elif not (label.clip.picked and label.clip.is_stored_walk and len(walks) == 1):
        return outcome
    return replace(outcome, walks=tuple(replace(walk, accompanied=False) for walk in walks))


def _batches(outcomes: Iterable[Outcome]) -> Iterator[list[Outcome]]:
    """Gather one person's clips. The stored walks of one recording are never parted."""
    batch: list[Outcome] = []
    for _, stored in groupby(
        outcomes, key=lambda each: (each.walks and each.walks[0].digest) or each.source
    ):
        recording = list(stored)
        # Each walk of a recording may be stored by itself, which hides that two people were in it.
        if has_second_person([walk for outcome in recording for walk in outcome.walks]):
            recording = [replace(outcome, walks=(), reason=SECOND_PERSON) for outcome in recording]
        batch += recording
        if len(batch) >= _JUDGED_TOGETHER:
            yield batch
            batch = []
    yield batch
