"""The tables of each gallery format. A file's schema must equal this text, so any change is a new format.

docs/formats.md describes the columns.
"""

import hashlib

FORMAT_VERSION = 3

PADDING = "zeroblob((SELECT page_size FROM pragma_page_size))"
"""Goes before masks and templates, and pushes them onto overflow pages.

SQLite zeroes those when a row is deleted, and never copies them. It does copy the start of a row from page
to page, and leaves the old copies behind.
"""

_TABLES = (
    "CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, folded TEXT NOT NULL, "
    "enrolled TEXT)",
    "CREATE INDEX people_by_folded ON people (folded)",
    "CREATE TABLE departed (id INTEGER PRIMARY KEY, fate TEXT NOT NULL, heir INTEGER)",
    "CREATE TABLE walks (id INTEGER PRIMARY KEY AUTOINCREMENT, "
    "person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE, source TEXT NOT NULL, "
    "digest TEXT NOT NULL, start_time REAL NOT NULL, end_time REAL NOT NULL, quality REAL NOT NULL, "
    "heading TEXT NOT NULL, extractor INTEGER NOT NULL, camera TEXT NOT NULL, refined INTEGER, "
    "learnt INTEGER NOT NULL)",
    "CREATE INDEX walks_by_person ON walks (person)",
    "CREATE INDEX walks_by_clip ON walks (digest)",
    "CREATE TABLE walk_files (walk INTEGER PRIMARY KEY REFERENCES walks ON DELETE CASCADE, "
    "padding BLOB NOT NULL, data BLOB NOT NULL)",
    "CREATE TABLE samples (walk INTEGER NOT NULL REFERENCES walks ON DELETE CASCADE, template TEXT NOT NULL, "
    "version TEXT NOT NULL, layout TEXT NOT NULL, padding BLOB NOT NULL, data BLOB NOT NULL, "
    "PRIMARY KEY (walk, template))",
    "CREATE TABLE events (id INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB UNIQUE, camera TEXT NOT NULL, "
    "time REAL NOT NULL, logged REAL NOT NULL, expires REAL NOT NULL, "
    "person INTEGER REFERENCES people ON DELETE CASCADE, confirmed INTEGER NOT NULL, source TEXT NOT NULL, "
    "digest TEXT NOT NULL, start_time REAL NOT NULL, details TEXT NOT NULL)",
    "CREATE INDEX events_by_time ON events (time, expires)",
    "CREATE INDEX events_by_expiry ON events (expires)",
    "CREATE INDEX events_by_person ON events (person, time, expires)",
    "CREATE TABLE folders (path BLOB PRIMARY KEY)",
    "CREATE TABLE kept (event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE, folder BLOB NOT NULL, "
    "day TEXT NOT NULL, stem TEXT NOT NULL, expires REAL NOT NULL, pictured INTEGER NOT NULL, "
    "discarded INTEGER NOT NULL, outdated INTEGER NOT NULL)",
    "CREATE INDEX kept_by_expiry ON kept (expires)",
    "CREATE TABLE state (identity TEXT NOT NULL, revision TEXT NOT NULL, log_revision TEXT NOT NULL, "
    "home BLOB, mark TEXT, unswept INTEGER NOT NULL, unscrubbed INTEGER NOT NULL)",
)
TOKEN = "lower(hex(randomblob(16)))"
NEW_GALLERY = (*_TABLES, f"INSERT INTO state VALUES ({TOKEN}, {TOKEN}, {TOKEN}, NULL, NULL, 0, 0)")

_OLD_WALKS = (
    "CREATE TABLE walks (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, source TEXT NOT NULL, "
    "digest TEXT NOT NULL, start_time REAL NOT NULL, end_time REAL NOT NULL, quality REAL NOT NULL, "
    "heading TEXT NOT NULL, extractor INTEGER NOT NULL)",
    "CREATE INDEX walks_by_name ON walks (name)",
    "CREATE INDEX walks_by_digest ON walks (digest)",
    "CREATE TABLE walk_files (walk INTEGER PRIMARY KEY REFERENCES walks ON DELETE CASCADE, "
    "data BLOB NOT NULL)",
    "CREATE TABLE samples (walk INTEGER NOT NULL REFERENCES walks ON DELETE CASCADE, template TEXT NOT NULL, "
    "version TEXT NOT NULL, layout TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (walk, template))",
    "CREATE TABLE state (revision INTEGER NOT NULL)",
)
_FITTED = (
    "CREATE TABLE fitted (key TEXT NOT NULL, name TEXT NOT NULL, version TEXT NOT NULL, "
    "layout TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (key, name))"
)
_CAMERAS = (
    "CREATE TABLE origins (walk INTEGER PRIMARY KEY REFERENCES walks ON DELETE CASCADE, "
    "camera TEXT NOT NULL, refined INTEGER)",
    "CREATE TABLE cameras (camera TEXT NOT NULL, name TEXT NOT NULL, layout TEXT NOT NULL, "
    "data BLOB NOT NULL, PRIMARY KEY (camera, name))",
)

SCHEMAS = {1: (*_OLD_WALKS, _FITTED), 2: (*_OLD_WALKS, *_CAMERAS), 3: _TABLES}


def as_current(version: int, prefix: str = "main.") -> str:
    """A WITH clause that shows an older file's people, walks and state as the current tables.

    Ids and tokens are derived from the content, so that they are the same before and after the migration.
    """
    origins = "main.origins" if version > 1 else "(SELECT NULL AS walk, NULL AS camera, NULL AS refined)"
    return f"""WITH
        people AS (
            SELECT derived_id(name || digest) AS id, name, name_key(name) AS folded, NULL AS enrolled
            FROM (SELECT name, digest, min(id) FROM {prefix}walks GROUP BY name)),
        walks AS (
            SELECT old.id, people.id AS person, source, digest, start_time, end_time, quality, heading,
                extractor, coalesce(camera, '') AS camera, refined, 0 AS learnt
            FROM {prefix}walks AS old JOIN people USING (name) LEFT JOIN {origins} ON walk = old.id),
        departed (id, fate, heir) AS (SELECT 0, 0, 0 WHERE FALSE),
        state (identity, revision, log_revision, home, mark, unswept, unscrubbed) AS (
            SELECT token, token, token, NULL, NULL, 0, 0 FROM (
                SELECT printf('%x', derived_id(group_concat(id || name || digest || start_time))) AS token
                FROM {prefix}walks))
    """


def migration(version: int, walk_ids: list[int]) -> list[str]:
    """The statements that bring a file of this format, which holds these walks, to the current one."""
    old = as_current(version, "old_")
    return [
        *(f"DROP TABLE IF EXISTS {table}" for table in ("fitted", "cameras", "samples", "state")),
        *(f"ALTER TABLE {table} RENAME TO old_{table}" for table in ("walks", "walk_files")),
        *_TABLES,
        *(f"{old} INSERT INTO main.{table} SELECT * FROM {table}" for table in ("people", "walks", "state")),
        "DELETE FROM sqlite_sequence WHERE name = 'walks'",
        "UPDATE sqlite_sequence SET name = 'walks' WHERE name = 'old_walks'",
        # One at a time, so that each walk reuses the pages of the last and the file doesn't double.
        *(
            statement
            for walk in walk_ids
            for statement in (
                f"INSERT INTO walk_files SELECT walk, {PADDING}, data "
                f"FROM old_walk_files WHERE walk = {walk}",
                f"DELETE FROM old_walk_files WHERE walk = {walk}",
            )
        ),
        *(f"DROP TABLE IF EXISTS {table}" for table in ("origins", "old_walk_files", "old_walks")),
        f"PRAGMA user_version = {FORMAT_VERSION}",
    ]


def derived_id(content: object) -> int:
    """A number that looks random, and is small enough for JavaScript."""
    return int(hashlib.sha256(repr(content).encode()).hexdigest()[:13], 16)
