"""Store an event's own walk, and tie the event to that walk while it is enrolled."""

import hashlib
import io
from dataclasses import replace

from ..stages.walk import Walk
from ..walkfile import WalkFormatError, decode_walk, encode_walk
from .database import Database
from .names import storable
from .schema import PADDING, derived_id


def digest_of(walk: Walk) -> str:
    """A walk made in Python has no source whose content could identify it, so its masks do."""
    return storable(walk.digest) or hashlib.sha256(b"".join(map(bytes, walk.masks))).hexdigest()


def fingerprint_of(walk: Walk) -> int:
    """Two people may begin in one frame of one clip, but not in one place."""
    first_box = [float(each) for each in walk.boxes[0]]
    return derived_id([digest_of(walk), float(walk.start), first_box])


def keep(database: Database, event_id: int, walk: Walk, picture: bytes | None) -> None:
    """Store the walk of an event, unless its time is up."""
    data = encode_walk(replace(walk, source=""))
    database.query(
        f"REPLACE INTO kept SELECT id, {PADDING}, ?, ? FROM events WHERE id = ? AND kept_until IS NOT NULL",
        picture,
        data,
        event_id,
    )
    tie_to_walk(database, event_id, walk)


def tie_to_walk(database: Database, event_id: int, walk: Walk) -> None:
    """Say which walk is an event's own. It may be enrolled already, or be enrolled later."""
    fingerprint = fingerprint_of(walk)
    enrolled = database.query(
        "SELECT id, CAST(data AS BLOB) AS data FROM walks JOIN walk_files ON walk = id "
        "WHERE digest = ? AND start_time = ?",
        digest_of(walk),
        walk.start,
    )
    own = (row["id"] for row in enrolled if _fingerprint_in(row["data"]) == fingerprint)
    update = "UPDATE events SET fingerprint = ?, walk = ? WHERE id = ?"
    database.query(update, fingerprint, next(own, None), event_id)


def _fingerprint_in(walk_file: bytes) -> int | None:
    try:
        return fingerprint_of(decode_walk(io.BytesIO(walk_file), name="", remedy=""))
    except WalkFormatError:
        return None
