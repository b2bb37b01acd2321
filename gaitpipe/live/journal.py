"""Remember which of a folder's videos have been read and which passes reported, across restarts."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..errors import GaitpipeError
from .listing import Version
from .trace import LONGEST_GAP, Trace

_REMEMBERED = 30 * 24 * 3600
"""Seconds for which a pass is remembered, and so is a video that has gone, since its disk may come back."""


@contextmanager
def open_journal(file: Path, folder: Path) -> Iterator["Journal"]:
    try:
        if not file.exists():
            file.touch(0o600)
        with closing(sqlite3.connect(file, timeout=60, isolation_level=None)) as database:
            database.create_function("digest", 1, _digest)
            database.executescript(Path(__file__).with_name("journal.sql").read_text(encoding="utf-8"))
            yield Journal(database, file, folder)
    except (OSError, sqlite3.Error) as error:
        raise GaitpipeError(
            f"{file}, which notes the videos that have been read, can't be used ({error}). "
            "Check the free space and the permissions. If it is damaged, delete it to start afresh.",
            "bad_journal",
        ) from error


class Journal:
    """One folder's part of an SQLite file. It holds digests of paths, and nothing about who walked."""

    def __init__(self, database: sqlite3.Connection, file: Path, folder: Path) -> None:
        self._database, self._folder, self._real_folder = database, folder, Path(os.path.realpath(folder))
        self._id = _digest(os.fsencode(self._real_folder))
        self.lock = FileLock(file.with_name(f".{file.name}-{self._id.hex()[:8]}.lock"), mode=0o600)
        """Gives a run the folder to itself. Two would each report every pass."""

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
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            update = "UPDATE OR REPLACE finished SET seen = ?, folder = ? WHERE path = ?"
            self._database.executemany(update, ((now, self._id, self._key(path)) for path in present))
            self._run("DELETE FROM finished WHERE folder = ? AND seen < ?", self._id, now - _REMEMBERED)
            self._run("DELETE FROM traces WHERE noted < ?", now - _REMEMBERED)

    def passes(self, timeline: str, start: float, end: float) -> list[tuple[str, bool, Trace]]:
        """Return the passes of a timeline near these times, each after its key and whether it is done."""
        select = "SELECT * FROM traces WHERE timeline = ? AND end_time > ? AND start_time < ?"
        rows = self._run(select, self._timeline(timeline), start - LONGEST_GAP, end + LONGEST_GAP)
        return [(key, bool(done), Trace(*trace)) for _, key, done, _, *trace in rows]

    def note(self, traces: Sequence[tuple[str, Trace]], taken: Collection[str]) -> tuple[str, bool]:
        """Note one pass on each of its timelines, and return its key and whether it has been reported.

        A pass that was noted before keeps its key, unless that is `taken`.
        """
        matches = [
            (mismatch, key, done)
            for timeline, trace in traces
            for key, done, earlier in self.passes(timeline, trace.start, trace.end)
            if key not in taken and (mismatch := earlier.mismatch(trace)) <= 1
        ]
        # A new key follows from the pass, so that the gallery knows one that is read again without this file.
        new_key = _digest(self._timeline(traces[0][0]) + repr(traces[0][1]).encode()).hex()
        _, key, done = min(matches, default=(0, new_key, False))
        for timeline, trace in traces:
            values = self._timeline(timeline), key, done, time.time(), *trace
            self._run("INSERT INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *values)
        return key, done

    def note_done(self, key: str) -> None:
        self._run("UPDATE traces SET done = 1 WHERE key = ?", key)

    def _run(self, sql: str, *values: object) -> list[Any]:
        return self._database.execute(sql, values).fetchall()

    def _key(self, path: Path) -> bytes:
        return _digest(os.fsencode(self._real_folder / path.relative_to(self._folder)))

    def _timeline(self, name: str) -> bytes:
        return _digest(self._id + os.fsencode(name))


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()
