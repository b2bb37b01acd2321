"""The tables of the people who are enrolled, and of those who have left."""

import secrets
from datetime import date
from sqlite3 import Row

from ..errors import GaitpipeError
from .database import Database
from .names import LONGEST_NAME, composed, name_key, normalise_name
from .records import Fate, Person, Who
from .schema import as_id

_ID_BITS = 52
"""JavaScript holds numbers of this size exactly."""


class People:
    """Looks people up. The methods that write are steps of a change that `Editor` has begun."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def roster(self) -> list[Person]:
        """Return everyone, sorted by name."""
        return self._select("TRUE")

    def names(self) -> list[str]:
        return [person.name for person in self.roster()]

    def by_id(self) -> dict[int, Person]:
        """Return everyone by their id, and also by the ids of those who were merged into them."""
        enrolled = {person.id: person for person in self.roster()}
        departed = self._database.read("SELECT id, heir FROM departed")
        merged = {row["id"]: enrolled[row["heir"]] for row in departed if row["heir"] in enrolled}
        return enrolled | merged

    def departed(self) -> dict[int, Fate]:
        rows = self._database.read("SELECT id, fate FROM departed")
        return {row["id"]: row["fate"] for row in rows}

    def find(self, who: Who | int) -> Person | None:
        """Return someone as they are now, or None if they are not enrolled."""
        if isinstance(who, str):
            found = self._called(who)
        else:
            person_id = as_id(who.id if isinstance(who, Person) else who)
            they_or_their_heir = "id IN (?, (SELECT heir FROM departed WHERE id = ?))"
            found = self._select(they_or_their_heir, person_id, person_id)
        if len(found) > 1:
            first, second = found[:2]
            remedy = "Spell the name as one of them, or merge the two."
            problem = f"has both {first.name!r} and {second.name!r}. {remedy}"
            raise self._database.error(problem, "ambiguous_name")
        return found[0] if found else None

    def require(self, who: Who) -> Person:
        """Return someone as they are now, or raise if they are not enrolled."""
        person = self.find(who)
        if person:
            return person
        if isinstance(who, Person):
            message = "That person has been removed from the gallery meanwhile."
            raise GaitpipeError(message, "no_such_person")
        problem = f"has nobody called {who[:LONGEST_NAME]!r}. Check the name."
        raise self._database.error(problem, "no_such_person")

    def find_or_add(self, who: Who) -> Person:
        """Like `require`, but a name that nobody has makes a new person."""
        if isinstance(who, str) and not self.find(who):
            self._database.insert(
                "people",
                id=secrets.randbits(_ID_BITS),
                name=normalise_name(who),
                folded=name_key(who),
                enrolled=date.today().isoformat(),
            )
        return self.require(who)

    def rename(self, person: Person, name: str) -> None:
        """Give a person a normalised name, or raise if it is somebody else's."""
        namesakes = self._select("folded = ? AND id != ?", name_key(name), person.id)
        if namesakes and name != person.name:
            problem = f"already has {namesakes[0].name!r}. Choose another name, or merge the two."
            raise self._database.error(problem, "name_taken")
        update = "UPDATE people SET name = ?, folded = ? WHERE id = ?"
        self._database.query(update, name, name_key(name), person.id)

    def backdate(self, person: Person, enrolled: date | None) -> None:
        """Move the day of a person's enrolment back to `enrolled`. None, unknown, is earliest."""
        day = enrolled.isoformat() if enrolled else None
        update = "UPDATE people SET enrolled = min(enrolled, ?) WHERE id = ?"
        self._database.query(update, day, person.id)

    def delete(self, person: Person, fate: Fate, heir: Person | None) -> None:
        """Delete a person with any events still in their name, and note what became of them."""
        heir_id = heir.id if heir else None
        self._database.query("DELETE FROM people WHERE id = ?", person.id)
        self._database.insert("departed", id=person.id, fate=fate, heir=heir_id)
        # Those who were merged into them share their fate.
        update = "UPDATE departed SET fate = ?, heir = ? WHERE heir = ?"
        self._database.query(update, fate, heir_id, person.id)

    def _called(self, name: str) -> list[Person]:
        """Return who has this name, in any spelling.

        That may be several, since older releases told apart names that differ only in case. An
        exact spelling then chooses among them.
        """
        alike = self._select("folded = ?", name_key(name))
        exact = [person for person in alike if person.name == composed(name)]
        return exact or alike

    def _select(self, condition: str, *parameters: object) -> list[Person]:
        rows = self._database.read(
            f"SELECT id, name, date(enrolled) AS day FROM people WHERE {condition} ORDER BY name",
            *parameters,
        )
        return [self._person(row) for row in rows]

    def _person(self, row: Row) -> Person:
        if not isinstance(row["name"], str):
            raise self._database.damaged("a name is not text")
        enrolled = date.fromisoformat(row["day"]) if row["day"] else None
        return Person(row["id"], row["name"], enrolled)
