"""Open or create a gallery's file, and refuse any other file without touching it."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from ..output.files import make_folder
from . import older
from .database import Database, file_uri
from .failures import NOT_A_GALLERY, explained, gallery_error
from .schema import APPLICATION_ID, FORMAT_VERSION, RANDOM_TOKEN, SCHEMA

_OWNER_ONLY = 0o600


def open_database(path: Path | None, *, create: bool) -> Database:
    """Connect to a sound gallery of any format. With no path, it is a new one in memory."""
    if path is not None:
        with explained(str(path)):
            _prepare_file(path, create=create)
    database = Database(path, older.as_current)
    try:
        _prepare_tables(database, create=create)
    except BaseException:
        database.close()
        raise
    return database


def _prepare_file(path: Path, *, create: bool) -> None:
    if create:
        make_folder(path.parent)
        with suppress(FileExistsError):
            path.touch(_OWNER_ONLY, exist_ok=False)
    if not path.exists():
        problem = "does not exist. Check the path, or enrol someone to create it."
        raise gallery_error(str(path), problem, "no_gallery")
    if not path.is_file():
        raise gallery_error(str(path), "is not a file. Name a gallery file, such as people.db.")
    if path.stat().st_size > 0:
        _check_header(path)
    elif create:
        path.chmod(_OWNER_ONLY)


def _check_header(path: Path) -> None:
    """Raise unless the file is a gallery, of a format that this release knows."""
    # An ordinary connection would replay a foreign file's journal into it. An immutable one can't.
    with closing(sqlite3.connect(f"{file_uri(path)}?immutable=1", uri=True)) as connection:
        # Without this, a file caught in the middle of a commit is taken to be corrupt.
        connection.execute("PRAGMA writable_schema = ON")
        (application_id,) = connection.execute("PRAGMA application_id").fetchone()
        if application_id != APPLICATION_ID:
            raise gallery_error(str(path), NOT_A_GALLERY)
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            problem = f"was written by a newer gaitpipe (format {version}). Upgrade gaitpipe."
            raise gallery_error(str(path), problem)


def _prepare_tables(database: Database, *, create: bool) -> None:
    if not _stored_schema(database):
        if not create:
            raise database.error("is empty. Enrol someone first.", "no_gallery")
        _create_tables(database)
    _check_schema(database)
    database.state("revision")  # This raises if the gallery has none.
    # Another tool may have switched on the write-ahead log, in which erased data would linger.
    if database.value("PRAGMA journal_mode") == "wal":
        database.query("PRAGMA journal_mode = DELETE")


def _create_tables(database: Database) -> None:
    with database.transaction():
        if _stored_schema(database):
            return  # Another process got there first.
        for statement in SCHEMA:
            database.query(statement)
        database.query(
            "INSERT INTO state (identity, revision, log_revision, clock, backup, unscrubbed) "
            f"VALUES ({RANDOM_TOKEN}, {RANDOM_TOKEN}, {RANDOM_TOKEN}, now(), FALSE, 0)"
        )
        database.query(f"PRAGMA application_id = {APPLICATION_ID}")
        database.query(f"PRAGMA user_version = {FORMAT_VERSION}")


def _check_schema(database: Database) -> None:
    """Refuse an altered schema, since a trigger or a view could change or keep what is erased."""
    with database.snapshot():
        expected = SCHEMA if database.is_current else older.SCHEMAS.get(database.version, [])
        if _stored_schema(database) != set(expected):
            raise database.damaged("its tables are not a gallery's")


def _stored_schema(database: Database) -> set[str]:
    select = "SELECT sql FROM sqlite_master WHERE type = 'trigger' OR name NOT GLOB 'sqlite_*'"
    return {row["sql"] for row in database.query(select)}
