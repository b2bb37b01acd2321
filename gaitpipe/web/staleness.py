"""Refuse an action if what it would touch has changed since its user saw it.

Each person, walk and event is shown with a mark, which is a digest of its state. An action comes
with the marks that were on the screen, and is refused unless they include the current mark of
everything that it would touch.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Protocol

from ..errors import GaitpipeError
from ..gallery import Entry, Gallery, LoggedEvent

CHANGED = "That has changed since it was shown, so nothing was done. Look again."
_MARK_LENGTH = 12


class Found(Protocol):
    """A walk that a job has found."""

    id: str
    group: int | None

    @property
    def entry(self) -> Entry | None: ...


def mark_of_person(person_id: int, name: str) -> str:
    return _digest("person", person_id, name)


def mark_of_walk(entry: Entry) -> str:
    return _digest("walk", entry.id, entry.digest, entry.person)


def mark_of_event(event: LoggedEvent) -> str:
    person_id = event.person.id if event.person else None
    return _digest("event", event.id, event.time.timestamp(), person_id, event.confirmed)


def mark_of_found(found: Found, entry: Entry | None) -> str:
    """`entry` is the same walk in the gallery, if it is enrolled."""
    walk_mark = mark_of_walk(entry) if entry else None
    return _digest("found", found.id, found.group, walk_mark)


@dataclass(frozen=True, kw_only=True)
class Touched:
    """What an action would change."""

    events: Sequence[int] = ()
    found: Collection[Found] = ()
    people: Sequence[str] = ()
    """Names of people, who count together with all their walks."""
    walk: int | None = None
    """An enrolled walk. All its person's walks count, since removing the last erases them."""
    named: str | None = None
    """Who is given something. They may be new."""

    def check(self, gallery: Gallery, seen: Collection[str]) -> None:
        """Raise unless the current mark of each thing is among those `seen`."""
        if not set(self._current_marks(gallery)).issubset(seen):
            raise GaitpipeError(CHANGED, "gallery_changed")

    def _current_marks(self, gallery: Gallery) -> Iterator[str | None]:
        """None stands for something that has gone, and so can't have been seen as it is."""
        entries = {entry.id: entry for entry in gallery.entries()}
        for event_id in self.events:
            yield _mark_of_event_with_id(gallery, event_id)
        for found in self.found:
            entry = entries.get(found.entry.id) if found.entry else None
            yield mark_of_found(found, entry)
        for name in self.people:
            yield from _marks_of_person_and_walks(gallery, name)
        if self.walk in entries:
            yield from _marks_of_person_and_walks(gallery, entries[self.walk].name)
        elif self.walk is not None:
            yield None
        if self.named:
            person = gallery.person(self.named)
            if person:
                yield mark_of_person(person.id, person.name)


def _marks_of_person_and_walks(gallery: Gallery, name: str) -> Iterator[str | None]:
    person = gallery.person(name)
    if not person:
        yield None
        return
    yield mark_of_person(person.id, person.name)
    for entry in gallery.entries(person):
        yield mark_of_walk(entry)


def _mark_of_event_with_id(gallery: Gallery, event_id: int) -> str | None:
    try:
        return mark_of_event(gallery.log.event(event_id))
    except GaitpipeError as error:
        if error.code != "no_such_event":
            raise
        return None


def _digest(*facts: object) -> str:
    return sha256(ascii(facts).encode()).hexdigest()[:_MARK_LENGTH]
