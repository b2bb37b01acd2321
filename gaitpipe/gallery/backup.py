"""Copy a gallery while others write to it, and see that a killed copy doesn't outlast an erasure."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from ..errors import GaitpipeError
from ..output.files import is_draft, is_ours
from .database import APPLICATION_ID, Database, file_uri
from .schema import SCHEMAS

_LEFT_OUT = ("kept", "shelves", "shelved", "drafts")
"""Kept walks are often strangers', and a backup may lie about for years."""


def copy_gallery(database: Database, draft: Path) -> None:
    """Copy what it holds at one moment into an empty file. Writers wait until that is done."""
    if not database.is_current:
        database.query("VACUUM INTO ?", file_uri(draft))
        return
    with database.explained():
        _create_tables(draft, database.version)
    database.query("ATTACH ? AS backup", file_uri(draft))
    try:
        # A draft that is left unfinished is of no use, so it needs no journal.
        database.query("PRAGMA backup.journal_mode = OFF")
        with database.snapshot():
            _copy_rows(database)
    finally:
        database.query("DETACH backup")


def is_backup(database: Database) -> bool:
    """One of an older format can be told only while it lies where it was written."""
    if database.is_current:
        return bool(database.state("backup"))
    return database.path is not None and is_ours(database.path)


def note_draft(database: Database, draft: Path) -> None:
    """Have the gallery know of a draft before anything is written to it."""
    if database.path is None or not database.is_current:
        return
    # A backup that is copied on stays as it is, but one that was restored is in use.
    if database.state("backup") and is_ours(database.path):
        return
    # One that lies below the gallery is still found if both are moved.
    path = draft.resolve()
    folder = database.path.resolve().parent
    stored = os.fsencode(path.relative_to(folder) if path.is_relative_to(folder) else path)
    # A gallery that is read-only, or whose disk is full, can still be backed up.
    with suppress(GaitpipeError), database.transaction():
        database.query("INSERT INTO drafts VALUES (?)", stored)


def forget_finished_drafts(database: Database) -> None:
    for stored, draft in _drafts(database):
        # A folder that is missing may be on a drive that is unplugged.
        if draft.parent.is_dir() and not draft.exists():
            with database.if_possible():
                database.query("DELETE FROM drafts WHERE path = ?", stored)


def delete_drafts(database: Database) -> None:
    """Delete what killed backups have left. A backup that is under way fails."""
    for _, draft in _drafts(database):
        # A gallery from elsewhere must not be able to have any other file deleted.
        if is_draft(draft):
            draft.unlink(missing_ok=True)
    forget_finished_drafts(database)


def _drafts(database: Database) -> list[tuple[bytes, Path]]:
    if database.path is None or not database.is_current:
        return []
    folder = database.path.resolve().parent
    rows = database.query("SELECT CAST(path AS BLOB) AS path FROM drafts")
    return [(row["path"], folder / os.fsdecode(row["path"])) for row in rows]


def _create_tables(draft: Path, version: int) -> None:
    with closing(sqlite3.connect(draft)) as copy:
        copy.execute("PRAGMA journal_mode = OFF")
        copy.execute("PRAGMA synchronous = OFF")
        for statement in SCHEMAS[version]:
            copy.execute(statement)
        copy.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        copy.execute(f"PRAGMA user_version = {version}")


def _copy_rows(database: Database) -> None:
    tables = database.query(
        "SELECT name FROM backup.sqlite_master WHERE type = 'table' ORDER BY rowid"
    )
    for table in (row["name"] for row in tables):
        if table not in (*_LEFT_OUT, "sqlite_sequence"):
            database.query(f"INSERT INTO backup.{table} SELECT * FROM main.{table}")
    database.query("DELETE FROM backup.sqlite_sequence")
    database.query("INSERT INTO backup.sqlite_sequence SELECT * FROM main.sqlite_sequence")
    # These have left the log, and only held a kept walk.
    database.query(
        "DELETE FROM backup.events WHERE expires <= max(logged, (SELECT clock FROM main.state))"
    )
    database.query("UPDATE backup.events SET kept_until = NULL WHERE kept_until IS NOT NULL")
    database.query("UPDATE backup.state SET backup = TRUE")
