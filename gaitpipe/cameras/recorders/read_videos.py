"""Remember which of a folder's videos have been read, in the gallery's `recordings` table.

A video is known by its place in the folder, its size and its last change. Failing that, it is known
by its content, so that one which is moved, renamed or copied is not read again.
"""

import secrets
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from sqlite3 import Row

from ...gallery import Database, derived_id
from ...inputs import content_digest
from ...stages.decode import UnreadableError
from .journal import UNNAMED_SOURCE, Journal
from .listing import Version

_SELECT_EXACT = """
    SELECT 1 FROM recordings WHERE folder = ? AND place = ? AND size = ? AND modified = ?
"""
_SELECT_SIMILAR = """
    SELECT rowid, * FROM recordings
    WHERE size = ? AND (modified = ? OR file_name = ?)
    AND (folder = ? OR source IN (?, ?) OR source IS NULL)
"""
_ID_BITS = 52
"""As many as `derived_id` gives."""


class ReadVideos:
    """The videos of one folder that are done with."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def add(self, path: Path, version: Version) -> None:
        """Note that every walk in a video has been logged."""
        row = self._row(path, version)
        row["content"] = _content_id(path, version)

        def replace(database: Database) -> None:
            delete = "DELETE FROM recordings WHERE folder = ? AND place = ?"
            database.query(delete, row["folder"], row["place"])
            database.insert("recordings", **row)

        self._journal.write(replace)

    def unread(
        self, videos: Mapping[Path, Version], list_present: Callable[[], Iterable[Path]]
    ) -> set[Path]:
        """Return those of the videos that have not been read, and note which have only moved.

        Args:
            list_present: Gives all the videos that are there now. It is called only if needed.
        """

        @cache
        def present_places() -> set[int]:
            return {self._journal.place_of(path) for path in list_present()}

        similar_rows = self._journal.read(lambda database: self._unknown(database, videos))
        moved: dict[int, Path] = {}  # By the id of the row.
        former_folders = set()
        for path, rows in similar_rows.items():
            unclaimed = [row for row in rows if row["rowid"] not in moved]
            row = self._row_before_move(path, videos[path], unclaimed, present_places)
            if row:
                moved[row["rowid"]] = path
                former_folders.add(row["folder"])

        if moved:
            new_rows = {rowid: self._row(path, videos[path]) for rowid, path in moved.items()}
            self._note_moves(new_rows, former_folders)
        return similar_rows.keys() - moved.values()

    def _unknown(self, database: Database, videos: Mapping[Path, Version]) -> dict[Path, list[Row]]:
        """Return the videos that have no exact row, each with the rows that may yet be its own."""
        journal = self._journal
        owners = (journal.folder_id, journal.source_id, UNNAMED_SOURCE)
        unknown = {}
        for path, (size, modified) in videos.items():
            place = journal.place_of(path)
            if not database.query(_SELECT_EXACT, journal.folder_id, place, size, modified):
                file_name = derived_id(path.name)
                unknown[path] = database.query(_SELECT_SIMILAR, size, modified, file_name, *owners)
        return unknown

    def _row_before_move(
        self,
        path: Path,
        version: Version,
        rows: Iterable[Row],
        present_places: Callable[[], set[int]],
    ) -> Row | None:
        """Return the row that a video had before it was copied, moved or renamed, if any."""
        content_id = cache(lambda: _content_id(path, version))
        place = self._journal.place_of(path)
        for row in rows:
            is_another_video = row["place"] != place and row["place"] in present_places()
            if is_another_video:
                continue
            # An older format noted no content, so there the name and the size must do.
            is_older_format = row["content"] is None and row["folder"] != self._journal.folder_id
            if row["modified"] == version.modified or is_older_format:
                return row
            if row["content"] == content_id():
                return row
        return None

    def _note_moves(
        self, new_rows: Mapping[int, dict[str, object]], former_folders: Collection[int]
    ) -> None:
        """Update the rows of moved videos, and take over the walks of the folders they were in."""
        folder = self._journal.folder_id

        def note(database: Database) -> None:
            for rowid, row in new_rows.items():
                assignments = ", ".join(f"{column} = ?" for column in row)
                update = f"UPDATE OR REPLACE recordings SET {assignments} WHERE rowid = ?"
                database.query(update, *row.values(), rowid)
            for former in former_folders:
                if former != folder:
                    database.query("UPDATE traces SET folder = ? WHERE folder = ?", folder, former)

        self._journal.write(note)

    def _row(self, path: Path, version: Version) -> dict[str, object]:
        return {
            "folder": self._journal.folder_id,
            "source": self._journal.source_id,
            "place": self._journal.place_of(path),
            "size": version.size,
            "modified": version.modified,
            "file_name": derived_id(path.name),
        }


def _content_id(path: Path, version: Version) -> int:
    """Hash a video. One that has gone or changed meanwhile gets a number that no other has."""
    with suppress(UnreadableError):
        digest = content_digest(path)
        if Version.of(path) == version:
            return derived_id(digest)
    return secrets.randbits(_ID_BITS)
