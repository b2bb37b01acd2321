"""What must come before and after every change to a gallery."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Literal

from ..errors import GaitpipeError
from . import older
from .backup import delete_drafts
from .clock import Clock, note_time
from .database import Database
from .schema import RANDOM_TOKEN
from .scrubbing import is_scrub_due, scrub

Scope = Literal["people", "log", "bookkeeping"]
"""What a change is to, which decides the revisions that it renews."""


@contextmanager
def transaction(database: Database) -> Iterator[None]:
    """Make changes all together or not at all, and clean up after any erasure among them."""
    with database.transaction():
        yield
    try:
        clean_up(database)
    except GaitpipeError as error:
        message = "The change is made, and will be finished when the gallery is next opened"
        raise GaitpipeError(f"{message}: {error}", "unfinished") from error


@contextmanager
def writing(database: Database, scope: Scope) -> Iterator[Clock]:
    """Make one change, alone or within a larger transaction, and give the time of it.

    Every change begins here. The first upgrades a file of an older format, and turns a backup
    into a gallery in use.

    Args:
        scope: "people" is for the people and their walks. It renews both revisions, since the
            log shows their names, and it may erase, so it is cleaned up after. "log" renews only
            the log's revision, and "bookkeeping" renews none.
    """
    outer = transaction(database) if scope == "people" else nullcontext()
    with outer, database.transaction():
        older.upgrade(database)
        database.query("UPDATE state SET backup = FALSE")
        clock = note_time(database)
        if scope == "people":
            database.query(f"UPDATE state SET revision = {RANDOM_TOKEN}")
        yield clock
        if scope != "bookkeeping":
            renew_log_revision(database)


def renew_log_revision(database: Database) -> None:
    database.query(f"UPDATE state SET log_revision = {RANDOM_TOKEN}")


def clean_up(database: Database) -> None:
    """Do what has to follow a commit, since it reaches outside the file or needs a transaction.

    Inside a larger transaction this does nothing, and is left to the end of that.
    """
    if database.in_transaction or not database.is_current:
        return
    try:
        if is_scrub_due(database):
            delete_drafts(database)
            scrub(database)
        older.take_over_files(database)
    except OSError as error:
        problem = f"{error.filename} can't be read or deleted ({error.strerror})."
        raise GaitpipeError(f"{problem} Check its permissions.") from error
