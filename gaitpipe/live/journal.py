"""Remember which of a folder's videos have been read and which passes reported, across restarts."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from ..errors import GaitpipeError
from .listing import Version
from .trace import LONGEST_GAP, Trace

_REMEMBERED = 30 * 24 * 3600
"""Seconds for which a pass is remembered, and so is a video that has gone, since its disk may come back."""
_SCHEMA = """
PRAGMA secure_delete = ON;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS finished (
    size INTEGER, modified INTEGER, path BLOB, folder BLOB, seen REAL,
    PRIMARY KEY (size, modified, path, folder)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS finished_by_path ON finished (path);
CREATE TABLE IF NOT EXISTS traces (
    timeline BLOB, key TEXT, done INTEGER, noted REAL,
    direction TEXT, start_time REAL, end_time REAL, first_x REAL, first_y REAL, last_x REAL, last_y REAL
);
CREATE INDEX IF NOT EXISTS traces_by_time ON traces (timeline, end_time);
CREATE INDEX IF NOT EXISTS traces_by_key ON traces (key);
-- The first layout of this file had these two tables.
CREATE TABLE IF NOT EXISTS videos (path BLOB, size INTEGER, modified INTEGER);
INSERT OR IGNORE INTO finished SELECT size, modified, digest(path), '', strftime('%s') FROM videos;
DROP TABLE IF EXISTS passes;
DROP TABLE videos;
COMMIT;
"""


class Noted(NamedTuple):
    key: str
    done: bool
    """If not, a run was killed as it reported the pass."""
    trace: Trace


class Journal:
    """One folder's part of an SQLite file. It holds digests of paths, and nothing about who walked."""

    def __init__(self, file: Path, folder: Path) -> None:
        self._file, self._folder, self._real_folder = file, folder, Path(os.path.realpath(folder))
        self._id = _digest(os.fsencode(self._real_folder))
        self._lock = FileLock(file.with_name(f".{file.name}-{self._id.hex()[:8]}.lock"), mode=0o600)
        with self._storing():
            if not file.exists():
                file.touch(0o600)
            self._database = sqlite3.connect(file, timeout=60, isolation_level=None)
            self._database.create_function("digest", 1, _digest)
            try:
                self._database.executescript(_SCHEMA)
            except sqlite3.Error:
                self._database.close()
                raise

    def close(self) -> None:
        self._database.close()
        self._lock.release()

    def claim(self) -> bool:
        """Return whether this run has the folder to itself. Two would each report every pass."""
        with self._storing():
            try:
                self._lock.acquire(blocking=False)
            except Timeout:
                return False
        return True

    def has_read(self, path: Path, version: Version, present: Callable[[], Iterable[Path]]) -> bool:
        """A video that was only renamed counts as read. `present` gives all that are there now."""
        rows = self._run("SELECT path, folder FROM finished WHERE size = ? AND modified = ?", *version)
        if self._key(path) in (key for key, _ in rows):
            return True
        twins = {key for key, folder in rows if folder == self._id}
        if gone := twins and twins - set(map(self._key, present())):
            rename = "UPDATE finished SET path = ? WHERE size = ? AND modified = ? AND path = ?"
            self._run(rename, self._key(path), *version, gone.pop())
            return True
        return False

    def finish(self, path: Path, version: Version) -> None:
        """Note that every pass in a video has been reported."""
        insert = "INSERT OR REPLACE INTO finished VALUES (?, ?, ?, ?, ?)"
        self._run(insert, *version, self._key(path), self._id, time.time())

    def forget_old(self, present: Iterable[Path]) -> None:
        now = time.time()
        with self._storing(), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            update = "UPDATE OR REPLACE finished SET seen = ?, folder = ? WHERE path = ?"
            self._database.executemany(update, ((now, self._id, self._key(path)) for path in present))
            self._run("DELETE FROM finished WHERE folder = ? AND seen < ?", self._id, now - _REMEMBERED)
            self._run("DELETE FROM traces WHERE noted < ?", now - _REMEMBERED)

    def passes(self, timeline: str, start: float, end: float) -> list[Noted]:
        """Return the passes of a timeline that lie near these times."""
        select = "SELECT * FROM traces WHERE timeline = ? AND end_time > ? AND start_time < ?"
        rows = self._run(select, self._timeline(timeline), start - LONGEST_GAP, end + LONGEST_GAP)
        return [Noted(key, bool(done), Trace(*trace)) for _, key, done, _, *trace in rows]

    def note(self, timeline: str, noted: Noted) -> None:
        values = self._timeline(timeline), noted.key, noted.done, time.time(), *noted.trace
        self._run("INSERT INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *values)

    def note_done(self, key: str) -> None:
        self._run("UPDATE traces SET done = 1 WHERE key = ?", key)

    def new_key(self, timeline: str, trace: Trace) -> str:
        """It follows from the pass, so that the gallery knows one that is read again without this file."""
        return _digest(self._timeline(timeline) + repr(trace).encode()).hex()

    def _run(self, sql: str, *values: object) -> list[Any]:
        with self._storing():
            return self._database.execute(sql, values).fetchall()

    def _key(self, path: Path) -> bytes:
        return _digest(os.fsencode(self._real_folder / path.relative_to(self._folder)))

    def _timeline(self, name: str) -> bytes:
        return _digest(self._id + os.fsencode(name))

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise GaitpipeError(
                f"{self._file}, which notes the videos that have been read, can't be used ({error}). "
                "Check the free space and the permissions. If it is damaged, delete it to start afresh.",
                "bad_journal",
            ) from error


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()
