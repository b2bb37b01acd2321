"""Remember which of a folder's videos have been read and which passes reported, across restarts."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..errors import GaitpipeError

_SCHEMA = """
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS videos (
    path BLOB PRIMARY KEY, opening TEXT, size INTEGER, modified INTEGER, seconds REAL, moving INTEGER
);
CREATE TABLE IF NOT EXISTS passes (
    path BLOB REFERENCES videos ON DELETE CASCADE ON UPDATE CASCADE, start_time REAL, end_time REAL
);
CREATE INDEX IF NOT EXISTS passes_by_path ON passes (path);
"""

Span = tuple[float, float]


class Version(NamedTuple):
    """Tells whether a file has changed."""

    size: int
    modified: int


class Read(NamedTuple):
    """What is known of a video whose passes have all been reported."""

    version: Version
    seconds: float
    moving: bool
    """Whether something moved as it ended, so that a pass may go on in the next."""


class Journal:
    """One folder's part of an SQLite file. It holds paths and times, but nothing about who walked."""

    def __init__(self, file: Path, folder: Path) -> None:
        self._file, self._folder, self._real_folder = file, folder, folder.resolve()
        with self._storing():
            os.close(os.open(file, os.O_CREAT | os.O_RDWR, 0o600))
            self._database = sqlite3.connect(file, timeout=60, isolation_level=None)
            self._database.executescript(_SCHEMA)
            rows = self._database.execute(
                "SELECT path, size, modified, seconds, moving FROM videos"
            ).fetchall()
        self.read: dict[Path, Read] = {}
        for key, size, modified, seconds, moving in rows:
            path = Path(os.fsdecode(key))
            if size is not None and path.is_relative_to(self._real_folder):
                known = Read(Version(size, modified), seconds, bool(moving))
                self.read[folder / path.relative_to(self._real_folder)] = known

    def close(self) -> None:
        self._database.close()

    def begin(self, path: Path, opening: str) -> None:
        """`opening` is a digest of the first picture, which tells a video that has grown from a new one."""
        self._run("DELETE FROM videos WHERE path = ? AND opening IS NOT ?", path, opening)
        self._run("INSERT OR IGNORE INTO videos (path, opening) VALUES (?, ?)", path, opening)

    def finish(self, path: Path, read: Read) -> None:
        self._run("INSERT OR IGNORE INTO videos (path) VALUES (?)", path)
        update = "UPDATE videos SET size = ?, modified = ?, seconds = ?, moving = ? WHERE path = ?"
        self._run(update, *read.version, read.seconds, read.moving, path)
        self.read[path] = read

    def passes(self, path: Path) -> list[Span]:
        return self._run("SELECT start_time, end_time FROM passes WHERE path = ? ORDER BY rowid", path)

    def add_pass(self, path: Path, span: Span) -> None:
        self._run("INSERT INTO passes SELECT path, ?, ? FROM videos WHERE path = ?", *span, path)

    def rename(self, old: Path, new: Path) -> None:
        self._run("UPDATE OR REPLACE videos SET path = ? WHERE path = ?", new, old)
        self.read[new] = self.read.pop(old)

    def forget(self, path: Path) -> None:
        self._run("DELETE FROM videos WHERE path = ?", path)
        del self.read[path]

    def _run(self, sql: str, *values: object) -> list[Span]:
        stored = [self._key(value) if isinstance(value, Path) else value for value in values]
        with self._storing():
            return self._database.execute(sql, stored).fetchall()

    def _key(self, path: Path) -> bytes:
        return os.fsencode(self._real_folder / path.relative_to(self._folder))

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise GaitpipeError(
                f"{self._file}, which notes the videos that have been read, can't be used ({error}). "
                "Check the free space and the permissions. If it is damaged, delete it to start afresh."
            ) from error
