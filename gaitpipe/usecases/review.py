"""Review the walks that cameras kept: suggest who each group is, and act on what the user says."""

import secrets
import threading
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from itertools import chain
from operator import attrgetter
from pathlib import Path

import numpy as np

from ..enrolment.teaching import surplus, teach
from ..errors import GaitpipeError
from ..gallery import AlreadyEnrolledError, Entry, Gallery, Person, Sighting
from ..grouping import group_walks
from ..identification import DEFAULT_FALSE_MATCH_RATE, Identifier, Result
from ..identification.description import describe
from ..identification.pairs import linked_groups, pair_scores_with_outfits
from ..methods import AUTO, AnyMethod, resolve_method
from ..models.recognizer import Array
from ..stages.walk import Walk

UNDO_SECONDS = 3600
"""How long a change can be undone. For so long, the walks that it discarded stay in memory."""

_MOST_WALKS = 1000
"""Only so many of the latest unknown walks are grouped or decided again at a time."""
_OPENED_AT_ONCE = 50
_AT_ALL = 0.5
"""The pair score that at most one stranger in three reaches."""
_ALIKE = 1.3
"""The mean pair score at which two groups are shown as one. It is lenient, since the user checks them."""
_VISITORS = 0.4
"""The share of unknown walks whose likeness to the enrolled is taken to mean nothing."""
_POOLED = 4
"""A suggestion rests on so many of a group's walks."""


@dataclass(frozen=True)
class Group:
    """Unknown walks that seem to be one person's."""

    events: list[Sighting]
    """The oldest first."""
    likeness: Result | None
    """None if nobody is enrolled."""

    @property
    def suggestions(self) -> list[str]:
        """The likeliest people, in order. They are questions for the user, and never names."""
        return [each.subject for each in self.likeness.candidates] if self.likeness else []

    @property
    def is_likely(self) -> bool:
        """Whether the first suggestion is more than a guess."""
        return self.likeness is not None and self.likeness.code is None


@dataclass
class Change:
    """What the user said of some events, with all that is needed to take it back."""

    identity: str
    """Of the gallery."""
    before: list[Sighting]
    trusted: set[int]
    """The events whose automatic names this change neither led to nor puts in doubt."""
    person: Person | None = None
    """None for a visitor."""
    added: list[Walk] = field(default_factory=list)
    withdrawn: list[tuple[Entry, Walk]] = field(default_factory=list)
    discarded: dict[int, tuple[Walk, bytes | None]] = field(default_factory=dict)
    recognised: int = 0
    """How many other unknown events got a name through it."""
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    made: float = field(default_factory=time.monotonic)

    @property
    def people(self) -> set[int]:
        """The ids of everyone whose name or walks it holds."""
        people = [self.person, *(event.person for event in self.before)]
        return {each.id for each in people if each} | {entry.person for entry, _ in self.withdrawn}

    def teach(self, gallery: Gallery, name: str, walks: Sequence[Walk]) -> None:
        added = teach(gallery, name, walks)
        self.added, self.person = list(added.values()), gallery.person(name)
        if not self.person:
            raise GaitpipeError(
                f"{name} is not enrolled, and these walks can't enrol them: none is both kept and clear "
                "enough. Enrol them from a clip first.",
                "nothing_to_enrol",
            )
        self.withdraw(gallery, surplus(gallery, name, sparing=added))

    def withdraw(self, gallery: Gallery, entries: Sequence[Entry]) -> None:
        self.withdrawn += [(entry, gallery.walk(entry.id)) for entry in entries]
        gallery.withdraw([entry.id for entry in entries])


def unreviewed(gallery: Gallery, day: date | None = None) -> list[Sighting]:
    """The kept walks that have no name, the oldest first."""
    return [event for event in gallery.kept(day) if not event.person and not event.confirmed]


class Review:
    """Holds the unknown walks in memory between calls, and the changes that can still be undone."""

    def __init__(
        self, method: AnyMethod = AUTO, *, false_match_rate: float = DEFAULT_FALSE_MATCH_RATE
    ) -> None:
        self.method, self._rate = resolve_method(method), false_match_rate
        self._identifier: Identifier | None = None
        self._walks: dict[tuple[int, datetime], Walk | None] = {}
        self._changes: list[Change] = []
        self._lock = threading.RLock()

    def identifier(self, gallery: Gallery) -> Identifier | None:
        """None if nobody is enrolled."""
        if not gallery.people():
            self._identifier = None  # It holds the templates of those who have gone.
        elif not self._identifier:
            self._identifier = Identifier(gallery, self.method, false_match_rate=self._rate)
        return self._identifier

    def prepare(self, gallery: Gallery) -> int:
        """Open some of the new unknown walks, let go of the old, and return how many are still to open.

        Calling this while idle spares the user the wait.
        """
        events = {(event.id, event.time): event for event in unreviewed(gallery)}
        for key in self._walks.copy().keys() - events.keys():
            self._walks.pop(key, None)
        new = [events[key] for key in list(events)[-_MOST_WALKS:] if key not in self._walks]
        self._opened(gallery, new[-_OPENED_AT_ONCE:])
        return len(new[:-_OPENED_AT_ONCE])

    def groups(self, gallery: Gallery, day: date) -> list[Group]:
        """One day's unknown walks by person, in the order in which those first came by."""
        walks = self._opened(gallery, unreviewed(gallery, day)[-_MOST_WALKS:])
        identifier = self.identifier(gallery)

        def typical(events: list[Sighting]) -> list[Walk]:
            return [walks[event] for event in events[:: 1 + (len(events) - 1) // _POOLED]]

        numbers = zip(walks, group_walks(list(walks.values())), strict=True)
        part_of = {event: number or -event.id for event, number in numbers}
        parts = _gathered(part_of)
        joined = dict(zip(parts, _join(list(map(typical, parts.values())), identifier), strict=True))
        groups = _gathered({event: joined[part] for event, part in part_of.items()}).values()
        return [Group(each, identifier.answer(typical(each)) if identifier else None) for each in groups]

    def confirm(self, gallery: Gallery, event_ids: Sequence[int], name: str | None) -> Change:
        """Say whose events these are, whatever the log calls them. With no name, they are a visitor's.

        A person learns from their kept walks, and a visitor's are discarded. Whoever had learnt from those
        walks unlearns them. Then the other unknown walks are decided again.
        """
        with self._lock:
            with gallery.changing():
                events = [gallery.event(event_id) for event_id in dict.fromkeys(event_ids)]
                named = [event for event in gallery.kept() if event.person and not event.confirmed]
                change = Change(gallery.identity, events, trusted={event.id for event in named})
                walks = self._opened(gallery, events)
                person = gallery.person(name) if name else None
                learnt = _learnt(gallery, walks.values())
                mistaken = [entry for entry in learnt if not person or entry.person != person.id]
                if name is None:
                    # This comes first, since withdrawing someone's only walk moves their kept files.
                    change.discarded = {
                        each.id: (walk, read_picture(each.picture)) for each, walk in walks.items()
                    }
                    gallery.discard(event_ids)
                change.withdraw(gallery, mistaken)
                if name is not None:
                    change.teach(gallery, name, list(walks.values()))
                gallery.confirm(event_ids, change.person)
            self._changes.append(change)
            # Whoever was given one wrong name may have been given more.
            misled = {entry.person for entry in mistaken}
            misled |= {each.person.id for each in events if each.person and each.person != change.person}
            change.trusted -= {event.id for event in named if event.person and event.person.id in misled}
            # An outfit that seemed to be one person's may have turned out to be this one's too.
            days = {event.time.date() for event in events}
            by_outfit = [event for event in named if "outfit" in event.evidence]
            change.trusted -= {event.id for event in by_outfit if event.time.date() in days}
            if change.added or change.withdrawn:
                change.recognised = self._decide_again(gallery, change.added, trusted=change.trusted)
            return change

    def changes(self, gallery: Gallery) -> list[Change]:
        """Those that can be undone, the latest first. The others are forgotten."""
        with self._lock:
            departed = gallery.departed()
            self._changes = [
                change
                for change in self._changes
                if time.monotonic() - change.made < UNDO_SECONDS
                and change.identity == gallery.identity
                and (not change.person or gallery.person(change.person))
                and "erased" not in map(departed.get, change.people)
            ]
            return self._changes[::-1]

    def undo(self, gallery: Gallery, change_id: str) -> None:
        """Take back a change, and every name that it led to. What the user has said since then stands."""
        with self._lock:
            change = next((each for each in self.changes(gallery) if each.id == change_id), None)
            if change is None:
                raise GaitpipeError(
                    "That can no longer be undone. Correct the names in the log instead.", "no_such_change"
                )
            with gallery.changing():
                said = change.person and gallery.person(change.person)
                standing = [event for event in change.before if _is_confirmed_as(gallery, event.id, said)]
                learnt = _learnt(gallery, change.added)
                gallery.withdraw(entry.id for entry in learnt if said and entry.person == said.id)
                for entry, walk in change.withdrawn:
                    with suppress(AlreadyEnrolledError):
                        gallery.add(gallery.person(entry.person) or entry.name, walk, learnt=entry.learnt)
                for event in standing:
                    # Someone who went with their only walk has come back under a new id.
                    if was := event.person:
                        event = replace(event, person=gallery.person(was) or gallery.person(was.name) or was)
                    gallery.restore(event, *change.discarded.get(event.id, ()))
            self._changes.remove(change)
            if change.added or change.withdrawn:
                self._decide_again(gallery, [walk for _, walk in change.withdrawn], trusted=change.trusted)

    def _decide_again(self, gallery: Gallery, added: Sequence[Walk], *, trusted: Collection[int]) -> int:
        """Give today's answer to the kept walks that it may have changed for. Return how many gained a name.

        Those are the unknown ones that are at all like a walk just `added`, and those whose automatic name
        is no longer `trusted`.
        """
        if not (identifier := self.identifier(gallery)):
            return 0
        events = [event for event in gallery.kept() if not event.confirmed and event.id not in trusted]
        walks = self._opened(gallery, events[-_MOST_WALKS:])
        scores = pair_scores_with_outfits([describe(walk) for walk in [*added, *walks.values()]])
        likeness = scores[len(added) :, : len(added)].max(axis=1, initial=0)
        due = [event for event, score in zip(walks, likeness, strict=True) if event.person or score > _AT_ALL]
        results = ((event, identifier.identify(walks[event])) for event in due)
        changed = [(event, result) for event, result in results if result.subject != event.subject]
        with gallery.changing():
            for event, result in changed:
                gallery.decide(event.id, result.record())
        return sum(not event.person for event, _ in changed)

    def _opened(self, gallery: Gallery, events: Sequence[Sighting]) -> dict[Sighting, Walk]:
        """Each event's kept walk. One that has just gone, or is damaged, is left out."""
        walks = {}
        for event in filter(attrgetter("kept"), events):
            # The time tells an event from one with the same id in a gallery that was replaced.
            key = event.id, event.time
            self._walks[key] = walk = self._walks.get(key) or _open(gallery, event)
            if walk:
                walks[event] = walk
        return walks


def _open(gallery: Gallery, event: Sighting) -> Walk | None:
    try:
        walk = gallery.kept_walk(event.id)
    except GaitpipeError:
        return None
    describe(walk)
    # These would double the memory, and are seldom needed again.
    vars(walk).pop("silhouettes", None)
    return walk


def _gathered(numbers: Mapping[Sighting, int]) -> dict[int, list[Sighting]]:
    events = defaultdict(list)
    for event, number in numbers.items():
        events[number].append(event)
    return events


def _join(parts: Sequence[Sequence[Walk]], identifier: Identifier | None) -> list[int]:
    """A number for each group, shared by those to show as one, such as a person's way there and way back."""
    if len(parts) < 2:
        return [0] * len(parts)
    sizes = np.array(list(map(len, parts)))
    shares = np.repeat(np.diag(1 / sizes), sizes, axis=1)
    scores = pair_scores_with_outfits(list(map(describe, chain(*parts))))
    np.fill_diagonal(scores, 0)
    between_parts = shares @ scores @ shares.T
    if identifier:
        between_parts += np.log10(_shared_suggestions(parts, identifier))
    numbers: list[int] = linked_groups(between_parts, _ALIKE).tolist()
    return numbers


def _shared_suggestions(parts: Sequence[Sequence[Walk]], identifier: Identifier) -> Array:
    """(parts, parts): how much likelier two are one person's, for being like the same enrolled people.

    A way there and a way back may look unlike each other, and yet both be like that person's enrolled walks.
    """
    people = identifier.subjects
    chances = np.full((len(parts), len(people)), 1 / len(people))
    for row, walks in zip(chances, parts, strict=True):
        for candidate in identifier.answer(walks, top=len(people)).candidates:
            if candidate.chance is not None:
                row[bisect_left(people, candidate.subject)] = candidate.chance
    ratios: Array = _VISITORS + (1 - _VISITORS) * len(people) * chances @ chances.T
    return ratios


def _learnt(gallery: Gallery, walks: Iterable[Walk]) -> list[Entry]:
    """A walk that was withdrawn and brought back has a new id, so it is looked for by its content."""
    return [entry for walk in walks for entry in gallery.find(walk) if entry.learnt]


def _is_confirmed_as(gallery: Gallery, event_id: int, person: Person | None) -> bool:
    """An event that has expired is nobody's."""
    with suppress(GaitpipeError):
        event = gallery.event(event_id)
        return event.confirmed and event.person == person
    return False


def read_picture(file: Path | None) -> bytes | None:
    """A kept picture may expire at any moment."""
    with suppress(OSError):
        return file.read_bytes() if file else None
    return None
