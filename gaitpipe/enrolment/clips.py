"""Enrol labelled clips.

A person's new walks are judged together, so that an odd one stands out. `outliers` compares them
with each other, and `EarlierWalks` with those that the person had before.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ..batch import Runner
from ..errors import GaitpipeError
from ..gallery import Gallery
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
    "two people walk at once, so it is unclear whom to enrol. "
    "Film the person alone, or choose their walk",
)

_JUDGED_TOGETHER = 32
"""How many of one person's clips are judged at once.

More would show up odd walks a little better, but would take memory and delay the results.
"""


@dataclass(frozen=True)
class LeftOut:
    """A walk that was not enrolled, because it would have harmed the gallery."""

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
    """What came of enrolling one clip."""

    source: str
    name: str
    """Empty if nothing says whose clip it is."""
    added: int = 0
    already_there: int = 0
    reason: Reason | None = None
    """Why the clip was refused."""
    damage: str | None = None
    walk_ids: tuple[int, ...] = ()
    """The ids of the walks added."""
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


def enroll_clips(
    clips: Sequence[Labelled],
    gallery: Gallery | Path,
    runner: Runner,
    *,
    walk: int | None = None,
    camera: str = "",
) -> Iterator[Enrolment]:
    """Yield each clip's enrolment, in order.

    A gallery file is created only once there is a walk for it. A clip without a name is refused
    unread. If a person is renamed or merged meanwhile, their remaining clips go to the new name.
    If they are erased, those clips are refused.

    Args:
        walk: The number, from 1, of the only walk to enrol from the only clip. It is not checked.
    """
    if walk is not None and len(clips) != 1:
        raise GaitpipeError(
            f"A walk can be chosen from only one clip, and there are {len(clips)}. "
            "Give that clip alone."
        )
    named = [label for label in clips if label.name]
    names = {label.name for label in clips if label.name}
    with ExitStack() as stack:
        enroller = _Enroller(_Target(gallery, stack), names, camera, on_trust=walk is not None)
        reading = runner.read([label.clip for label in named], "Enrolling")
        outcomes = stack.enter_context(closing(reading))
        for name, labels in groupby(clips, key=lambda label: label.name):
            if name is None:
                for label in labels:
                    yield Enrolment(str(label.clip.path), "", reason=label.reason)
                continue
            own_outcomes = (_as_chosen(label, next(outcomes), walk) for label in labels)
            for batch in _batches(own_outcomes):
                yield from enroller.enroll(name, batch)


def enrolment_of(outcome: Outcome, name: str, doubts: Mapping[Walk, Reason]) -> Enrolment:
    """Return a clip's enrolment as it stands before any walk is added.

    The walks that have `doubts` are left out. If that is all of them, the clip is refused.
    """
    left_out = tuple(
        LeftOut(number, walk.start, walk.end, doubts[walk])
        for number, walk in enumerate(outcome.walks, start=1)
        if walk in doubts
    )
    reason = outcome.reason
    if left_out and len(left_out) == len(outcome.walks):
        reason = left_out[0].reason
    return Enrolment(outcome.source, name, reason=reason, damage=outcome.damage, left_out=left_out)


class _Target:
    """The gallery that the walks go into.

    If its file doesn't exist, an empty gallery in memory stands in until `create` is called. So a
    run that enrols nothing leaves no file behind.

    Args:
        stack: Closes whatever is opened here.
    """

    def __init__(self, given: Gallery | Path, stack: ExitStack) -> None:
        self._stack = stack
        self._missing_file: Path | None = None
        if isinstance(given, Gallery):
            self.gallery = given
        elif os.path.lexists(given):
            self.gallery = stack.enter_context(Gallery.create_or_open(given))
        else:
            check_output_folder(given.parent)
            self._missing_file = given
            self.gallery = stack.enter_context(Gallery.in_memory())

    def create(self) -> None:
        """Create the file, if it is still missing."""
        if self._missing_file is not None:
            self.gallery = self._stack.enter_context(Gallery.create_or_open(self._missing_file))
            self._missing_file = None


class _Judgement(NamedTuple):
    """What is amiss with some of one person's new walks."""

    doubts: dict[Walk, Reason]
    """The walks to leave out, each with the reason."""
    unlike: set[Walk]
    """The walks that are unlike the person's earlier ones. Those that are added get a warning."""


class _Enroller:
    """Judges one person's clips at a time, and adds their sound walks.

    Args:
        names: Everyone whose clips will come.
        on_trust: Leave no walk out.
    """

    def __init__(
        self, target: _Target, names: Iterable[str], camera: str, *, on_trust: bool
    ) -> None:
        self._target = target
        self._camera = camera
        self._on_trust = on_trust
        # A name may be changed during the run, but a `Person` is followed by their id.
        self._people = {name: target.gallery.person(name) for name in names}
        self._earlier = EarlierWalks(target.gallery)

    def enroll(self, name: str, outcomes: Sequence[Outcome]) -> Iterator[Enrolment]:
        walks = _walks_in(outcomes)
        judgement = self._judge(name, walks)
        if len(judgement.doubts) < len(walks):
            self._target.create()
        for outcome in outcomes:
            enrolment = self._add_clip(name, outcome, judgement)
            if self._people[name] is None:
                self._people[name] = self._target.gallery.person(name)
            yield enrolment

    def _judge(self, name: str, walks: Sequence[Walk]) -> _Judgement:
        gallery = self._target.gallery
        # Walks that are enrolled already were judged then.
        new = [walk for walk in walks if not gallery.find(walk)]
        person = self._people[name]
        person_now = gallery.person(person) if person else None
        unlike = self._earlier.unlike(person_now, new)
        if self._on_trust or not new:
            return _Judgement({}, unlike.walks)
        doubts = unlike.held_back | outliers(gallery, person or name, new)
        return _Judgement(doubts, unlike.walks)

    def _add_clip(self, name: str, outcome: Outcome, judgement: _Judgement) -> Enrolment:
        """Add one clip's sound walks, in one transaction."""
        enrolment = enrolment_of(outcome, self._current_name(name), judgement.doubts)
        if enrolment.reason:
            return enrolment

        who = self._people[name] or name
        sound = [walk for walk in outcome.walks if walk not in judgement.doubts]
        try:
            ids = add_with_evidence(self._target.gallery, who, sound, camera=self._camera)
        except GaitpipeError as error:
            if error.code not in ("enrolled_as_another", "no_such_person"):
                raise
            return replace(enrolment, reason=error.reason)

        added = {walk_id: walk for walk_id, walk in zip(ids, sound, strict=True) if walk_id}
        return replace(
            enrolment,
            added=len(added),
            already_there=len(sound) - len(added),
            walk_ids=tuple(added),
            unlike=tuple(walk_id for walk_id, walk in added.items() if walk in judgement.unlike),
        )

    def _current_name(self, name: str) -> str:
        """Return what the gallery now calls this person, or else the name that they last had."""
        known = self._people[name]
        person = self._target.gallery.person(known or name) or known
        return person.name if person else name


def _as_chosen(label: Labelled, outcome: Outcome, number: int | None) -> Outcome:
    """Keep only the walk that the user chose, if they chose one by its number or its own file.

    It no longer counts as accompanied, since the user has told it from anyone who walked beside it.
    """
    walks = outcome.walks
    if number is not None and walks:
        if not 1 <= number <= len(walks):
            raise GaitpipeError(
                f"{outcome.source} has no walk {number}. Choose from 1 to {len(walks)}."
            )
        chosen = walks[number - 1]
    elif label.clip.picked and label.clip.is_stored_walk and len(walks) == 1:
        chosen = walks[0]
    else:
        return outcome
    return replace(outcome, walks=(replace(chosen, accompanied=False),))


def _batches(outcomes: Iterable[Outcome]) -> Iterator[list[Outcome]]:
    """Gather one person's clips to be judged together, and refuse those that show two people.

    Each walk of a recording may be stored in a file of its own, which hides that two people were
    in it. So the files of one recording are checked together, and stay in one batch.
    """
    batch: list[Outcome] = []
    for _, same_recording in groupby(outcomes, key=_recording_of):
        parts = list(same_recording)
        if has_second_person(_walks_in(parts)):
            parts = [replace(outcome, walks=(), reason=SECOND_PERSON) for outcome in parts]
        batch += parts
        if len(batch) >= _JUDGED_TOGETHER:
            yield batch
            batch = []
    yield batch


def _recording_of(outcome: Outcome) -> str:
    """Return a key that is the same for all the walk files that came from one recording."""
    if outcome.walks and outcome.walks[0].digest:
        return outcome.walks[0].digest
    return outcome.source


def _walks_in(outcomes: Iterable[Outcome]) -> list[Walk]:
    return [walk for outcome in outcomes for walk in outcome.walks]
