"""Open a gallery, look people up in it, and change it in transactions."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Literal, Self

from ..errors import GaitpipeError
from ..stages.reason import Reason
from .backup import delete_drafts
from .clock import Clock, note_time
from .database import Database
from .names import LONGEST_NAME, composed, name_key
from .older_files import has_older_files, shelves_of, take_over
from .records import Person, Who
from .schema import TOKEN, migration

Fate = Literal["erased", "merged", "withdrawn"]

_WALKS_A_COMMIT = 4
_EVENTS_A_COMMIT = 200
"""A commit needs as much free room as it deletes, and expiring must work on a disk that is nearly full."""


class Store:
    """The part of `Gallery` that its walks and its log both rest on.

    An erasure notes in its own transaction that copies of its rows may linger. They are scrubbed
    after the commit, or after a kill by whoever opens the gallery next.
    """

    def __init__(self, path: Path | None, *, create: bool) -> None:
        self.path = path
        self._database = Database(path, create=create)
        self._query = self._database.query
        with self._database.if_possible():
            if not self._database.is_current and has_older_files(self._database):
                with self._database.transaction():
                    self._upgrade()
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
            found = self._people(
                "id IN (?, (SELECT heir FROM departed WHERE id = ?))", number, number
            )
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

    @property
    def clock_notice(self) -> Reason | None:
        """Says that the computer's clock has leapt, for the day that this is doubted."""
        if self._database.state("backup"):
            return None
        due = self._database.read("SELECT 1 FROM events WHERE expires <= now() LIMIT 1")
        return Clock.of(self._database).notice(events_are_due=bool(due))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make several changes all together or not at all."""
        with self._database.transaction():
            yield
        try:
            self._tidy()
        except GaitpipeError as error:
            message = (
                f"The change is made, and will be finished when the gallery is next opened: {error}"
            )
            raise GaitpipeError(message, "unfinished") from error

    @contextmanager
    def reading_journal(self) -> Iterator[Database]:
        """The tables that note what has been read, as they are at one moment."""
        with self._database.snapshot():
            yield self._database

    @contextmanager
    def writing_journal(self) -> Iterator[Database]:
        """A transaction in which to note what has been read. It may be part of a larger one."""
        with self._writing():
            yield self._database

    def expire(self) -> None:
        """Delete the events and kept walks whose time is up. Opening a gallery does this too.

        A backup, or a file of an older format, is left as it is until its first change.
        """
        if not self._database.is_current or self._database.state("backup"):
            return
        while self._has_expiry_work():
            with self._writing() as clock:
                self._delete_due(clock)
        self._tidy()

    def _has_expiry_work(self) -> bool:
        clock = Clock.of(self._database)
        if clock.is_worth_noting:
            return bool(self._query("SELECT 1 FROM events LIMIT 1"))
        return bool(self._walks_due(clock) or self._events_due(clock))

    def _delete_due(self, clock: Clock) -> None:
        walks = self._walks_due(clock)
        for event_id in walks:
            self._query("DELETE FROM kept WHERE event = ?", event_id)
            self._query("UPDATE events SET kept_until = NULL WHERE id = ?", event_id)
        events = self._events_due(clock)
        for event_id in events:
            self._query("DELETE FROM events WHERE id = ?", event_id)
        if walks or events:
            self._query(f"UPDATE state SET log_revision = {TOKEN}")

    def _walks_due(self, clock: Clock) -> list[int]:
        select = "SELECT id FROM events WHERE kept_until <= ? LIMIT ?"
        return [row["id"] for row in self._query(select, clock.now, _WALKS_A_COMMIT)]

    def _events_due(self, clock: Clock) -> list[int]:
        """While a leap is doubted, only what was logged after it ages by the new time."""
        doubted_before = -math.inf if clock.is_steady else clock.landing
        select = (
            "SELECT id FROM events WHERE kept_until IS NULL AND expires <= ? "
            "AND (expires <= ? OR logged >= ?) LIMIT ?"
        )
        rows = self._query(select, clock.now, clock.believed, doubted_before, _EVENTS_A_COMMIT)
        return [row["id"] for row in rows]

    @contextmanager
    def _writing(self) -> Iterator[Clock]:
        """Every change begins here. Its first makes a backup or an older file a gallery in use."""
        with self._database.transaction():
            self._upgrade()
            self._query("UPDATE state SET backup = FALSE")
            yield note_time(self._database)

    @contextmanager
    def _logging(self) -> Iterator[Clock]:
        """A change to the log."""
        with self._writing() as clock:
            yield clock
            self._query(f"UPDATE state SET log_revision = {TOKEN}")

    def _upgrade(self) -> None:
        if self._database.is_current:
            return
        shelves = shelves_of(self._database)
        walk_ids = [row["id"] for row in self._query("SELECT id FROM walks")]
        for statement in migration(self._database.version, walk_ids):
            self._query(statement)
        for folder, mark in shelves:
            self._query("INSERT OR IGNORE INTO shelves VALUES (?, ?)", folder, mark)

    def _tidy(self) -> None:
        """Do what follows a commit, since it reaches outside the file or needs a transaction of its own."""
        if self._database.in_transaction or not self._database.is_current:
            return
        try:
            if self._database.state("unscrubbed"):
                delete_drafts(self._database)
                self._database.scrub()
            take_over(self._database)
        except OSError as error:
            problem = f"{error.filename} can't be read or deleted ({error.strerror})."
            raise GaitpipeError(f"{problem} Check its permissions.") from error

    def _enrolled(self, who: Who) -> Person:
        if person := self.person(who):
            return person
        if isinstance(who, Person):
            raise GaitpipeError(
                "That person has been removed from the gallery meanwhile.", "no_such_person"
            )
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
