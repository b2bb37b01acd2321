"""Store an event's own walk, and tie the event to that walk while it is enrolled."""

import io
from dataclasses import replace

from ..stages.walk import Walk
from ..walkfile import WalkFormatError, decode_walk, encode_walk
from .database import Database
from .fingerprints import digest_of, fingerprint_of
from .schema import PADDING


def keep(database: Database, event_id: int, walk: Walk, picture: bytes | None) -> None:
    """Store the walk of an event, unless its time is up."""
    # The file holds no path, so an erasure never has to rewrite it.
    walk_file = encode_walk(replace(walk, source=""))
    database.query(
        f"REPLACE INTO kept SELECT id, {PADDING}, ?, ? FROM events "
        "WHERE id = ? AND kept_until IS NOT NULL",
        picture,
        walk_file,
        event_id,
    )
    tie_to_walk(database, event_id, walk)


def tie_to_walk(database: Database, event_id: int, walk: Walk) -> None:
    """Note which walk is an event's own. It may be enrolled already, or be enrolled later."""
    fingerprint = fingerprint_of(walk)
    walk_id = _enrolled_id(database, walk, fingerprint)
    update = "UPDATE events SET fingerprint = ?, walk = ? WHERE id = ?"
    database.query(update, fingerprint, walk_id, event_id)


def _enrolled_id(database: Database, walk: Walk, fingerprint: int) -> int | None:
    starting_together = database.query(
        "SELECT id, CAST(data AS BLOB) AS data FROM walks JOIN walk_files ON walk = id "
        "WHERE digest = ? AND start_time = ?",
        digest_of(walk),
        walk.start,
    )
    for row in starting_together:
        if _fingerprint_in(row["data"]) == fingerprint:
            return int(row["id"])
    return None


def _fingerprint_in(walk_file: bytes) -> int | None:
    try:
        return fingerprint_of(decode_walk(io.BytesIO(walk_file), name="", remedy=""))
    except WalkFormatError:
        return None
