"""Remember in the gallery which of a folder's videos have been read, and which passes logged.

A video is known by its content and its place under the folder, so the folder may be moved. Paths are
stored only as hashes, and nothing here says who walked.
"""

import os
import secrets
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from sqlite3 import Row
from typing import NamedTuple, TypeVar

from filelock import BaseFileLock, FileLock, Timeout

from ...errors import GaitpipeError
from ...gallery import Database, Gallery, derived_id
from ...inputs import content_digest
from ...stages.decode import UnreadableError
from ..read_mark import ReadMark
from ..trajectory import LONGEST_GAP, Trace
from .listing import Version

REMEMBERED = 30 * 24 * 3600
"""Seconds for which a video that has gone is remembered, since its disk may come back."""
_SAME_FRAMES = 0.02
"""Two readings of the same frames give traces that differ by less, in seconds and in shares."""
_EARLIEST_DATE = 1e8
"""A smaller time counts from a video's start."""
_UNNAMED = derived_id("")
"""The source of a folder that the user has not named. It may be given a name later."""
_TRACE_COLUMNS = ("direction", "start_time", "end_time", "first_x", "first_y", "last_x", "last_y")

_Answer = TypeVar("_Answer")


class RewoundError(Exception):
    """The gallery was replaced, as by a backup. The folder must be gone through again."""


class Sight(NamedTuple):
    """A pass as one video shows it, on one timeline."""

    video: Path
    timeline: str
    trace: Trace


class Journal:
    """One folder's part of the journal. It opens the gallery for each use, as that may be replaced.

    Args:
        name: What the user calls the folder, or nothing. Two folders with different names are two
            cameras, however alike their videos.
        wait: Is called, and should pause, while the gallery can't be used.
    """

    def __init__(
        self, gallery: Path, folder: Path, name: str, wait: Callable[[GaitpipeError], None]
    ) -> None:
        self._gallery = gallery
        self._root = folder
        self._wait = wait
        self._folder = derived_id(os.path.realpath(folder))
        self._source = derived_id(name)
        self._is_named = bool(name)
        self._token: str | None = None

    @contextmanager
    def turn(self, timeout: float) -> Iterator[None]:
        """Have the folder to this run alone, or raise `Timeout`. Two would each report every pass."""
        self._token = None
        lock = self._locked(timeout)
        try:
            self.write(lambda _: None)
            yield
        finally:
            lock.release()

    def _locked(self, timeout: float) -> BaseFileLock:
        while True:
            self.read(lambda _: None)  # The lock would make the folder of a gallery that is away.
            gallery = Path(os.path.realpath(self._gallery))
            lock = FileLock(gallery.with_name(f".{gallery.name}-{self._folder:x}.lock"), mode=0o600)
            try:
                lock.acquire(timeout=timeout)
            except Timeout:
                raise
            except OSError as error:
                problem = f"{gallery.parent} can't be written to ({error.strerror})."
                remedy = "Check its permissions and free space."
                self._wait(GaitpipeError(f"{problem} {remedy}", "unwritable"))
            else:
                return lock

    def check(self) -> None:
        """Raise `RewoundError` if the gallery has lost what was noted in it. It doesn't wait."""
        with (
            suppress(GaitpipeError),
            Gallery.open(self._gallery) as gallery,
            gallery.reading_journal() as database,
        ):
            self._check_token(database)

    def unread(
        self, videos: dict[Path, Version], present: Callable[[], Iterable[Path]]
    ) -> set[Path]:
        """Return those that have not been read. `present` gives all the videos that are there now."""
        places = cache(lambda: set(map(self._place, present())))
        changed = self.read(lambda database: self._not_as_noted(database, videos))
        moved: dict[int, Path] = {}
        former_folders = set()
        for path, rows in changed.items():
            unclaimed = (row for row in rows if row["rowid"] not in moved)
            if row := self._earlier_self(path, videos[path], unclaimed, places):
                moved[row["rowid"]] = path
                former_folders.add(row["folder"])

        def note_moves(database: Database) -> None:
            for rowid, path in moved.items():
                note = self._recording(path, videos[path])
                settings = ", ".join(f"{column} = ?" for column in note)
                update = f"UPDATE OR REPLACE recordings SET {settings} WHERE rowid = ?"
                database.query(update, *note.values(), rowid)
            for folder in former_folders - {self._folder}:
                database.query(
                    "UPDATE traces SET folder = ? WHERE folder = ?", self._folder, folder
                )

        if moved:
            self.write(note_moves)
        return changed.keys() - moved.values()

    def finish(self, path: Path, version: Version) -> None:
        """Note that every pass in a video has been logged."""
        note = self._recording(path, version) | {"content": _content(path, version)}

        def replace(database: Database) -> None:
            earlier = "DELETE FROM recordings WHERE folder = ? AND place = ?"
            database.query(earlier, self._folder, self._place(path))
            database.insert("recordings", **note)

        self.write(replace)

    def forget_old(self, present: Iterable[Path]) -> None:
        """Forget the videos that have long been gone, and the passes that can't be read again."""
        places = set(map(self._place, present))

        def forget(database: Database) -> None:
            self._note_missing(database, places)
            long_ago = time.time() - REMEMBERED
            self._forget_passes(database, places, long_ago)
            database.query(
                "DELETE FROM recordings WHERE folder = ? AND missed < ?", self._folder, long_ago
            )

        self.write(forget)

    def passes(self, timeline: str, start: float, end: float) -> list[tuple[str, Trace]]:
        """Return the passes of a timeline near these times, each after its key."""
        rows = self._traces(derived_id(timeline), start, end)
        return [(row["key"], _trace(row)) for row in rows]

    def mark_for(
        self, sights: Sequence[Sight], elsewhere: Sequence[Sight], taken: Collection[str]
    ) -> ReadMark:
        """A pass that was noted before keeps its key, unless that is `taken`.

        `elsewhere` is how other files would have shown it. That is looked up, but not noted.
        """
        matches = [
            (mismatch, key)
            for sight in [*sights, *elsewhere]
            for mismatch, key in self._mismatches(sight)
            if mismatch <= 1 and key not in taken
        ]
        # A new key follows from the pass, so that it is the same if the pass is read again unlogged.
        new_key = f"{derived_id([self._folder, sights[0].timeline, sights[0].trace]):x}"
        key = min(matches)[1] if matches else new_key
        return ReadMark(key, list(map(self._trace_row, sights)))

    def is_told(self, mark: ReadMark) -> bool:
        select = "SELECT 1 FROM passes WHERE key = ? AND told"
        return bool(self.read(lambda database: database.query(select, mark.key)))

    def note_told(self, mark: ReadMark, *, was_logged: bool) -> None:
        """Note that a pass needs no more attention. If it `was_logged`, its mark must be there."""

        def note(database: Database) -> None:
            if mark.write(database) and was_logged:
                raise RewoundError
            database.query("UPDATE passes SET told = TRUE WHERE key = ?", mark.key)

        self.write(note)

    def _not_as_noted(
        self, database: Database, videos: dict[Path, Version]
    ) -> dict[Path, list[Row]]:
        """For each video that is new or seems changed, the notes that may yet be of it."""
        exact = (
            "SELECT 1 FROM recordings WHERE folder = ? AND place = ? AND size = ? AND modified = ?"
        )
        alike = (
            "SELECT rowid, * FROM recordings WHERE size = ? AND (modified = ? OR file_name = ?) "
            "AND (folder = ? OR source IN (?, ?) OR source IS NULL)"
        )
        owners = self._folder, self._source, _UNNAMED
        return {
            path: database.query(alike, *version, derived_id(path.name), *owners)
            for path, version in videos.items()
            if not database.query(exact, self._folder, self._place(path), *version)
        }

    def _earlier_self(
        self, path: Path, version: Version, rows: Iterable[Row], places: Callable[[], set[int]]
    ) -> Row | None:
        """Return the note of a video that has since been copied, moved or renamed."""
        content = cache(lambda: _content(path, version))
        for row in rows:
            is_another_video = row["place"] != self._place(path) and row["place"] in places()
            if is_another_video:
                continue
            # An older journal noted no content, so there the name and the size must do.
            is_inherited = row["content"] is None and row["folder"] != self._folder
            if row["modified"] == version.modified or is_inherited or row["content"] == content():
                return row
        return None

    def _mismatches(self, sight: Sight) -> Iterator[tuple[float, str]]:
        own = sight.trace
        for key, trace in self.passes(sight.timeline, own.start, own.end):
            yield trace.mismatch(own), key
        for row in self._traces(None, own.start, own.end):
            if _may_be_inherited(sight, _trace(row), row["noted"]):
                yield _trace(row).mismatch(own), row["key"]

    def _traces(self, timeline: int | None, start: float, end: float) -> list[Row]:
        select = (
            "SELECT * FROM traces JOIN passes USING (key) "
            "WHERE timeline IS ? AND end_time > ? AND start_time < ? "
            "AND (folder = ? OR source IN (?, ?) OR source IS NULL)"
        )
        span = start - LONGEST_GAP, end + LONGEST_GAP
        # One video in two unnamed folders has been moved, but one time in both may be two cameras'.
        named = self._source if self._is_named else None
        owners = self._folder, named, _UNNAMED if start < _EARLIEST_DATE else None
        return self.read(lambda database: database.query(select, timeline, *span, *owners))

    def _note_missing(self, database: Database, places: set[int]) -> None:
        select = "SELECT rowid, place, missed FROM recordings WHERE folder = ?"
        for row in database.query(select, self._folder):
            is_missing = row["place"] not in places
            if is_missing != (row["missed"] is not None):
                update = "UPDATE recordings SET missed = iif(?, now(), NULL) WHERE rowid = ?"
                database.query(update, is_missing, row["rowid"])

    def _forget_passes(self, database: Database, places: set[int], long_ago: float) -> None:
        """The last videos stay unfinished, as a pass may run on from them. They are read at each start."""
        finished = database.query("SELECT place FROM recordings WHERE folder = ?", self._folder)
        unfinished = places - {row["place"] for row in finished}
        select = (
            "SELECT key, place FROM passes JOIN traces USING (key) WHERE noted < ? AND folder = ?"
        )
        old = database.query(select, long_ago, self._folder)
        needed = {row["key"] for row in old if row["place"] in unfinished}
        for key in {row["key"] for row in old} - needed:
            database.query("DELETE FROM passes WHERE key = ?", key)
        # Another folder may never be watched again. An older journal's traces have no folder.
        database.query(
            "DELETE FROM passes WHERE noted < ? AND key NOT IN ("
            "SELECT key FROM traces LEFT JOIN recordings USING (folder, place) "
            "WHERE folder IS NOT NULL AND (folder = ? OR size IS NULL))",
            long_ago,
            self._folder,
        )

    def _recording(self, path: Path, version: Version) -> dict[str, object]:
        return {
            "folder": self._folder,
            "source": self._source,
            "place": self._place(path),
            "size": version.size,
            "modified": version.modified,
            "file_name": derived_id(path.name),
        }

    def _trace_row(self, sight: Sight) -> dict[str, object]:
        where = {
            "folder": self._folder,
            "source": self._source,
            "place": self._place(sight.video),
            "timeline": derived_id(sight.timeline),
        }
        return where | dict(zip(_TRACE_COLUMNS, sight.trace, strict=True))

    def _place(self, path: Path) -> int:
        return derived_id(path.relative_to(self._root).as_posix())

    def read(self, work: Callable[[Database], _Answer]) -> _Answer:
        while True:
            try:
                with Gallery.open(self._gallery) as gallery, gallery.reading_journal() as database:
                    self._check_token(database)
                    return work(database)
            except GaitpipeError as error:
                self._wait(error)

    def write(self, work: Callable[[Database], object]) -> None:
        """Each change leaves a new token, by which an earlier state of the gallery is told."""
        token = secrets.token_hex(8)
        while self._token != token:
            try:
                with Gallery.open(self._gallery) as gallery, gallery.writing_journal() as database:
                    self._check_token(database)
                    work(database)
                    database.query("REPLACE INTO folders VALUES (?, ?)", self._folder, token)
                self._token = token
            except GaitpipeError as error:
                self._wait(error)

    def _check_token(self, database: Database) -> None:
        select = "SELECT 1 FROM folders WHERE id = ? AND token = ?"
        if self._token and not (
            database.is_current and database.query(select, self._folder, self._token)
        ):
            raise RewoundError


def _trace(row: Row) -> Trace:
    return Trace(*(row[column] for column in _TRACE_COLUMNS))


def _may_be_inherited(sight: Sight, older: Trace, noted: float) -> bool:
    """An older journal's timelines can't be told apart, and any video's pass may begin at 3 s."""
    if older.start > _EARLIEST_DATE:
        return True
    gaps = [abs(one - two) for one, two in zip(older[1:], sight.trace[1:], strict=True)]
    version = Version.of(sight.video)
    return max(gaps) < _SAME_FRAMES and version is not None and version.modified / 1e9 < noted


def _content(path: Path, version: Version) -> int:
    """A video that has gone or changed meanwhile gets a number that no other has."""
    with suppress(UnreadableError):
        digest = content_digest(path)
        if Version.of(path) == version:
            return derived_id(digest)
    return secrets.randbits(52)
