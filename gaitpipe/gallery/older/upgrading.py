"""Bring a gallery to the current format, and take over the files that format 3 kept outside it.

Each step of taking over can be repeated, and a file is deleted only once the gallery holds its
content. So a kill loses nothing, and whoever opens the gallery next goes on.
"""

from ..database import Database
from .journal import has_journal, take_over_journal
from .shelves import shelves_of, take_over_shelves
from .tables import migration


def upgrade(database: Database) -> None:
    """Within a transaction, migrate the tables if they are older. The files are left for later."""
    if database.is_current:
        return
    shelves = shelves_of(database)
    walk_ids = [row["id"] for row in database.query("SELECT id FROM walks")]
    for statement in migration(database.version, walk_ids):
        database.query(statement)
    for shelf in shelves:
        database.query("INSERT OR IGNORE INTO shelves VALUES (?, ?)", shelf.stored_path, shelf.mark)


def upgrade_if_it_has_files(database: Database) -> None:
    """Upgrade an older gallery at once if it has a journal or kept walks. A backup has neither."""
    if database.is_current:
        return
    if has_journal(database) or any(shelf.is_there for shelf in shelves_of(database)):
        with database.transaction():
            upgrade(database)


def take_over_files(database: Database) -> None:
    """Move into an upgraded gallery whatever still lies outside it."""
    take_over_journal(database)
    take_over_shelves(database)
