"""Clear the file of the copies that erased rows leave behind.

SQLite zeroes a deleted row, but copies of it remain wherever it was once moved between pages. The
cure is to write its table afresh, which can't be done inside the erasure's own transaction. So an
erasure notes in `state.unscrubbed` that this is due. It is done after the commit, or after a kill
by whoever opens the gallery next.
"""

from enum import IntEnum

from .database import Database


class Scrub(IntEnum):
    """How much is to be scrubbed. These numbers are stored."""

    NOTHING = 0
    WALKS = 1
    EVERYTHING = 2


_TABLES = {
    Scrub.NOTHING: (),
    Scrub.WALKS: ("people", "walks"),
    Scrub.EVERYTHING: ("people", "walks", "cameras", "events"),
}


def request_scrub(database: Database, extent: Scrub) -> None:
    """Within an erasure's transaction, note that at least so much must be scrubbed."""
    database.query("UPDATE state SET unscrubbed = max(unscrubbed, ?)", extent.value)


def is_scrub_due(database: Database) -> bool:
    return bool(database.state("unscrubbed"))


def scrub(database: Database) -> None:
    """Write afresh the tables that erasures have asked for."""
    with database.without_foreign_keys(), database.transaction():
        for table in _TABLES[database.state("unscrubbed")]:
            database.query(f"CREATE TEMP TABLE copy AS SELECT * FROM {table}")
            database.query(f"DELETE FROM {table}")
            database.query(f"INSERT INTO {table} SELECT * FROM copy")
            database.query("DROP TABLE copy")
        database.query("UPDATE state SET unscrubbed = ?", Scrub.NOTHING.value)
