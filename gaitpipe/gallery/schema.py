"""The tables of each gallery format. A file's schema must equal this text, so any change is a new format."""

FORMAT_VERSION = 2

_WALKS = (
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

SCHEMAS = {1: (*_WALKS, _FITTED), 2: (*_WALKS, *_CAMERAS)}
_STEPS = {1: ("DROP TABLE fitted", *_CAMERAS)}
"""The statements that lead from each format to the next."""


def migration(version: int) -> list[str]:
    """The statements that bring a file of this format to the current one."""
    steps = [statement for each in range(version, FORMAT_VERSION) for statement in _STEPS[each]]
    return [*steps, f"PRAGMA user_version = {FORMAT_VERSION}"]
