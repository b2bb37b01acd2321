"""The tables of each gallery format, from the files in sql/, and the way from one format to the next."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

FORMAT_VERSION = 3

TOKEN = "lower(hex(randomblob(16)))"
PADDING = "zeroblob((SELECT page_size FROM pragma_page_size))"
"""Goes before masks and templates, and pushes them onto overflow pages.

SQLite zeroes those when a row is deleted, and never copies them. It does copy the start of a row from page
to page, and leaves the old copies behind.
"""


def _statements(name: str) -> list[str]:
    """Return a file's statements as a gallery stores them: on one line, and without comments."""
    text = re.sub("--.*", "", (Path(__file__).parent / f"sql/{name}.sql").read_text(encoding="utf-8"))
    line = " ".join(text.split()).replace("( ", "(").replace(" )", ")")
    return line.removesuffix(";").split("; ")


_OLDER, (_AS_CURRENT,) = _statements("older-formats"), _statements("as-current")
SCHEMAS = {
    1: _OLDER + _statements("format-1"),
    2: _OLDER + _statements("format-2"),
    3: _statements("format-3"),
}
"""A file's schema must equal one of these, so any change is a new format."""


def as_current(version: int, walks: str = "main.walks") -> str:
    """A WITH clause that shows an older file as the current tables."""
    origins = "main.origins" if version > 1 else "(SELECT NULL AS walk, NULL AS camera, NULL AS refined)"
    return _AS_CURRENT.format(walks=walks, origins=origins)


def migration(version: int, walk_ids: list[int]) -> Iterator[str]:
    """The statements that bring a file of this format, which holds these walks, to the current one."""
    yield from (f"DROP TABLE IF EXISTS {table}" for table in ("fitted", "cameras", "samples", "state"))
    yield from (f"ALTER TABLE {table} RENAME TO old_{table}" for table in ("walks", "walk_files"))
    yield from SCHEMAS[FORMAT_VERSION]
    for table in ("people", "walks", "state"):
        yield f"{as_current(version, 'old_walks')} INSERT INTO main.{table} SELECT * FROM {table}"
    yield "DELETE FROM sqlite_sequence WHERE name = 'walks'"
    yield "UPDATE sqlite_sequence SET name = 'walks' WHERE name = 'old_walks'"
    # One at a time, so that each walk reuses the pages of the last and the file doesn't double.
    for walk in walk_ids:
        yield f"INSERT INTO walk_files SELECT walk, {PADDING}, data FROM old_walk_files WHERE walk = {walk}"
        yield f"DELETE FROM old_walk_files WHERE walk = {walk}"
    yield from (f"DROP TABLE IF EXISTS {table}" for table in ("origins", "old_walk_files", "old_walks"))
    yield f"PRAGMA user_version = {FORMAT_VERSION}"


def derived_id(content: object) -> int:
    """A number that looks random, and is small enough for JavaScript."""
    return int(hashlib.sha256(repr(content).encode()).hexdigest()[:13], 16)
