"""The gallery's SQLite file: its schema, opening it safely, and transactions."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from ..errors import GaitpipeError
from ..output.files import make_folder
from .names import name_key
from .schema import FORMAT_VERSION, NEW_GALLERY, SCHEMAS, as_current, derived_id, migration

APPLICATION_ID = int.from_bytes(b"GAIT")
PATIENCE = 60
"""Seconds to wait for another process to finish with the file."""
_LITTLE_PATIENCE = 0.2
"""The same, for work that can as well be done later."""
_GLANCE = 0.004
"""Seconds of one try for the lock."""

_SETTINGS = (
    "trusted_schema = OFF",
    "foreign_keys = ON",
    "secure_delete = ON",
    # Names would otherwise be copied into the system's temporary folder, off the gallery's own disk.
    "temp_store = MEMORY",
    # With the default rollback journal, a commit is its deletion. EXTRA makes that survive a power cut.
    "synchronous = EXTRA",
    # On macOS, an ordinary sync leaves the data in the drive's cache.
    "fullfsync = ON",
)
_REMEDIES = {
    sqlite3.SQLITE_BUSY: "is in use by another program. Try again when that has finished.",
    sqlite3.SQLITE_FULL: "can't be changed because the disk is full. Free some space and try again.",
    sqlite3.SQLITE_IOERR: "can't be read or written. Check the disk and its free space, and try again.",
    sqlite3.SQLITE_READONLY: "is read-only. Make it and its folder writable, or work on a copy.",
    sqlite3.SQLITE_CANTOPEN: "can't be opened. Check the permissions of the file and its folder.",
    sqlite3.SQLITE_NOTADB: "is not a gaitpipe gallery. Check the path, or choose another name.",
}
_CODES = {
    sqlite3.SQLITE_BUSY: "gallery_busy",
    sqlite3.SQLITE_FULL: "disk_full",
    sqlite3.SQLITE_IOERR: "gallery_unreachable",
    sqlite3.SQLITE_READONLY: "gallery_read_only",
    sqlite3.SQLITE_CANTOPEN: "gallery_unreachable",
}
UNAVAILABLE = ("no_gallery", "gallery_busy", "gallery_unreachable")
"""The codes of the errors that say that a gallery can't be reached just now."""
_DAMAGED = "is damaged ({}). Restore it from a backup, or enrol everyone into a new gallery."


def sqlite_uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so the server of a Windows network path goes into the URI's path."""
    text = path.as_posix()
    return f"file://{'' if text.startswith('/') else '/'}{quote(os.fsencode(text), safe='/:')}"


class Database:
    """A connection whose failures are `GaitpipeError`s that name the file."""

    def __init__(self, path: Path | None, *, create: bool) -> None:
        self.label = "The gallery" if path is None else str(path)
        with self._explained():
            if path is not None:
                self._prepare_file(path, create=create)
            address = ":memory:" if path is None else f"{sqlite_uri(path.absolute())}?mode=rw"
            self._connection = sqlite3.connect(address, uri=True, timeout=PATIENCE, isolation_level=None)
        self._connection.create_function("derived_id", 1, derived_id, deterministic=True)
        self._connection.create_function("name_key", 1, name_key, deterministic=True)
        self._is_current = False
        self._patience: float = PATIENCE
        try:
            self._prepare_schema(create=create)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def query(self, sql: str, *parameters: object) -> list[Any]:
        with self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    def insert(self, sql: str, *parameters: object) -> int:
        """Return the new row's id."""
        with self._explained():
            return self._connection.execute(sql, parameters).lastrowid or 0

    def read(self, select: str, *parameters: object) -> list[Any]:
        """Query the people, walks or state of a file of any format."""
        if self._is_current:
            return self.query(select, *parameters)
        with self.snapshot():
            return self.query(select if self.is_current else as_current(self.version) + select, *parameters)

    def stream(self, sql: str, *parameters: object) -> Iterator[Any]:
        """Yield rows one at a time. Other processes can't write until the last has been taken."""
        with self._explained(), closing(self._connection.execute(sql, parameters)) as rows:
            yield from rows

    @property
    def in_transaction(self) -> bool:
        return self._connection.in_transaction

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make changes all together or not at all, as the only writer. Transactions may be nested."""
        nested = self.in_transaction
        if nested:
            self.query("SAVEPOINT part")
        else:
            self._begin()
        try:
            yield
            self.query("RELEASE part" if nested else "COMMIT")
        except BaseException:
            # After some errors, such as a full disk, SQLite has rolled back by itself.
            if self.in_transaction:
                for statement in ("ROLLBACK TO part", "RELEASE part") if nested else ("ROLLBACK",):
                    self.query(statement)
            raise

    @contextmanager
    def if_possible(self) -> Iterator[None]:
        """For work that can wait: a gallery that is read-only, busy or on a full disk is still read."""
        with self._waiting_at_most(_LITTLE_PATIENCE), suppress(GaitpipeError):
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read several times with no other process's change in between."""
        self.query("SAVEPOINT reading")
        try:
            yield
        finally:
            if self.in_transaction:
                self.query("RELEASE reading")

    @property
    def version(self) -> int:
        """The file's format, which another process may raise at any time."""
        return int(self.query("PRAGMA user_version")[0][0])

    @property
    def is_current(self) -> bool:
        return self._is_current or self.version == FORMAT_VERSION

    def upgrade(self) -> None:
        """Within a transaction, bring an older file to the current format."""
        if not self.is_current:
            for statement in migration(
                self.version, [walk for (walk,) in self.query("SELECT id FROM walks")]
            ):
                self.query(statement)

    def scrub(self) -> None:
        """Write afresh the tables that `state.unscrubbed` asks for: with 1 the small ones, with 2 all.

        Deleted rows are zeroed, but copies of them remain where SQLite once moved them between pages.
        """
        self.query("PRAGMA foreign_keys = OFF")
        try:
            with self.transaction():
                (level,) = self.query("SELECT unscrubbed FROM state")[0]
                for table in ["people", "walks"] * (level > 0) + ["events"] * (level > 1):
                    self.query(f"CREATE TEMP TABLE copy AS SELECT * FROM {table}")
                    self.query(f"DELETE FROM {table}")
                    self.query(f"INSERT INTO {table} SELECT * FROM copy")
                    self.query("DROP TABLE copy")
                self.query("UPDATE state SET unscrubbed = 0")
        finally:
            self.query("PRAGMA foreign_keys = ON")

    def copy_to(self, path: Path) -> None:
        """Copy the whole file as it is at one moment. Writers wait until that is done."""
        with self._explained(), closing(sqlite3.connect(path)) as copy, self.snapshot():
            copy.execute("PRAGMA journal_mode = OFF")
            self._schema()  # Takes the lock, with the usual patience.
            self._connection.backup(copy)

    def check_integrity(self) -> None:
        (verdict,) = self.query("PRAGMA integrity_check(1)")[0]
        if verdict != "ok" or self.query("PRAGMA foreign_key_check"):
            raise self.damaged("its pages don't fit together, as when it is copied while being written")

    def damaged(self, detail: object) -> GaitpipeError:
        return GaitpipeError(f"{self.label} {_DAMAGED.format(detail)}")

    def _begin(self) -> None:
        """SQLite soon tries only ten times a second, and so misses the gaps between another's changes."""
        deadline = time.monotonic() + self._patience
        with self._waiting_at_most(_GLANCE):
            while not self.in_transaction:
                try:
                    self.query("BEGIN IMMEDIATE")
                except GaitpipeError as error:
                    if error.code != "gallery_busy" or time.monotonic() > deadline:
                        raise

    @contextmanager
    def _waiting_at_most(self, seconds: float) -> Iterator[None]:
        usual, self._patience = self._patience, seconds
        try:
            self.query(f"PRAGMA busy_timeout = {round(seconds * 1000)}")
            yield
        finally:
            self._patience = usual
            self.query(f"PRAGMA busy_timeout = {round(usual * 1000)}")

    def _prepare_file(self, path: Path, *, create: bool) -> None:
        if create:
            make_folder(path.parent)
            with suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        if not path.exists():
            raise GaitpipeError(
                f"{path} does not exist. Check the path, or create it by enrolling someone.", "no_gallery"
            )
        if not path.is_file():
            raise GaitpipeError(f"{path} is not a file. Name a gallery file, such as people.db.")
        if path.stat().st_size:
            # An ordinary connection would replay a foreign file's journal into it; an immutable one can't.
            with closing(sqlite3.connect(f"{sqlite_uri(path.absolute())}?immutable=1", uri=True)) as look:
                # Without this, a file caught in the middle of a commit is taken to be corrupt.
                look.execute("PRAGMA writable_schema = ON")
                self._check_identity(look)
        elif create:
            path.chmod(0o600)

    def _check_identity(self, connection: sqlite3.Connection) -> None:
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise GaitpipeError(f"{self.label} {_REMEDIES[sqlite3.SQLITE_NOTADB]}")
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise GaitpipeError(
                f"{self.label} was written by a newer gaitpipe (gallery format {version}). Upgrade gaitpipe."
            )

    def _prepare_schema(self, *, create: bool) -> None:
        for setting in _SETTINGS:
            self.query(f"PRAGMA {setting}")
        if not self._schema():
            if not create:
                raise GaitpipeError(f"{self.label} is empty. Enrol someone first.", "no_gallery")
            self._create_schema()
        # A trigger or a view in a gallery from elsewhere could alter, or keep, what is erased.
        with self.snapshot():
            expected = set(SCHEMAS.get(self.version, ())) == self._schema()
        if not expected:
            raise self.damaged("its tables are not a gallery's")
        self._is_current = self.is_current
        # Another tool may have switched on the write-ahead log, in which erased data would linger.
        if self.query("PRAGMA journal_mode") == [("wal",)]:
            self.query("PRAGMA journal_mode = DELETE")

    def _create_schema(self) -> None:
        with self.transaction():
            if self._schema():
                return  # Another process got there first.
            for statement in NEW_GALLERY:
                self.query(statement)
            self.query(f"PRAGMA application_id = {APPLICATION_ID}")
            self.query(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _schema(self) -> set[str]:
        rows = self.query("SELECT sql FROM sqlite_master WHERE type = 'trigger' OR name NOT GLOB 'sqlite_*'")
        return {sql for (sql,) in rows}

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            if (code := getattr(error, "sqlite_errorcode", 0) & 0xFF) not in _REMEDIES:
                raise self.damaged(error) from error
            raise GaitpipeError(f"{self.label} {_REMEDIES[code]}", _CODES.get(code, "error")) from error
        except OSError as error:
            raise GaitpipeError(
                f"{self.label} can't be opened ({error.strerror}). Check the path and its permissions.",
                "gallery_unreachable",
            ) from error
