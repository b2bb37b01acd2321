"""Make an action mean what its user saw.

Each person, walk and event is shown with a mark, which is a digest of how it stands. An action
comes with the marks that were on the screen, and is refused unless they include today's mark of
everything that it would touch.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Protocol

from ..errors import GaitpipeError
from ..gallery import Entry, Gallery, LoggedEvent

CHANGED = "That has changed since it was shown, so nothing was done. Look again."


class Found(Protocol):
    """A walk that a job has found."""

    id: str
    group: int | None

    @property
    def entry(self) -> Entry | None: ...


def of_person(person_id: int, name: str) -> str:
    return _digest("person", person_id, name)


def of_walk(entry: Entry) -> str:
    return _digest("walk", entry.id, entry.digest, entry.person)


def of_event(event: LoggedEvent) -> str:
    person_id = event.person and event.person.id
    return _digest("event", event.id, event.time.timestamp(), person_id, event.confirmed)


def of_found(found: Found, entry: Entry | None) -> str:
    """`entry` is the same walk in the gallery."""
    return _digest("found", found.id, found.group, entry and of_walk(entry))


@dataclass(frozen=True, kw_only=True)
class Touched:
    """What an action would change."""

    events: Sequence[int] = ()
    found: Collection[Found] = ()
    people: Sequence[str] = ()
    """Each with all their walks."""
    walk: int | None = None
    """With all its person's walks, since they go with their last."""
    named: str | None = None
    """Who is given something. They may be new."""

    def check(self, gallery: Gallery, seen: Collection[str]) -> None:
        if not set(self._marks(gallery)) <= set(seen):
            raise GaitpipeError(CHANGED, "gallery_changed")

    def _marks(self, gallery: Gallery) -> Iterator[str | None]:
        """None stands for something that has gone, and so can't have been seen as it is."""
        entries = {entry.id: entry for entry in gallery.entries()}
        for event_id in self.events:
            yield _of_event_with_id(gallery, event_id)
        for found in self.found:
            yield of_found(found, found.entry and entries.get(found.entry.id))
        for name in self.people:
            yield from _of_whole_person(gallery, name)
        if self.walk in entries:
            yield from _of_whole_person(gallery, entries[self.walk].name)
        elif self.walk is not None:
            yield None
        person = self.named and gallery.person(self.named)
        if person:
            yield of_person(person.id, person.name)


def _of_whole_person(gallery: Gallery, name: str) -> list[str | None]:
    person = gallery.person(name)
    if not person:
        return [None]
    return [of_person(person.id, person.name), *map(of_walk, gallery.entries(person))]


def _of_event_with_id(gallery: Gallery, event_id: int) -> str | None:
    try:
        return of_event(gallery.log.event(event_id))
    except GaitpipeError as error:
        if error.code != "no_such_event":
            raise
        return None


def _digest(*facts: object) -> str:
    return sha256(ascii(facts).encode()).hexdigest()[:12]
