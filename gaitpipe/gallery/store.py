"""Open a gallery, look people up in it, and change it in transactions."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Literal, Self

from ..errors import GaitpipeError
from ..stages.walk import Walk
from .database import Database
from .names import LONGEST_NAME, composed, name_key, storable
from .records import Person, Who
from .schema import TOKEN
from .shelf import Shelf

Fate = Literal["erased", "merged", "withdrawn"]


class Store:
    """The part of `Gallery` that its walks and its log both rest on.

    A change notes in its own transaction whether kept walks need sweeping, and whether tables need scrubbing
    of what was erased. Both follow the commit. After a kill, whoever opens the gallery next does them.
    """

    def __init__(self, path: Path | None, *, create: bool) -> None:
        self.path, self._database = path, Database(path, create=create)
        self._query, self._shelf = self._database.query, Shelf(self._database, path)
        with self._database.if_possible():
            self._shelf.follow_move()
            self.expire()

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        """Open an existing gallery. A read-only one serves for everything but changes."""
        return cls(Path(path), create=False)

    @classmethod
    def create_or_open(cls, path: str | PathLike[str]) -> Self:
        return cls(Path(path), create=True)

    @classmethod
    def in_memory(cls) -> Self:
        return cls(None, create=True)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def revision(self) -> str:
        """A random token that every change to the people or their walks replaces, in whichever process."""
        return str(self._database.state("revision"))

    @property
    def log_revision(self) -> str:
        """Likewise, for every change to the events, their kept walks or the names in them."""
        return str(self._database.state("log_revision"))

    @property
    def identity(self) -> str:
        """The same only for this gallery and its copies. In another, the ids of walks mean other walks."""
        return str(self._database.state("identity"))

    def people(self) -> list[str]:
        """Return the names, sorted."""
        return [person.name for person in self.roster()]

    def roster(self) -> list[Person]:
        """Return the people, sorted by name."""
        return self._people("TRUE")

    def person(self, who: Who | int) -> Person | None:
        """Return someone as they are now, given their name or id. None if they are not enrolled."""
        if not isinstance(who, str):
            number = as_id(who.id if isinstance(who, Person) else who)
            found = self._people("id IN (?, (SELECT heir FROM departed WHERE id = ?))", number, number)
        else:
            found = self._people("folded = ?", name_key(who))
            # Older releases took names that differ only in case for different people.
            found = [each for each in found if each.name == composed(who)] or found
        if len(found) > 1:
            remedy = "Spell the name as one of them, or merge the two."
            problem = f"has both {found[0].name!r} and {found[1].name!r}. {remedy}"
            raise self._database.error(problem, "ambiguous_name")
        return found[0] if found else None

    def departed(self) -> dict[int, Fate]:
        """Return what became of everyone who is no longer enrolled, by id. Nothing else of them is kept."""
        return dict(self._database.read("SELECT id, fate FROM departed"))

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Make several changes all together or not at all."""
        with self._database.transaction():
            yield
        try:
            self._tidy()
        except GaitpipeError as error:
            message = f"The change is made, and will be finished when the gallery is next opened: {error}"
            raise GaitpipeError(message, "unfinished") from error

    def expire(self) -> None:
        """Delete the events and kept walks whose time is up. Opening a gallery does this too."""
        walks = f"FROM kept WHERE expires <= {time.time()}"
        events = "FROM events WHERE expires <= now() AND id NOT IN (SELECT event FROM kept)"
        if self._database.read(f"SELECT 1 {walks} UNION ALL SELECT 1 {events} LIMIT 1"):
            with self._logging():
                self._query(f"UPDATE state SET unswept = TRUE WHERE EXISTS (SELECT 1 {walks})")
                self._query(f"DELETE {walks}")
                self._query(f"DELETE {events}")
        self._tidy()

    @contextmanager
    def _logging(self, *, sweep: bool = False) -> Iterator[None]:
        """A change to the log. With `sweep`, one that may move or delete kept walks."""
        with self.changing() if sweep else self._database.transaction():
            # An older file is upgraded only by its first change, so that reading one leaves it as it was.
            self._database.upgrade()
            yield
            self._query(f"UPDATE state SET log_revision = {TOKEN}")
            self._query("UPDATE state SET unswept = TRUE WHERE ? AND mark IS NOT NULL", sweep)

    def _tidy(self) -> None:
        if not self._database.in_transaction:
            if self._database.state("unscrubbed"):
                self._database.scrub()
            if self._database.state("unswept"):
                # Holding the lock keeps other processes from writing or moving kept walks meanwhile.
                with self._database.transaction():
                    self._shelf.sweep(self._by_id())

    def _enrolled(self, who: Who) -> Person:
        if person := self.person(who):
            return person
        if isinstance(who, Person):
            raise GaitpipeError("That person has been removed from the gallery meanwhile.", "no_such_person")
        problem = f"has nobody called {who[:LONGEST_NAME]!r}. Check the name."
        raise self._database.error(problem, "no_such_person")

    def _by_id(self) -> dict[int, Person]:
        """Everyone, also under the ids of those who were merged into them."""
        people = {person.id: person for person in self.roster()}
        heirs = self._database.read("SELECT id, heir FROM departed")
        return people | {merged: people[heir] for merged, heir in heirs if heir in people}

    def _people(self, condition: str, *parameters: object) -> list[Person]:
        select = f"SELECT id, name, date(enrolled) FROM people WHERE {condition} ORDER BY name"
        rows = self._database.read(select, *parameters)
        if not all(isinstance(name, str) for _, name, _ in rows):
            raise self._database.damaged("a name is not text")
        return [Person(number, name, day and date.fromisoformat(day)) for number, name, day in rows]


def as_id(number: int) -> int:
    """A number too large for SQLite should match nothing, and not raise."""
    return number if abs(number) < 2**63 else -1


def digest_of(walk: Walk) -> str:
    """A walk made in Python has no source whose content could identify it, so its masks do."""
    return storable(walk.digest) or hashlib.sha256(b"".join(map(bytes, walk.masks))).hexdigest()
