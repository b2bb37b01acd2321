"""The tables of formats 1 to 3, and the SQL that shows them as, or turns them into, today's."""

import re
from collections.abc import Iterator

from ..schema import FORMAT_VERSION, PADDING, SCHEMA, read_statements

SCHEMAS = {
    1: read_statements("older-formats") + read_statements("format-1"),
    2: read_statements("older-formats") + read_statements("format-2"),
    3: read_statements("format-3"),
}

(_SHOW_FORMAT_2,) = read_statements("show-format-2")
(_SHOW_FORMAT_3,) = read_statements("show-format-3")
_NO_ORIGINS = "(SELECT NULL AS walk, NULL AS camera, NULL AS refined)"
"""Stands in for the table that format 2 added, so that its view serves format 1 as well."""


def as_current(version: int, walks: str = "main.walks") -> str:
    """Return a WITH clause that shows an older file as the current tables.

    Args:
        walks: Where a file of format 1 or 2 has its table of walks. The migration renames it.
    """
    if version == 3:
        return _SHOW_FORMAT_3
    origins = "main.origins" if version == 2 else _NO_ORIGINS
    return _SHOW_FORMAT_2.format(walks=walks, origins=origins)


def migration(version: int, walk_ids: list[int]) -> Iterator[str]:
    """Yield the statements that bring a file of this format, with these walks, up to date."""
    if version == 3:
        yield from _from_format_3()
    else:
        yield from _from_format_1_or_2(version, walk_ids)
    yield f"PRAGMA user_version = {FORMAT_VERSION}"


def _from_format_3() -> Iterator[str]:
    replaced = ("kept", "events", "folders", "state")
    for index in ("events_by_time", "events_by_expiry", "events_by_person"):
        yield f"DROP INDEX {index}"
    for table in replaced:
        yield f"ALTER TABLE {table} RENAME TO old_{table}"
    for statement in SCHEMA:
        yield re.sub("CREATE (TABLE|INDEX)", r"\g<0> IF NOT EXISTS", statement)
    yield from read_statements("migrate-format-3")
    for table in replaced:
        yield f"DROP TABLE old_{table}"


def _from_format_1_or_2(version: int, walk_ids: list[int]) -> Iterator[str]:
    for table in ("fitted", "cameras", "samples", "state"):
        yield f"DROP TABLE IF EXISTS {table}"
    for table in ("walks", "walk_files"):
        yield f"ALTER TABLE {table} RENAME TO old_{table}"
    yield from SCHEMA
    view = as_current(version, "old_walks")
    for table in ("people", "walks", "state"):
        yield f"{view} INSERT INTO main.{table} SELECT * FROM {table}"
    # The old counter goes on, so that the id of a deleted walk is not used again.
    yield "DELETE FROM sqlite_sequence WHERE name = 'walks'"
    yield "UPDATE sqlite_sequence SET name = 'walks' WHERE name = 'old_walks'"
    # One at a time, so that each walk reuses the pages of the last and the file doesn't double.
    for walk_id in walk_ids:
        old_file = f"FROM old_walk_files WHERE walk = {walk_id}"
        yield f"INSERT INTO walk_files SELECT walk, {PADDING}, data {old_file}"
        yield f"DELETE {old_file}"
    for table in ("origins", "old_walk_files", "old_walks"):
        yield f"DROP TABLE IF EXISTS {table}"
