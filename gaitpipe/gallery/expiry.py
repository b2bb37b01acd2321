"""Delete the events and kept walks whose time is up."""

import math

from ..stages.reason import Reason
from .clock import Clock
from .database import Database
from .store import clean_up, renew_log_revision, writing

# A commit needs as much free room as it deletes, and expiry must work on a nearly full disk.
_WALKS_PER_COMMIT = 4
_EVENTS_PER_COMMIT = 200


def expire(database: Database) -> None:
    """Delete all that is due. A backup or an older file is spared until its first change."""
    if not database.is_current or database.state("backup"):
        return
    while _has_work(database):
        with writing(database, "bookkeeping") as clock:
            _delete_some(database, clock)
    clean_up(database)


def clock_notice(database: Database) -> Reason | None:
    """Say that the computer's clock has leapt, if it has and anything depends on that."""
    if database.state("backup"):
        return None
    due = database.read("SELECT 1 FROM events WHERE expires <= now() LIMIT 1")
    return Clock.of(database).notice(events_are_due=bool(due))


def _has_work(database: Database) -> bool:
    clock = Clock.of(database)
    if clock.is_worth_noting:
        # Writing notes the time, which matters only to a gallery that has events.
        return bool(database.query("SELECT 1 FROM events LIMIT 1"))
    return bool(_walks_due(database, clock) or _events_due(database, clock))


def _delete_some(database: Database, clock: Clock) -> None:
    walks_due = _walks_due(database, clock)
    for event_id in walks_due:
        database.query("DELETE FROM kept WHERE event = ?", event_id)
        database.query("UPDATE events SET kept_until = NULL WHERE id = ?", event_id)
    events_due = _events_due(database, clock)
    for event_id in events_due:
        database.query("DELETE FROM events WHERE id = ?", event_id)
    if walks_due or events_due:
        renew_log_revision(database)


def _walks_due(database: Database, clock: Clock) -> list[int]:
    """Return the ids of some events whose kept walks are to be deleted."""
    select = "SELECT id FROM events WHERE kept_until <= ? LIMIT ?"
    return [row["id"] for row in database.query(select, clock.now, _WALKS_PER_COMMIT)]


def _events_due(database: Database, clock: Clock) -> list[int]:
    """Return the ids of some events that are to be deleted.

    While a leap is doubted, only those that were logged after it age by the new time.
    """
    ageing_since = -math.inf if clock.is_steady else clock.landing
    select = (
        "SELECT id FROM events WHERE kept_until IS NULL AND expires <= ? "
        "AND (expires <= ? OR logged >= ?) LIMIT ?"
    )
    rows = database.query(select, clock.now, clock.believed, ageing_since, _EVENTS_PER_COMMIT)
    return [row["id"] for row in rows]
