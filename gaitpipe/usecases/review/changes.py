"""Enter what the user says of some events into the gallery, and take it back."""

import io
import secrets
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from ...enrolment.teaching import surplus, teach
from ...errors import GaitpipeError
from ...gallery import AlreadyEnrolledError, Entry, Gallery, LoggedEvent, Person
from ...stages.walk import Walk
from ...walkfile import decode_walk, encode_walk
from .kept import key_of


class _WalkKey(NamedTuple):
    """What tells a walk from others, whichever id it has."""

    digest: str
    start: float


class _Lesson(NamedTuple):
    """A walk that a person is to learn."""

    person: Person
    walk: Walk


@dataclass(frozen=True)
class Held:
    """A copy of a kept walk for undoing, since the gallery may have discarded its own.

    It is held as a walk file, which takes less memory.
    """

    file: bytes
    picture: bytes | None

    @property
    def walk(self) -> Walk:
        return decode_walk(io.BytesIO(self.file), name="A discarded walk", remedy="")


@dataclass
class Before:
    """How one event stood before a change."""

    event: LoggedEvent
    walk_key: _WalkKey | None = None
    """Which walk is the event's, if it was kept."""
    learnt_by: Person | None = None
    """Who had learnt from its walk."""
    held: Held | None = None
    """Its walk, if an undo may need that, or if it is the change's `example`."""


@dataclass(eq=False)
class Change:
    """What the user said of some events, with all that is needed to take it back."""

    identity: str
    """That of the gallery in which it was made."""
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
    """The same moment as `time`, on a clock that never leaps."""

    @property
    def events(self) -> list[LoggedEvent]:
        return [before.event for before in self.before.values()]

    @property
    def walk_keys(self) -> set[_WalkKey]:
        """Those of its events' walks that were kept."""
        return {before.walk_key for before in self.before.values() if before.walk_key}

    @property
    def people(self) -> set[int]:
        """The ids of everyone whose name or walks it holds."""
        people = [self.person]
        for before in self.before.values():
            people += [before.event.person, before.learnt_by]
        return {person.id for person in people if person}

    @property
    def example(self) -> Held | None:
        """One of its walks, by which the user can tell it from other changes."""
        for before in self.before.values():
            if before.held:
                return before.held
        return None


def name_walker(
    gallery: Gallery, events: Sequence[LoggedEvent], kept: Mapping[LoggedEvent, Walk], name: str
) -> tuple[Change, list[Walk]]:
    """Name events, and have the person learn from those of their walks that are `kept`.

    Returns:
        The change, and the walks that it enrolled.
    """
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
    """Say that events are visitors', and discard their walks."""
    change = Change(gallery.identity, {event.id: Before(event) for event in events})
    # These may be a whole day's walks, so only one is open at a time.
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
    named = gallery.person(change.person) if change.person else None
    own = [before for before in change.before.values() if not _heir_of(before.event.id, later)]
    # An event that has since been confirmed otherwise, as by another program, stays so.
    to_restore = [before for before in own if _is_confirmed_as(gallery, before.event, named)]

    lessons: list[_Lesson] = []
    if named:
        for before in own:
            _forget_lesson(gallery, before, named)
        lessons += [_Lesson(named, walk) for walk in change.dropped if not _covers(later, walk)]
    for before in to_restore:
        if before.learnt_by and before.held:
            # A name may have been taken out of its source since.
            source = gallery.log.event(before.event.id).source
            lessons.append(_Lesson(before.learnt_by, replace(before.held.walk, source=source)))
    for lesson in lessons:
        # Someone who left with their last walk is enrolled anew, by their name.
        who = gallery.person(lesson.person) or lesson.person.name
        with suppress(AlreadyEnrolledError):
            gallery.add(who, lesson.walk, learnt=True)

    for before in to_restore:
        _restore(gallery, before)
    return [lesson.walk for lesson in lessons]


def hand_over(undone: Change, later: Sequence[Change]) -> None:
    """Make later changes forget one that was undone, or undoing them would bring it back."""
    for event_id, before in undone.before.items():
        heir = _heir_of(event_id, later)
        if heir:
            held = before.held or heir.before[event_id].held
            heir.before[event_id] = replace(before, held=held)
    for change in later:
        change.trusted &= undone.trusted
        change.dropped = [walk for walk in change.dropped if not _covers([undone], walk)]


def _heir_of(event_id: int, later: Sequence[Change]) -> Change | None:
    """Return the first of the later changes that is about an event, if any is."""
    for change in later:
        if event_id in change.before:
            return change
    return None


def _hold(gallery: Gallery, before: Before, walk: Walk) -> None:
    if not before.held:
        picture = gallery.log.kept_picture(before.event.id)
        before.held = Held(encode_walk(walk), picture)


def _unlearn(gallery: Gallery, before: Before, walk: Walk, *, sparing: Person | None) -> None:
    """Note which walk is the event's, and take it from whoever had learnt from it."""
    before.walk_key = _WalkKey(walk.digest, walk.start)
    for entry in _learnt(gallery, walk):
        before.learnt_by = Person(entry.person, entry.name)
        _hold(gallery, before, walk)
        if before.learnt_by != sparing:
            gallery.withdraw([entry.id])


def _forget_lesson(gallery: Gallery, before: Before, person: Person) -> None:
    """Take an event's walk from a person, unless they had learnt from it already."""
    had_it = before.learnt_by is not None and gallery.person(before.learnt_by) == person
    if before.held and not had_it:
        learnt = _learnt(gallery, before.held.walk)
        gallery.withdraw([entry.id for entry in learnt if entry.person == person.id])


def _restore(gallery: Gallery, before: Before) -> None:
    """Put an event back as it was, and its walk too if that has been discarded."""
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
    """Return the entries that were learnt from this walk.

    They are found by content, since a walk that was withdrawn and brought back has a new id.
    """
    return [entry for entry in gallery.find(walk) if entry.learnt]


def _covers(changes: Sequence[Change], walk: Walk) -> bool:
    """Whether any of the changes is about this very walk."""
    key = _WalkKey(walk.digest, walk.start)
    return any(key in change.walk_keys for change in changes)


def _is_confirmed_as(gallery: Gallery, event: LoggedEvent, person: Person | None) -> bool:
    """Whether an event is now confirmed as this person's, or with None as a visitor's.

    It is not if it has expired, or if a backup was restored and its id is now another event's.
    """
    with suppress(GaitpipeError):
        now = gallery.log.event(event.id)
        return key_of(now) == key_of(event) and now.confirmed and now.person == person
    return False
