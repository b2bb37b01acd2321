"""Take over `GALLERY.watched`, the SQLite file in which format 3 noted what it had read."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..database import Database, file_uri

_TRACE_COLUMNS = "key, direction, start_time, end_time, first_x, first_y, last_x, last_y"


class _Journal(NamedTuple):
    recordings: list[sqlite3.Row]
    """The `size` and `modified` of each video that was read."""
    traces: list[sqlite3.Row]
    """When and where each logged walk was."""


def has_journal(database: Database) -> bool:
    return database.path is not None and _journal_of(database.path).exists()


def take_over_journal(database: Database) -> None:
    """Copy the journal into the gallery, if there is one, and delete it with its locks."""
    if database.path is None or not has_journal(database):
        return
    file = _journal_of(database.path)
    with database.transaction():
        journal = _read(file)
        for recording in journal.recordings:
            _note_recording(database, recording)
        for trace in journal.traces:
            _note_trace(database, trace)
    for neighbour in file.parent.iterdir():
        if neighbour.name.startswith(f".{file.name}-") and neighbour.suffix == ".lock":
            neighbour.unlink(missing_ok=True)
    file.unlink(missing_ok=True)


def _note_recording(database: Database, recording: sqlite3.Row) -> None:
    size = recording["size"]
    modified = recording["modified"]
    select = "SELECT 1 FROM recordings WHERE size = ? AND modified = ?"
    if not database.query(select, size, modified):
        database.insert("recordings", size=size, modified=modified)


def _note_trace(database: Database, trace: sqlite3.Row) -> None:
    database.query("INSERT OR IGNORE INTO passes VALUES (?, TRUE, now())", trace["key"])
    database.insert("traces", **dict(trace))


def _read(file: Path) -> _Journal:
    if not file.exists():
        return _Journal([], [])  # Another process has just taken it.
    file.open("rb").close()  # One that can't be read must raise here, and not pass for damaged.
    with closing(sqlite3.connect(f"{file_uri(file)}?mode=rw", uri=True)) as connection:
        connection.row_factory = sqlite3.Row
        finished = _rows(connection, "SELECT size, modified FROM finished")
        videos = _rows(connection, "SELECT size, modified FROM videos WHERE size IS NOT NULL")
        traces = _rows(connection, f"SELECT {_TRACE_COLUMNS} FROM traces WHERE done")
    return _Journal(finished + videos, traces)


def _rows(connection: sqlite3.Connection, select: str) -> list[Any]:
    """Return a table's rows, or none if it is missing or damaged.

    Each release had only some of the tables, and the cure for damage was to delete the journal.
    """
    with suppress(sqlite3.DatabaseError):
        return connection.execute(select).fetchall()
    return []


def _journal_of(gallery: Path) -> Path:
    return gallery.with_name(f"{gallery.name}.watched")
