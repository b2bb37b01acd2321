"""The note that a walk in a recorder's video has been read, so that it is logged only once."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..gallery import Database


@dataclass(frozen=True)
class ReadMark:
    """It travels with its walk, and is written in the transaction that logs the walk's event.

    So a run that is killed has either done both or neither.
    """

    key: str
    """Identifies the walk. It is the same if the walk is read again."""
    trajectories: Sequence[dict[str, object]]
    """Rows for the `traces` table, by which the walk is recognised in other videos."""

    def write(self, database: Database) -> bool:
        """Note the walk as read, and return whether it is new."""
        insert = "INSERT OR IGNORE INTO passes VALUES (?, FALSE, now())"
        is_new = bool(database.change(insert, self.key))
        for row in self.trajectories:
            delete = "DELETE FROM traces WHERE key = ? AND timeline = ? AND start_time = ?"
            database.query(delete, self.key, row["timeline"], row["start_time"])
            database.insert("traces", key=self.key, **row)
        return is_new
