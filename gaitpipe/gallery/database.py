"""The gallery's SQLite file: its schema, opening it safely, and transactions."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from ..errors import GaitpipeError
from ..output.files import make_folder
from .schema import FORMAT_VERSION, SCHEMAS, migration

APPLICATION_ID = int.from_bytes(b"GAIT")
PATIENCE = 60
"""Seconds to wait for another process to finish with the file."""

_SETTINGS = (
    "trusted_schema = OFF",
    "foreign_keys = ON",
    "secure_delete = ON",
    # VACUUM would otherwise copy the whole gallery into the system's temporary folder, off its own disk.
    "temp_store = MEMORY",
    # With the default rollback journal, a commit is its deletion. EXTRA makes that survive a power cut.
    "synchronous = EXTRA",
)
_REMEDIES = {
    sqlite3.SQLITE_BUSY: "is in use by another program. Try again when that has finished.",
    sqlite3.SQLITE_FULL: "can't be changed because the disk is full. Free some space and try again.",
    sqlite3.SQLITE_IOERR: "can't be read or written. Check the disk and its free space, and try again.",
    sqlite3.SQLITE_READONLY: "is read-only. Make it and its folder writable, or work on a copy.",
    sqlite3.SQLITE_CANTOPEN: "can't be opened. Check the permissions of the file and its folder.",
    sqlite3.SQLITE_NOTADB: "is not a gaitpipe gallery. Check the path, or choose another name.",
}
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

    def stream(self, sql: str, *parameters: object) -> Iterator[Any]:
        """Yield rows one at a time. Other processes can't write until the last has been taken."""
        with self._explained(), closing(self._connection.execute(sql, parameters)) as rows:
            yield from rows

    @contextmanager
    def transaction(self, *, patience: float | None = None) -> Iterator[None]:
        """Make changes all together or not at all, as the only writer."""
        try:
            if patience is not None:
                self._wait_at_most(patience)
            self.query("BEGIN IMMEDIATE")
            yield
            self.query("COMMIT")
        finally:
            with self._explained():
                self._connection.rollback()
            if patience is not None:
                self._wait_at_most(PATIENCE)

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read several times with no other process's change in between."""
        self.query("SAVEPOINT reading")
        try:
            yield
        finally:
            if self._connection.in_transaction:
                self.query("RELEASE reading")

    @property
    def version(self) -> int:
        """The file's format, which another process may raise at any time."""
        return int(self.query("PRAGMA user_version")[0][0])

    def upgrade(self) -> None:
        """Within a transaction, bring an older file to the current format."""
        if (version := self.version) < FORMAT_VERSION:
            for statement in migration(version):
                self.query(statement)

    def damaged(self, detail: object) -> GaitpipeError:
        return GaitpipeError(f"{self.label} {_DAMAGED.format(detail)}")

    def _wait_at_most(self, seconds: float) -> None:
        self.query(f"PRAGMA busy_timeout = {round(seconds * 1000)}")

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
        # Another tool may have switched on the write-ahead log, in which erased data would linger.
        if self.query("PRAGMA journal_mode") == [("wal",)]:
            self.query("PRAGMA journal_mode = DELETE")

    def _create_schema(self) -> None:
        with self.transaction():
            if self._schema():
                return  # Another process got there first.
            for statement in SCHEMAS[FORMAT_VERSION]:
                self.query(statement)
            self.query("INSERT INTO state VALUES (0)")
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
            remedy = _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            raise (GaitpipeError(f"{self.label} {remedy}") if remedy else self.damaged(error)) from error
        except OSError as error:
            raise GaitpipeError(
                f"{self.label} can't be opened ({error.strerror}). Check the path and its permissions."
            ) from error
