"""The ways in which older galleries and their events differ that a view can't hide."""

from pathlib import Path, PurePath
from typing import Any

from ...output.files import is_ours
from ...stages.walk import Walk
from ..database import Database, file_uri
from ..fingerprints import digest_of
from ..schema import derived_id

_LATER_KEYS = {
    "evidence": ["gait"],
    "network_score": None,
    "network_threshold": None,
    "pooled": [],
}
"""The keys that version 0.4 added to a result's record, and what they are for earlier events."""


def with_later_keys(record: dict[str, Any]) -> dict[str, Any]:
    """Fill in what an older event's record lacks.

    All records must have the same keys, since the first sets the columns of a CSV file.
    """
    for key, value in _LATER_KEYS.items():
        record.setdefault(key, value)
    return record


def has_event(database: Database, walk: Walk) -> bool:
    """Whether format 3 logged this walk. Its backups have no journal that would tell."""
    # The migration could give such an event only the fingerprint of its clip.
    rows = database.query(
        "SELECT source FROM events WHERE fingerprint = ? "
        "AND abs(json_extract(details, '$.start') - ?) < 1",
        derived_id(digest_of(walk)),
        walk.start,
    )
    file_name = PurePath(walk.source).name
    return any(PurePath(row["source"]).name == file_name for row in rows)


def lacks_padding(database: Database) -> bool:
    """Whether the table of samples has no column of padding. Caching doesn't upgrade a file."""
    return database.version < 3


def copy_whole(database: Database, draft: Path) -> None:
    """Back up an older gallery in its own format. It holds no kept walks to leave out."""
    database.query("VACUUM INTO ?", file_uri(draft))


def is_backup(database: Database) -> bool:
    """Whether an older gallery is a backup. That shows only while it lies where it was written."""
    return database.path is not None and is_ours(database.path)
