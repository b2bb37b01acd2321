"""Enter what the user says of some events into the gallery, and take it back."""

import io
import secrets
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from ...enrolment.teaching import surplus, teach
from ...errors import GaitpipeError
from ...gallery import AlreadyEnrolledError, Entry, Gallery, LoggedEvent, Person
from ...stages.walk import Walk
from ...walkfile import decode_walk, encode_walk
from .kept import key_of

_Pass = tuple[str, float]
"""The digest of a walk's footage, and its start."""


@dataclass(frozen=True)
class Held:
    """A kept walk that only memory may still have. As a walk file, it takes less room."""

    file: bytes
    picture: bytes | None

    @property
    def walk(self) -> Walk:
        return decode_walk(io.BytesIO(self.file), name="A discarded walk", remedy="")


@dataclass
class Before:
    """How one event stood before a change."""

    event: LoggedEvent
    walk: _Pass | None = None
    """Which walk is the event's, if it was kept."""
    learnt_by: Person | None = None
    """Who had learnt from its walk."""
    held: Held | None = None


@dataclass(eq=False)
class Change:
    """What the user said of some events, with all that is needed to take it back."""

    identity: str
    """Of the gallery."""
    before: dict[int, Before]
    """By the events' ids."""
    person: Person | None = None
    """None for a visitor."""
    taught: int = 0
    """How many walks it enrolled."""
    dropped: list[Walk] = field(default_factory=list)
    """Earlier walks of the person, which gave way to those."""
    trusted: set[int] = field(default_factory=set)
    """The events whose automatic names this change neither led to nor puts in doubt."""
    recognised: int = 0
    """How many other unknown events got a name through it."""
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    time: datetime = field(default_factory=lambda: datetime.now().astimezone())
    made: float = field(default_factory=lambda: time.monotonic())

    @property
    def events(self) -> list[LoggedEvent]:
        return [each.event for each in self.before.values()]

    @property
    def people(self) -> set[int]:
        """The ids of everyone whose name or walks it holds."""
        people = [self.person]
        for each in self.before.values():
            people += [each.event.person, each.learnt_by]
        return {person.id for person in people if person}

    @property
    def example(self) -> Held | None:
        """One of its walks, by which the user can tell it from other changes."""
        return next((each.held for each in self.before.values() if each.held), None)


def name_walker(
    gallery: Gallery, events: Sequence[LoggedEvent], kept: Mapping[LoggedEvent, Walk], name: str
) -> tuple[Change, list[Walk]]:
    """Name events, and have the person learn from those that are `kept`. Return the walks added."""
    change = Change(gallery.identity, {event.id: Before(event) for event in events})
    for event, walk in kept.items():
        _unlearn(gallery, change.before[event.id], walk, sparing=gallery.person(name))
    added = teach(gallery, name, list(kept.values()))
    change.person = gallery.person(name)
    if not change.person:
        raise GaitpipeError(
            f"{name} is not enrolled, and these walks can't enrol them: none is both kept and "
            "clear enough. Enrol them from a clip first.",
            "nothing_to_enrol",
        )
    for event, walk in kept.items():
        if walk in added.values() or not change.example:
            _hold(gallery, change.before[event.id], walk)
    change.taught = len(added)
    too_many = surplus(gallery, name, sparing=added)
    change.dropped = [gallery.walk(entry.id) for entry in too_many]
    gallery.withdraw([entry.id for entry in too_many])
    gallery.log.confirm(change.before, change.person)
    return change, list(added.values())


def mark_visitors(gallery: Gallery, events: Sequence[LoggedEvent]) -> Change:
    """Say that events are visitors', and discard their walks. A day's are opened one at a time."""
    change = Change(gallery.identity, {event.id: Before(event) for event in events})
    for event in events:
        try:
            walk = gallery.log.kept_walk(event.id)
        except GaitpipeError:
            continue  # It was not kept, or is damaged.
        _hold(gallery, change.before[event.id], walk)
        _unlearn(gallery, change.before[event.id], walk, sparing=None)
    gallery.log.discard(change.before)
    gallery.log.confirm(change.before, None)
    return change


def take_back(gallery: Gallery, change: Change, later: Sequence[Change]) -> list[Walk]:
    """Undo a change, but for the events of `later` changes. Return the walks enrolled again."""
    said = change.person and gallery.person(change.person)
    superseded = {event_id for each in later for event_id in each.before}
    own = [each for each in change.before.values() if each.event.id not in superseded]
    standing = [each for each in own if _is_confirmed_as(gallery, each.event, said)]

    again: list[tuple[Person, Walk]] = []
    if said:
        for each in own:
            _forget_lesson(gallery, each, said)
        again += [(said, walk) for walk in change.dropped if not _covers(later, walk)]
    for each in standing:
        if each.learnt_by and each.held:
            # A name may have been taken out of its source since.
            source = gallery.log.event(each.event.id).source
            again.append((each.learnt_by, replace(each.held.walk, source=source)))
    for person, walk in again:
        with suppress(AlreadyEnrolledError):
            gallery.add(gallery.person(person) or person.name, walk, learnt=True)

    for each in standing:
        _restore(gallery, each)
    return [walk for _, walk in again]


def hand_over(undone: Change, later: Sequence[Change]) -> None:
    """Make later changes forget one that was undone, or undoing them would bring it back."""
    for event_id, before in undone.before.items():
        heir = next((each for each in later if event_id in each.before), None)
        if heir:
            held = before.held or heir.before[event_id].held
            heir.before[event_id] = replace(before, held=held)
    for each in later:
        each.trusted &= undone.trusted
        each.dropped = [walk for walk in each.dropped if not _covers([undone], walk)]


def _hold(gallery: Gallery, before: Before, walk: Walk) -> None:
    if not before.held:
        picture = gallery.log.kept_picture(before.event.id)
        before.held = Held(encode_walk(walk), picture)


def _unlearn(gallery: Gallery, before: Before, walk: Walk, *, sparing: Person | None) -> None:
    """Note which walk is the event's, and take it from whoever had learnt from it."""
    before.walk = walk.digest, walk.start
    for entry in _learnt(gallery, walk):
        before.learnt_by = Person(entry.person, entry.name)
        _hold(gallery, before, walk)
        if before.learnt_by != sparing:
            gallery.withdraw([entry.id])


def _forget_lesson(gallery: Gallery, before: Before, person: Person) -> None:
    """Take an event's walk from a person, unless they had learnt from it already."""
    had_it = before.learnt_by and gallery.person(before.learnt_by) == person
    if before.held and not had_it:
        learnt = _learnt(gallery, before.held.walk)
        gallery.withdraw([entry.id for entry in learnt if entry.person == person.id])


def _restore(gallery: Gallery, before: Before) -> None:
    event = before.event
    if event.person:
        # Someone who went with their only walk has come back under a new id.
        now = gallery.person(event.person) or gallery.person(event.person.name)
        event = replace(event, person=now or event.person)
    if before.held and event.kept and not gallery.log.event(event.id).kept:
        gallery.log.restore(event, before.held.walk, before.held.picture)
    else:
        gallery.log.restore(event)


def _learnt(gallery: Gallery, walk: Walk) -> list[Entry]:
    """A walk that was withdrawn and brought back has a new id, so it is found by its content."""
    return [entry for entry in gallery.find(walk) if entry.learnt]


def _covers(changes: Sequence[Change], walk: Walk) -> bool:
    """Whether any of the changes is about this very walk."""
    passes = (each.walk for change in changes for each in change.before.values())
    return (walk.digest, walk.start) in passes


def _is_confirmed_as(gallery: Gallery, event: LoggedEvent, person: Person | None) -> bool:
    """An event that has expired, or has gone with a restore, is nobody's."""
    with suppress(GaitpipeError):
        now = gallery.log.event(event.id)
        return key_of(now) == key_of(event) and now.confirmed and now.person == person
    return False
