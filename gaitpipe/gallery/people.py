"""The people of a gallery. Everything else refers to them by id, so a name is stored once."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from ..errors import GaitpipeError
from .database import Database
from .names import LONGEST_NAME, composed, name_key

Fate = Literal["erased", "merged", "withdrawn"]


@dataclass(frozen=True)
class Person:
    id: int
    """Random, so that it means nobody else in another gallery."""
    name: str
    enrolled: date | None = field(default=None, compare=False)
    """None if they were enrolled before galleries recorded that."""


Who = str | Person
"""A name in any spelling, or a person, who is followed through renames and merges."""


class People:
    """The part of `Gallery` that looks people up."""

    _database: Database

    def people(self) -> list[str]:
        """Return the names, sorted."""
        return [person.name for person in self.roster()]

    def roster(self) -> list[Person]:
        """Return the people, sorted by name."""
        return self._people("TRUE")

    def person(self, who: Who | int) -> Person | None:
        """Return someone as they are now, given their name or id. None if they are not enrolled."""
        if not isinstance(who, str):
            number = who.id if isinstance(who, Person) else who
            found = self._people("id IN (?, (SELECT heir FROM departed WHERE id = ?))", *[as_id(number)] * 2)
        else:
            found = self._people("folded = ?", name_key(who))
            # Older releases took names that differ only in case for different people.
            found = [each for each in found if each.name == composed(who)] or found
        if len(found) > 1:
            raise GaitpipeError(
                f"{self._database.label} has both {found[0].name!r} and {found[1].name!r}. "
                "Spell the name as one of them, or merge the two.",
                "ambiguous_name",
            )
        return found[0] if found else None

    def departed(self) -> dict[int, Fate]:
        """Return what became of everyone who is no longer enrolled, by id. Nothing else of them is kept."""
        return dict(self._database.read("SELECT id, fate FROM departed"))

    def _enrolled(self, who: Who) -> Person:
        if person := self.person(who):
            return person
        if isinstance(who, Person):
            raise GaitpipeError("That person has been removed from the gallery meanwhile.", "no_such_person")
        raise GaitpipeError(
            f"{self._database.label} has nobody called {who[:LONGEST_NAME]!r}. Check the name.",
            "no_such_person",
        )

    def _by_id(self) -> dict[int, Person]:
        """Everyone, also under the ids of those who were merged into them."""
        people = {person.id: person for person in self.roster()}
        heirs = self._database.read("SELECT id, heir FROM departed")
        return people | {merged: people[heir] for merged, heir in heirs if heir in people}

    def _people(self, condition: str, *parameters: object) -> list[Person]:
        rows = self._database.read(
            f"SELECT id, name, date(enrolled) FROM people WHERE {condition} ORDER BY name", *parameters
        )
        if not all(isinstance(name, str) for _, name, _ in rows):
            raise self._database.damaged("a name is not text")
        return [Person(number, name, day and date.fromisoformat(day)) for number, name, day in rows]


def as_id(number: int) -> int:
    """A number too large for SQLite should match nothing, and not raise."""
    return number if abs(number) < 2**63 else -1
