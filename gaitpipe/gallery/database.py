"""The gallery's SQLite file: opening it safely, transactions, and what its failures mean."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..errors import GaitpipeError
from ..output.files import make_folder
from .names import name_key
from .schema import FORMAT_VERSION, SCHEMAS, TOKEN, as_current, derived_id

UNAVAILABLE = ("no_gallery", "gallery_busy", "gallery_unreachable")
"""The codes of the errors that say that a gallery can't be reached just now."""

APPLICATION_ID = int.from_bytes(b"GAIT")
SCRUB_NOTHING, SCRUB_WALKS, SCRUB_ALL = range(3)
"""The values of `state.unscrubbed`."""

_PATIENCE, _LITTLE_PATIENCE, _GLANCE = 60.0, 0.2, 0.004
"""Seconds to wait for another process's lock: as a rule, if the work can wait, and per try."""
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
_TO_SCRUB = {
    SCRUB_NOTHING: (),
    SCRUB_WALKS: ("people", "walks"),
    SCRUB_ALL: ("people", "walks", "cameras", "events"),
}
_FOREIGN = "is not a gaitpipe gallery. Check the path, or choose another name."
_FAILURES = {
    sqlite3.SQLITE_BUSY: (
        "gallery_busy",
        "is in use by another program. Try again when that has finished.",
    ),
    sqlite3.SQLITE_FULL: (
        "disk_full",
        "can't be changed because the disk is full. Free some space.",
    ),
    sqlite3.SQLITE_IOERR: (
        "gallery_unreachable",
        "can't be read or written. Check the disk's free space.",
    ),
    sqlite3.SQLITE_READONLY: (
        "gallery_read_only",
        "is read-only. Make it and its folder writable.",
    ),
    sqlite3.SQLITE_CANTOPEN: (
        "gallery_unreachable",
        "can't be opened. Check its and its folder's permissions.",
    ),
    sqlite3.SQLITE_NOTADB: ("error", _FOREIGN),
}


class Database:
    """A connection whose failures are `GaitpipeError`s that name the file. Threads take turns at it."""

    def __init__(self, path: Path | None, *, create: bool) -> None:
        self.path = path
        self.label = "The gallery" if path is None else str(path)
        with self.explained():
            if path is not None:
                self._prepare_file(path, create=create)
            address = ":memory:" if path is None else f"{file_uri(path)}?mode=rw"
            self._connection = sqlite3.connect(
                address, uri=True, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
            )
        self._connection.row_factory = sqlite3.Row
        self._turn = threading.RLock()
        self._patience = _PATIENCE
        self._connection.create_function("derived_id", 1, derived_id, deterministic=True)
        self._connection.create_function("name_key", 1, name_key, deterministic=True)
        # SQLite asks a deterministic function only once in each statement, and can then use an index.
        self._connection.create_function("now", 0, lambda: time.time(), deterministic=True)
        if path is None:
            weakref.finalize(self, self._connection.close)
        try:
            self._prepare_schema(create=create)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """One in memory lasts while anything holds it, since it could not be opened again."""
        if self.path is not None:
            self._connection.close()

    def query(self, sql: str, *parameters: object) -> list[Any]:
        with self._turn, self.explained():
            return self._connection.execute(sql, parameters).fetchall()

    def change(self, sql: str, *parameters: object) -> int:
        """Run a statement, and return how many rows it changed."""
        with self._turn, self.explained():
            return self._connection.execute(sql, parameters).rowcount

    def insert(self, table: str, **values: object) -> int:
        """Add a row, and return its id."""
        columns = ", ".join(values)
        marks = ", ".join("?" * len(values))
        self.query(f"INSERT INTO {table} ({columns}) VALUES ({marks})", *values.values())
        return int(self.query("SELECT last_insert_rowid()")[0][0])

    def read(self, select: str, *parameters: object) -> list[Any]:
        """Query a file of any format as if it had the current one."""
        with self.snapshot():
            return self.query(
                select if self.is_current else as_current(self.version) + select, *parameters
            )

    def state(self, column: str) -> Any:
        rows = self.read(f"SELECT {column} FROM state")
        if len(rows) != 1:
            raise self.damaged("it has no revision")
        return rows[0][column]

    @property
    def version(self) -> int:
        """The file's format, which another process may raise at any time."""
        return int(self.query("PRAGMA user_version")[0][0])

    @property
    def is_current(self) -> bool:
        return self.version == FORMAT_VERSION

    @property
    def in_transaction(self) -> bool:
        return self._connection.in_transaction

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make changes all together or not at all, as the only writer. Transactions may be nested."""
        with self._turn:
            is_nested = self.in_transaction
            if is_nested:
                self.query("SAVEPOINT part")
            else:
                self._begin()
            try:
                yield
                self.query("RELEASE part" if is_nested else "COMMIT")
            except BaseException:
                # After some errors, such as a full disk, SQLite has rolled back by itself.
                if self.in_transaction and is_nested:
                    self.query("ROLLBACK TO part")
                    self.query("RELEASE part")
                elif self.in_transaction:
                    self.query("ROLLBACK")
                raise

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read several times with no other process's change in between."""
        with self._turn:
            self.query("SAVEPOINT reading")
            try:
                yield
            finally:
                if self.in_transaction:
                    self.query("RELEASE reading")

    @contextmanager
    def if_possible(self) -> Iterator[None]:
        """For work that can wait: a gallery that is read-only, busy or on a full disk is still read."""
        with self._waiting_at_most(_LITTLE_PATIENCE), suppress(GaitpipeError):
            yield

    def scrub(self) -> None:
        """Write afresh the tables that `state.unscrubbed` asks for.

        Deleted rows are zeroed, but copies of them remain where SQLite once moved them between pages.
        """
        with self._turn:
            self.query("PRAGMA foreign_keys = OFF")
            try:
                with self.transaction():
                    for table in _TO_SCRUB[self.state("unscrubbed")]:
                        self._write_afresh(table)
                    self.query("UPDATE state SET unscrubbed = ?", SCRUB_NOTHING)
            finally:
                self.query("PRAGMA foreign_keys = ON")

    def damaged(self, detail: object) -> GaitpipeError:
        remedy = "Restore it from a backup, or enrol everyone into a new gallery."
        return self.error(f"is damaged ({detail}). {remedy}")

    def error(self, problem: str, code: str = "error") -> GaitpipeError:
        return GaitpipeError(f"{self.label} {problem}", code)

    def _write_afresh(self, table: str) -> None:
        self.query(f"CREATE TEMP TABLE copy AS SELECT * FROM {table}")
        self.query(f"DELETE FROM {table}")
        self.query(f"INSERT INTO {table} SELECT * FROM copy")
        self.query("DROP TABLE copy")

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
                path.touch(0o600, exist_ok=False)
        if not path.exists():
            raise self.error(
                "does not exist. Check the path, or enrol someone to create it.", "no_gallery"
            )
        if not path.is_file():
            raise self.error("is not a file. Name a gallery file, such as people.db.")
        if path.stat().st_size:
            self._check_identity(path)
        elif create:
            path.chmod(0o600)

    def _check_identity(self, path: Path) -> None:
        """An ordinary connection would replay a foreign file's journal into it. An immutable one can't."""
        with closing(sqlite3.connect(f"{file_uri(path)}?immutable=1", uri=True)) as look:
            # Without this, a file caught in the middle of a commit is taken to be corrupt.
            look.execute("PRAGMA writable_schema = ON")
            if look.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise self.error(_FOREIGN)
            if (version := look.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
                raise self.error(
                    f"was written by a newer gaitpipe (format {version}). Upgrade gaitpipe."
                )

    def _prepare_schema(self, *, create: bool) -> None:
        for setting in _SETTINGS:
            self.query(f"PRAGMA {setting}")
        if not self._schema():
            if not create:
                raise self.error("is empty. Enrol someone first.", "no_gallery")
            self._create_schema()
        # A trigger or a view in a gallery from elsewhere could alter, or keep, what is erased.
        with self.snapshot():
            if set(SCHEMAS.get(self.version, ())) != self._schema():
                raise self.damaged("its tables are not a gallery's")
        self.state("revision")  # Raises if it has none.
        # Another tool may have switched on the write-ahead log, in which erased data would linger.
        if self.query("PRAGMA journal_mode")[0][0] == "wal":
            self.query("PRAGMA journal_mode = DELETE")

    def _create_schema(self) -> None:
        with self.transaction():
            if self._schema():
                return  # Another process got there first.
            for statement in SCHEMAS[FORMAT_VERSION]:
                self.query(statement)
            self.query(
                f"INSERT INTO state VALUES ({TOKEN}, {TOKEN}, {TOKEN}, now(), NULL, FALSE, 0)"
            )
            self.query(f"PRAGMA application_id = {APPLICATION_ID}")
            self.query(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _schema(self) -> set[str]:
        rows = self.query(
            "SELECT sql FROM sqlite_master WHERE type = 'trigger' OR name NOT GLOB 'sqlite_*'"
        )
        return {sql for (sql,) in rows}

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            code, problem = _FAILURES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, ("", ""))
            raise self.error(problem, code) if code else self.damaged(error) from error
        except OSError as error:
            problem = f"can't be opened ({error.strerror}). Check the path and its permissions."
            raise self.error(problem, "gallery_unreachable") from error


def file_uri(path: Path) -> str:
    """SQLite refuses a host in a URI, so the server of a Windows network path goes into the URI's path."""
    text = path.absolute().as_posix()
    return f"file://{'' if text.startswith('/') else '/'}{quote(os.fsencode(text), safe='/:')}"
