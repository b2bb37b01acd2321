"""The tables of each gallery format, from the files in sql/, and the way to the current one."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

FORMAT_VERSION = 4

TOKEN = "lower(hex(randomblob(16)))"
PADDING = "zeroblob((SELECT page_size FROM pragma_page_size))"
"""Goes before masks, pictures and templates, and pushes them onto overflow pages.

SQLite zeroes those when a row is deleted, and never copies them. It does copy the start of a row
from page to page, and leaves the old copies behind.
"""


def _statements(name: str) -> list[str]:
    """Return a file's statements as a gallery stores them: on one line, and without comments."""
    text = (Path(__file__).parent / f"sql/{name}.sql").read_text(encoding="utf-8")
    words = re.sub("--.*", "", text).split()
    line = " ".join(words).replace("( ", "(").replace(" )", ")")
    return line.removesuffix(";").split("; ")


SCHEMAS = {
    1: _statements("older-formats") + _statements("format-1"),
    2: _statements("older-formats") + _statements("format-2"),
    3: _statements("format-3"),
    4: _statements("format-4"),
}
"""A file's schema must equal one of these, so any change is a new format."""

(_SHOW_FORMAT_2,) = _statements("show-format-2")
(_SHOW_FORMAT_3,) = _statements("show-format-3")
_NO_ORIGINS = "(SELECT NULL AS walk, NULL AS camera, NULL AS refined)"


def as_current(version: int, walks: str = "main.walks") -> str:
    """A WITH clause that shows an older file as the current tables."""
    if version == 3:
        return _SHOW_FORMAT_3
    origins = "main.origins" if version == 2 else _NO_ORIGINS
    return _SHOW_FORMAT_2.format(walks=walks, origins=origins)


def migration(version: int, walk_ids: list[int]) -> Iterator[str]:
    """The statements that bring a file of this format, with these walks, to the current one."""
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
    for statement in SCHEMAS[FORMAT_VERSION]:
        yield re.sub("CREATE (TABLE|INDEX)", r"\g<0> IF NOT EXISTS", statement)
    yield from _statements("migrate-format-3")
    for table in replaced:
        yield f"DROP TABLE old_{table}"


def _from_format_1_or_2(version: int, walk_ids: list[int]) -> Iterator[str]:
    for table in ("fitted", "cameras", "samples", "state"):
        yield f"DROP TABLE IF EXISTS {table}"
    for table in ("walks", "walk_files"):
        yield f"ALTER TABLE {table} RENAME TO old_{table}"
    yield from SCHEMAS[FORMAT_VERSION]
    for table in ("people", "walks", "state"):
        yield f"{as_current(version, 'old_walks')} INSERT INTO main.{table} SELECT * FROM {table}"
    yield "DELETE FROM sqlite_sequence WHERE name = 'walks'"
    yield "UPDATE sqlite_sequence SET name = 'walks' WHERE name = 'old_walks'"
    # One at a time, so that each walk reuses the pages of the last and the file doesn't double.
    for walk in walk_ids:
        old_file = f"FROM old_walk_files WHERE walk = {walk}"
        yield f"INSERT INTO walk_files SELECT walk, {PADDING}, data {old_file}"
        yield f"DELETE {old_file}"
    for table in ("origins", "old_walk_files", "old_walks"):
        yield f"DROP TABLE IF EXISTS {table}"


def derived_id(content: object) -> int:
    """A number that looks random, and is small enough for JavaScript."""
    return int(hashlib.sha256(repr(content).encode()).hexdigest()[:13], 16)
