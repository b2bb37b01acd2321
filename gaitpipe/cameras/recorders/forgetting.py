"""Clear a folder's journal of videos that have long been gone, and walks that can't recur."""

import time
from collections.abc import Iterable
from pathlib import Path

from ...gallery import Database
from .journal import REMEMBERED, Journal


def forget_old(journal: Journal, present: Iterable[Path]) -> None:
    """Forget what is no longer needed, given the videos that are in the folder now."""
    folder = journal.folder_id
    places = {journal.place_of(path) for path in present}

    def forget(database: Database) -> None:
        _note_missing_videos(database, folder, places)
        long_ago = time.time() - REMEMBERED
        _forget_own_walks(database, folder, places, long_ago)
        _forget_other_folders_walks(database, folder, long_ago)
        database.query("DELETE FROM recordings WHERE folder = ? AND missed < ?", folder, long_ago)

    journal.write(forget)


def _note_missing_videos(database: Database, folder: int, places: set[int]) -> None:
    """Note when each video was first missed, and clear that for those that are back."""
    select = "SELECT rowid, place, missed FROM recordings WHERE folder = ?"
    for row in database.query(select, folder):
        is_missing = row["place"] not in places
        was_missing = row["missed"] is not None
        if is_missing != was_missing:
            update = "UPDATE recordings SET missed = iif(?, now(), NULL) WHERE rowid = ?"
            database.query(update, is_missing, row["rowid"])


def _forget_own_walks(database: Database, folder: int, places: set[int], long_ago: float) -> None:
    """Forget old walks, except those in videos that will be read again.

    A video stays unfinished while a walk may go on in the next, and is then read at each start.
    """
    finished = database.query("SELECT place FROM recordings WHERE folder = ?", folder)
    unfinished_places = places - {row["place"] for row in finished}

    select = "SELECT key, place FROM passes JOIN traces USING (key) WHERE noted < ? AND folder = ?"
    rows = database.query(select, long_ago, folder)
    old_keys = {row["key"] for row in rows}
    needed_keys = {row["key"] for row in rows if row["place"] in unfinished_places}
    for key in old_keys - needed_keys:
        database.query("DELETE FROM passes WHERE key = ?", key)


def _forget_other_folders_walks(database: Database, folder: int, long_ago: float) -> None:
    """Forget other folders' old walks, since those folders may never be watched again.

    A walk in an unfinished video stays. Such a video has no row in `recordings`, and so no size.
    The walks that an older format left have no folder, and go too.
    """
    delete = """
        DELETE FROM passes WHERE noted < ? AND key NOT IN (
            SELECT key FROM traces LEFT JOIN recordings USING (folder, place)
            WHERE folder IS NOT NULL AND (folder = ? OR size IS NULL)
        )
    """
    database.query(delete, long_ago, folder)
