"""Open a gallery, change it in transactions, and finish what a change leaves to do outside its tables."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any, Self

from ..errors import GaitpipeError
from .database import Database
from .people import People
from .schema import TOKEN
from .shelf import WALK, Shelf


class Store(People):
    """The part of `Gallery` that opens it and keeps it whole.

    A change notes in its own transaction whether kept walks need sweeping, and whether tables need scrubbing
    of what was erased. Both follow the commit. After a kill, whoever opens the gallery next does them.
    """

    def __init__(self, path: Path | None, *, create: bool) -> None:
        self.path = path
        self._home = b"" if path is None else os.fsencode(os.path.realpath(path))
        self._database = Database(path, create=create)
        try:
            home = self._state("home")
            with self._database.if_possible():
                if home not in (None, self._home):
                    self._owns_kept_walks()
                self.expire()
        except BaseException:
            self.close()
            raise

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
        return str(self._state("revision"))

    @property
    def log_revision(self) -> str:
        """Likewise, for every change to the events, their kept walks or the names in them."""
        return str(self._state("log_revision"))

    @property
    def identity(self) -> str:
        """The same only for this gallery and its copies. In another, the ids of walks mean other walks."""
        return str(self._state("identity"))

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Make several changes all together or not at all."""
        with self._database.transaction():
            yield
        if not self._database.in_transaction:
            try:
                self._tidy()
            except GaitpipeError as error:
                raise GaitpipeError(
                    f"The change is made, and will be finished when the gallery is next opened: {error}",
                    "unfinished",
                ) from error

    def expire(self) -> None:
        """Delete the events and kept walks whose time is up. Opening a gallery does this too."""
        now = time.time()
        walks = f"FROM kept WHERE expires <= {now}"
        events = f"FROM events WHERE expires <= {now} AND id NOT IN (SELECT event FROM kept)"
        if self._log_rows(f"SELECT 1 {walks} UNION ALL SELECT 1 {events} LIMIT 1"):
            with self._logging():
                self._database.query(f"UPDATE state SET unswept = TRUE WHERE EXISTS (SELECT 1 {walks})")
                self._database.query(f"DELETE {walks}")
                self._database.query(f"DELETE {events}")
        if not self._database.in_transaction:
            self._tidy()

    @contextmanager
    def _logging(self, *, sweep: bool = False) -> Iterator[None]:
        """A change to the log. With `sweep`, one that may move or delete kept walks."""
        with self.changing() if sweep else self._database.transaction():
            # An older file is upgraded only by its first change, so that reading one leaves it as it was.
            self._database.upgrade()
            yield
            self._database.query(
                f"UPDATE state SET log_revision = {TOKEN}, unswept = unswept OR (? AND mark IS NOT NULL)",
                sweep,
            )

    def _log_rows(self, select: str) -> list[Any]:
        """Query events, which older formats lack. `:now` stands for the time."""
        return (
            self._database.query(select.replace(":now", repr(time.time())))
            if self._database.is_current
            else []
        )

    def _state(self, column: str) -> Any:
        match self._database.read(f"SELECT {column} FROM state"):
            case [(value,)]:
                return value
        raise self._database.damaged("it has no revision")

    def _tidy(self) -> None:
        if self._state("unscrubbed"):
            self._database.scrub()
        if self._state("unswept"):
            # Holding the lock keeps other processes from writing or moving kept walks meanwhile.
            with self._database.transaction():
                if self._owns_kept_walks():
                    self._sweep()
                self._database.query("UPDATE state SET unswept = FALSE")

    def _sweep(self) -> None:
        people = self._by_id()
        shelf = Shelf(self._state("mark"), people.values())
        rows = self._database.query(
            "SELECT stem, day, person, folder, event, iif(outdated, source, NULL) "
            "FROM kept JOIN events ON id = event WHERE NOT discarded"
        )
        places = {stem: shelf.place(day, stem, people.get(person)) for stem, day, person, *_ in rows}
        for (folder,) in self._database.query("SELECT path FROM folders ORDER BY rowid"):
            found = shelf.sweep(Path(os.fsdecode(folder)), places)
            for stem, _, _, recorded, event, new_source in rows:
                if stem in found and new_source is not None:
                    shelf.correct_source(Path(os.fsdecode(folder), places[stem] + WALK), new_source)
                # The user may also have moved the whole folder, and have kept walks in its new place since.
                if stem in found and (new_source is not None or recorded != folder):
                    self._database.query(
                        "UPDATE kept SET folder = ?, outdated = FALSE WHERE event = ?", folder, event
                    )
        shelf.raise_failure()

    def _owns_kept_walks(self) -> bool:
        """A gallery that was moved still does. A copy doesn't, while the original is in its place."""
        home = self._state("home")
        if home and home != self._home:
            original = Path(os.fsdecode(home))
            with suppress(GaitpipeError, OSError):
                if not original.samefile(os.fsdecode(self._home)):
                    with closing(Database(original, create=False)) as other:
                        if other.read("SELECT mark FROM state") == [(self._state("mark"),)]:
                            return False
            # The folders may have moved along. Only this gallery's own files are touched there.
            with self._database.transaction(), suppress(ValueError):
                self._database.query("UPDATE state SET home = ?, unswept = TRUE", self._home)
                for (folder,) in self._database.query("SELECT path FROM folders"):
                    way = os.path.relpath(os.fsdecode(folder), original.parent)
                    if os.path.isdir(beside := Path(os.fsdecode(self._home)).parent / way):  # noqa: PTH112
                        self._add_folder(beside)
        return home is not None

    def _claim(self, folder: Path) -> bytes:
        """Get ready to keep walks in a folder, and return its path as stored."""
        if not self._owns_kept_walks():
            self._database.query("DELETE FROM kept")
            self._database.query("DELETE FROM folders")
            self._database.query(f"UPDATE state SET home = ?, mark = {TOKEN}", self._home)
        return self._add_folder(folder)

    def _add_folder(self, folder: Path) -> bytes:
        path = os.fsencode(os.path.realpath(folder))
        self._database.query("INSERT OR IGNORE INTO folders VALUES (?)", path)
        return path
