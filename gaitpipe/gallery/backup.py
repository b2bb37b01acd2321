"""Copy a gallery while others write to it.

A backup is written to a hidden draft and then renamed. A kill leaves the draft behind, so the
gallery notes where each one is, and an erasure deletes them.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import GaitpipeError
from ..output.destinations import check_output_file
from ..output.files import is_draft, is_ours, writing
from . import older
from .database import Database, file_uri
from .failures import explained
from .schema import APPLICATION_ID, FORMAT_VERSION, SCHEMA

_LEFT_OUT = ("kept", "shelves", "shelved", "drafts")
"""Kept walks are often strangers', and a backup may lie about for years."""


class _Draft(NamedTuple):
    stored_path: bytes
    """As the table `drafts` has it, which may be relative to the gallery's folder."""
    path: Path


@contextmanager
def drafting_backup(database: Database, target: Path) -> Iterator[Path]:
    """Copy the gallery to a draft, and give that to be checked before it becomes `target`."""
    check_output_file(target)
    with writing(target) as draft:
        _note_draft(database, draft)
        if database.is_current:
            _copy(database, draft)
        else:
            older.copy_whole(database, draft)
        yield draft
    _forget_finished_drafts(database)


def is_backup(database: Database) -> bool:
    """Whether this is a backup that has not been changed since it was made."""
    if database.is_current:
        return bool(database.state("backup"))
    return older.is_backup(database)


def delete_drafts(database: Database) -> None:
    """Delete what killed backups have left. A backup that is under way fails."""
    for draft in _drafts(database):
        # A gallery from elsewhere must not be able to have any other file deleted.
        if is_draft(draft.path):
            draft.path.unlink(missing_ok=True)
    _forget_finished_drafts(database)


def _note_draft(database: Database, draft: Path) -> None:
    """Note in the gallery where a draft is, before anything is written to it."""
    if database.path is None or not database.is_current:
        return
    # Backing up a backup must not change it. One that was restored lies elsewhere, and is in use.
    if database.state("backup") and is_ours(database.path):
        return
    path = draft.resolve()
    folder = database.path.resolve().parent
    if path.is_relative_to(folder):
        path = path.relative_to(folder)  # It is then still found if both are moved.
    # A gallery that is read-only, or whose disk is full, can still be backed up.
    with suppress(GaitpipeError), database.transaction():
        database.query("INSERT INTO drafts VALUES (?)", os.fsencode(path))


def _forget_finished_drafts(database: Database) -> None:
    for draft in _drafts(database):
        # A folder that is missing may be on a drive that is unplugged.
        if draft.path.parent.is_dir() and not draft.path.exists():
            with database.if_possible():
                database.query("DELETE FROM drafts WHERE path = ?", draft.stored_path)


def _drafts(database: Database) -> list[_Draft]:
    if database.path is None or not database.is_current:
        return []
    folder = database.path.resolve().parent
    rows = database.query("SELECT CAST(path AS BLOB) AS path FROM drafts")
    return [_Draft(row["path"], folder / os.fsdecode(row["path"])) for row in rows]


def _copy(database: Database, draft: Path) -> None:
    """Copy what the gallery holds at one moment into an empty file. Writers wait meanwhile."""
    with explained(database.label):
        _create_tables(draft)
    database.query("ATTACH ? AS backup", file_uri(draft))
    try:
        # A draft that is left unfinished is of no use, so it needs no journal.
        database.query("PRAGMA backup.journal_mode = OFF")
        with database.snapshot():
            _copy_rows(database)
    finally:
        database.query("DETACH backup")


def _create_tables(draft: Path) -> None:
    with closing(sqlite3.connect(draft)) as copy:
        copy.execute("PRAGMA journal_mode = OFF")
        copy.execute("PRAGMA synchronous = OFF")
        for statement in SCHEMA:
            copy.execute(statement)
        copy.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        copy.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _copy_rows(database: Database) -> None:
    select = "SELECT name FROM backup.sqlite_master WHERE type = 'table' ORDER BY rowid"
    for row in database.query(select):
        table = row["name"]
        if table not in _LEFT_OUT and table != "sqlite_sequence":
            database.query(f"INSERT INTO backup.{table} SELECT * FROM main.{table}")
    # The counters are copied too, so that no id of a deleted row is used again.
    database.query("DELETE FROM backup.sqlite_sequence")
    database.query("INSERT INTO backup.sqlite_sequence SELECT * FROM main.sqlite_sequence")
    # These events have left the log, and stayed only for the sake of their kept walks.
    database.query(
        "DELETE FROM backup.events WHERE expires <= max(logged, (SELECT clock FROM main.state))"
    )
    database.query("UPDATE backup.events SET kept_until = NULL WHERE kept_until IS NOT NULL")
    database.query("UPDATE backup.state SET backup = TRUE")
