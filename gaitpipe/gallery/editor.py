"""Enrol, correct and erase: the changes that span people, walks and events."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..errors import GaitpipeError
from ..stages.walk import Walk
from .database import Database
from .names import normalise_camera, normalise_name
from .people import People
from .records import Entry, Fate, Person, Who
from .redaction import redact_cameras, redact_sources, replacer
from .scrubbing import Scrub, request_scrub
from .store import transaction, writing
from .walks import Walks


class AlreadyEnrolledError(GaitpipeError):
    """The walk is enrolled under another name."""


class Editor:
    """Makes each change in one transaction. `Gallery` says what each is for.

    Nobody stays enrolled without a walk, and no path keeps the name of someone who has left.
    """

    def __init__(self, database: Database, people: People, walks: Walks) -> None:
        self._database = database
        self._people = people
        self._walks = walks

    def add_all(
        self, who: Who, walks: Sequence[Walk], *, camera: str, learnt: bool
    ) -> list[int | None]:
        if camera:
            camera = normalise_camera(camera)
        with self._database.transaction():
            return [self._add(who, walk, camera=camera, learnt=learnt) for walk in walks]

    def rename(self, who: Who, name: str) -> None:
        name = normalise_name(name)
        with writing(self._database, "people"):
            person = self._people.require(who)
            self._people.rename(person, name)
            renamed = replace(person, name=name)
            redact_sources(self._database, person, renamed, sparing=self._people.names())

    def move(self, walk_id: int, who: Who) -> Entry:
        with writing(self._database, "people"):
            entry = self._walks.entry(walk_id)
            person = self._people.find_or_add(who)
            self._database.query(
                "UPDATE events SET person = ?, confirmed = TRUE WHERE walk = ?", person.id, entry.id
            )
            self._database.query("UPDATE walks SET person = ? WHERE id = ?", person.id, entry.id)
            self._retire_if_last(entry, "withdrawn")
        return entry

    def merge(self, who: Who, into: Who) -> list[Entry]:
        with writing(self._database, "people"):
            person = self._people.require(who)
            heir = self._people.require(into)
            if person == heir:
                raise GaitpipeError(
                    f"{heir.name!r} can't be merged with themselves. Give two names."
                )
            moved = self._walks.entries_of(person.id)
            for table in ("walks", "events"):
                update = f"UPDATE {table} SET person = ? WHERE person = ?"
                self._database.query(update, heir.id, person.id)
            self._people.backdate(heir, person.enrolled)
            self._retire(person, "merged", heir)
        return moved

    def withdraw(self, walk_ids: Iterable[int]) -> None:
        with transaction(self._database):
            for walk_id in walk_ids:
                entry = self._walks.find_entry(walk_id)
                if entry is None:
                    continue
                with writing(self._database, "people"):
                    self._database.query("DELETE FROM walks WHERE id = ?", entry.id)
                    self._retire_if_last(entry, "withdrawn")

    def erase_person(self, who: Who) -> int:
        with writing(self._database, "people"):
            person = self._people.require(who)
            walk_count = len(self._walks.entries_of(person.id))
            self._erase_walks("person = ?", person.id)
            self._retire(person, "erased")
        return walk_count

    def erase_walk(self, walk_id: int) -> Entry:
        with writing(self._database, "people"):
            entry = self._walks.entry(walk_id)
            self._erase_walks("id = ?", entry.id)
            self._retire_if_last(entry, "erased")
        return entry

    def _add(self, who: Who, walk: Walk, *, camera: str, learnt: bool) -> int | None:
        if self._has_already(who, walk):
            return None
        with writing(self._database, "people"):
            person = self._people.find_or_add(who)
            if isinstance(who, Person) and who.name != person.name:
                # They were renamed or merged meanwhile, and the old name must not come back.
                rename_in = replacer(who.name, person.name, sparing=self._people.names())
                walk = replace(walk, source=rename_in(walk.source))
            return self._walks.insert(person, walk, camera=camera, learnt=learnt)

    def _has_already(self, who: Who, walk: Walk) -> bool:
        """Return whether this person has the walk, and raise if only somebody else has it."""
        same = self._walks.same_as(walk)
        person = self._people.find(who)
        if not same:
            return False
        if person and any(entry.person == person.id for entry in same):
            return True
        other = same[0]
        name = who if isinstance(who, str) else who.name
        raise AlreadyEnrolledError(
            f"The walk at {walk.start:.1f}-{walk.end:.1f} s of {walk.source or 'this clip'} is "
            f"already enrolled as {other.name!r} (walk {other.id}). "
            f"If it is really {name!r}, move that walk.",
            "enrolled_as_another",
        )

    def _erase_walks(self, condition: str, *parameters: object) -> None:
        """Delete some walks, and the events that they came from, whatever name those were given."""
        erased_events = self._database.change(
            f"DELETE FROM events WHERE walk IN (SELECT id FROM walks WHERE {condition})",
            *parameters,
        )
        # The table of events is large, so it is scrubbed only if it has just lost a row.
        request_scrub(self._database, Scrub.EVERYTHING if erased_events else Scrub.WALKS)
        self._database.query(f"DELETE FROM walks WHERE {condition}", *parameters)

    def _retire_if_last(self, entry: Entry, fate: Fate) -> None:
        """Retire the person who has just lost this walk, if it was their last."""
        if not self._walks.entries_of(entry.person):
            self._retire(Person(entry.person, entry.name), fate)

    def _retire(self, person: Person, fate: Fate, heir: Person | None = None) -> None:
        """Delete a person who has no walks left, and take their name out of the paths."""
        if fate == "withdrawn":
            # Their events would otherwise be deleted with them.
            unname = "UPDATE events SET person = NULL, confirmed = FALSE WHERE person = ?"
            self._database.query(unname, person.id)
        self._people.delete(person, fate, heir)
        remaining = self._people.names()
        redact_sources(self._database, person, heir, sparing=remaining)
        if fate == "erased":
            redact_cameras(self._database, person.name, sparing=remaining)
            request_scrub(self._database, Scrub.EVERYTHING)
