"""A connection to the gallery's SQLite file: queries, transactions and waiting for locks."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..errors import GaitpipeError
from .failures import damage_error, explained, gallery_error
from .names import name_key
from .schema import FORMAT_VERSION, derived_id

_USUAL_WAIT = 60.0
"""Seconds to wait for another process's lock."""
_SHORT_WAIT = 0.2
"""The same, for work that can be left for later."""
_WAIT_PER_TRY = 0.004
"""Seconds that each try to begin a transaction waits."""

_SETTINGS = (
    "trusted_schema = OFF",
    "foreign_keys = ON",
    "secure_delete = ON",
    # Names would otherwise be copied to the system's temporary folder, off the gallery's own disk.
    "temp_store = MEMORY",
    # A commit is the deletion of the rollback journal. EXTRA makes that survive a power cut.
    "synchronous = EXTRA",
    # On macOS, an ordinary sync leaves the data in the drive's cache.
    "fullfsync = ON",
)


class Database:
    """A connection whose failures are `GaitpipeError`s that name the file.

    Threads take turns at it. Get one from `opening.open_database`, which checks the file first.

    Args:
        path: An existing file, or None for a gallery in memory.
        older_view: Given an older format's number, returns the WITH clause that shows its tables
            as the current ones.
    """

    def __init__(self, path: Path | None, older_view: Callable[[int], str]) -> None:
        self.path = path
        self.label = "The gallery" if path is None else str(path)
        """What errors call the gallery."""
        self._older_view = older_view
        self._lock = threading.RLock()
        self._wait = _USUAL_WAIT
        with explained(self.label):
            self._connection = _connect(path)
        if path is None:
            weakref.finalize(self, self._connection.close)
        try:
            for setting in _SETTINGS:
                self.query(f"PRAGMA {setting}")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Close a file. A gallery in memory can't be reopened, so it lasts while it is held."""
        if self.path is not None:
            self._connection.close()

    def query(self, sql: str, *parameters: object) -> list[Any]:
        """Run a statement, and return its rows, which can be indexed by column name.

        Write each placeholder as a plain `?`. Python 3.12.3 warns of numbered ones.
        """
        with self._lock, explained(self.label):
            return self._connection.execute(sql, parameters).fetchall()

    def value(self, sql: str) -> Any:
        """Run a statement that gives a single value, and return that."""
        (row,) = self.query(sql)
        (value,) = row
        return value

    def change(self, sql: str, *parameters: object) -> int:
        """Run a statement, and return how many rows it changed."""
        with self._lock, explained(self.label):
            return self._connection.execute(sql, parameters).rowcount

    def insert(self, table: str, **values: object) -> int:
        """Add a row, and return its id."""
        columns = ", ".join(values)
        placeholders = ", ".join("?" * len(values))
        self.query(f"INSERT INTO {table} ({columns}) VALUES ({placeholders})", *values.values())
        return int(self.value("SELECT last_insert_rowid()"))

    def read(self, select: str, *parameters: object) -> list[Any]:
        """Query a file of any format as if it had the current one."""
        with self.snapshot():
            if not self.is_current:
                select = self._older_view(self.version) + select
            return self.query(select, *parameters)

    def state(self, column: str) -> Any:
        """Return a value from the only row of the table `state`."""
        rows = self.read(f"SELECT {column} FROM state")
        if len(rows) != 1:
            raise self.damaged("it has no revision")
        (row,) = rows
        return row[column]

    @property
    def version(self) -> int:
        """The file's format, which another process may raise at any time."""
        return int(self.value("PRAGMA user_version"))

    @property
    def is_current(self) -> bool:
        return self.version == FORMAT_VERSION

    @property
    def in_transaction(self) -> bool:
        return self._connection.in_transaction

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make changes all together or not at all, as the only writer. It may be nested."""
        with self._lock:
            is_nested = self.in_transaction
            if is_nested:
                self.query("SAVEPOINT part")
            else:
                self._begin()
            try:
                yield
                self.query("RELEASE part" if is_nested else "COMMIT")
            except BaseException:
                self._roll_back(is_nested=is_nested)
                raise

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read several times with no other process's change in between."""
        with self._lock:
            self.query("SAVEPOINT reading")
            try:
                yield
            finally:
                if self.in_transaction:
                    self.query("RELEASE reading")

    @contextmanager
    def if_possible(self) -> Iterator[None]:
        """Try some work that can be left for later, and give it up soon and silently if it fails.

        A gallery that is read-only, busy or on a full disk can then still be read.
        """
        with self._waiting_at_most(_SHORT_WAIT), suppress(GaitpipeError):
            yield

    @contextmanager
    def without_foreign_keys(self) -> Iterator[None]:
        """Let rows be deleted without those that refer to them. Enter it outside a transaction."""
        with self._lock:
            self.query("PRAGMA foreign_keys = OFF")
            try:
                yield
            finally:
                self.query("PRAGMA foreign_keys = ON")

    def check_pages(self) -> None:
        """Read the whole file, and raise if SQLite finds it unsound."""
        verdict = self.value("PRAGMA integrity_check(1)")
        if verdict != "ok" or self.query("PRAGMA foreign_key_check"):
            raise self.damaged("its pages don't fit together, as when it is copied in mid-write")

    def error(self, problem: str, code: str = "error") -> GaitpipeError:
        """Return an error that says `problem` of this gallery, such as that it has no walk 7."""
        return gallery_error(self.label, problem, code)

    def damaged(self, detail: object) -> GaitpipeError:
        return damage_error(self.label, detail)

    def _begin(self) -> None:
        """Take the lock for writing, in many short tries.

        Left to wait by itself, SQLite soon tries only ten times a second, and so misses the gaps
        between another process's changes.
        """
        deadline = time.monotonic() + self._wait
        with self._waiting_at_most(_WAIT_PER_TRY):
            while not self.in_transaction:
                try:
                    self.query("BEGIN IMMEDIATE")
                except GaitpipeError as error:
                    if error.code != "gallery_busy" or time.monotonic() > deadline:
                        raise

    def _roll_back(self, *, is_nested: bool) -> None:
        if not self.in_transaction:
            return  # After some errors, such as a full disk, SQLite has rolled back by itself.
        if is_nested:
            self.query("ROLLBACK TO part")
            self.query("RELEASE part")
        else:
            self.query("ROLLBACK")

    @contextmanager
    def _waiting_at_most(self, seconds: float) -> Iterator[None]:
        before = self._wait
        try:
            self._set_wait(seconds)
            yield
        finally:
            self._set_wait(before)

    def _set_wait(self, seconds: float) -> None:
        self._wait = seconds
        self.query(f"PRAGMA busy_timeout = {round(seconds * 1000)}")


def file_uri(path: Path) -> str:
    """Return the URI by which SQLite opens a file.

    SQLite refuses a host, so the server of a Windows network path goes into the URI's path.
    """
    text = path.absolute().as_posix()
    if not text.startswith("/"):
        text = f"/{text}"  # It begins with a Windows drive.
    return f"file://{quote(os.fsencode(text), safe='/:')}"


def _connect(path: Path | None) -> sqlite3.Connection:
    address = ":memory:" if path is None else f"{file_uri(path)}?mode=rw"
    connection = sqlite3.connect(
        address, uri=True, timeout=_USUAL_WAIT, isolation_level=None, check_same_thread=False
    )
    connection.row_factory = sqlite3.Row
    connection.create_function("derived_id", 1, derived_id, deterministic=True)
    connection.create_function("name_key", 1, name_key, deterministic=True)
    # SQLite calls a deterministic function only once in each statement, and can then use an index.
    connection.create_function("now", 0, lambda: time.time(), deterministic=True)
    return connection
