"""Take over the files that a gallery of format 3 kept beside it: its journal and its kept walks.

Each step can be repeated, and a file is deleted only once the gallery holds its content. So a kill
loses nothing, and whoever opens the gallery next goes on.
"""

import hashlib
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from ..walkfile import WalkFormatError, load_walk
from .database import Database, file_uri
from .kept import keep
from .names import name_key

_FILE = re.compile(
    r"(?P<stem>[0-9.-]+-(?P<event>[0-9]+))-(?P<signature>[0-9a-f]{10})\.(npz|jpg|draft)"
)
_JOURNAL_TABLES = {
    "finished": "SELECT size, modified FROM finished",
    "videos": "SELECT size, modified FROM videos WHERE size IS NOT NULL",
    "traces": "SELECT * FROM traces WHERE done",
}


def has_older_files(database: Database) -> bool:
    """Whether an older gallery has a journal or kept walks of its own, which a backup hasn't."""
    if database.path and _journal_of(database.path).exists():
        return True
    return any(_is_there(_path(folder)) for folder, _ in shelves_of(database))


def shelves_of(database: Database) -> list[tuple[bytes, str]]:
    """Return the folders in which a gallery of format 3 has kept walks, each with its signing mark."""
    if database.version != 3 or database.path is None:
        return []
    (state,) = database.query("SELECT home, mark FROM state")
    if state["home"] is None:
        return []
    home = _path(state["home"])
    mark = state["mark"]
    folders = _folders(database)
    if home != _path(_stored(database.path)):
        # Away from home it may be a backup, so it leaves alone what was kept after its last event.
        (last,) = database.query(
            "SELECT total(seq) AS id FROM sqlite_sequence WHERE name = 'events'"
        )
        mark += f" {last['id']:.0f}@away"
        if _is_original(home, database.path, mark):
            folders = []
        folders += _folders_beside(database, database.path)
    return [(folder, mark) for folder in folders]


def take_over(database: Database) -> None:
    """Move into a gallery of the current format whatever still lies outside it."""
    if database.path and _journal_of(database.path).exists():
        _take_journal(database, _journal_of(database.path))
    for shelf in database.query("SELECT path, mark FROM shelves"):
        if _is_there(_path(shelf["path"])):
            _take_walks(database, _path(shelf["path"]), shelf["mark"])
            with database.transaction():
                database.query("DELETE FROM shelves WHERE path = ?", shelf["path"])


def _is_there(shelf: Path) -> bool:
    """A drive that is unplugged leaves no folder, or an empty one."""
    return any(shelf.glob("????-??-??"))


def _take_journal(database: Database, file: Path) -> None:
    with database.transaction():
        rows = _read_journal(file)
        for size, modified in [*rows["finished"], *rows["videos"]]:
            database.query(
                "INSERT INTO recordings (size, modified) SELECT ?1, ?2 WHERE NOT EXISTS "
                "(SELECT 1 FROM recordings WHERE size = ?1 AND modified = ?2)",
                size,
                modified,
            )
        for _, key, _, _, *trace in rows["traces"]:
            database.query("INSERT OR IGNORE INTO passes VALUES (?, TRUE, now())", key)
            insert = "INSERT INTO traces VALUES (?, NULL, NULL, NULL, NULL, ?, ?, ?, ?, ?, ?, ?)"
            database.query(insert, key, *trace)
    for each in file.parent.iterdir():
        if each.name.startswith(f".{file.name}-") and each.suffix == ".lock":
            each.unlink(missing_ok=True)
    file.unlink(missing_ok=True)


def _read_journal(file: Path) -> dict[str, list[tuple[object, ...]]]:
    """Each release had only some of the tables. A damaged journal was always to be deleted."""
    rows: dict[str, list[tuple[object, ...]]] = {table: [] for table in _JOURNAL_TABLES}
    if not file.exists():
        return rows  # Another process has just taken it.
    file.open("rb").close()  # One that can't be read must not pass for damaged.
    with closing(sqlite3.connect(f"{file_uri(file)}?mode=rw", uri=True)) as journal:
        for table, select in _JOURNAL_TABLES.items():
            with suppress(sqlite3.DatabaseError):
                rows[table] = journal.execute(select).fetchall()
    return rows


def _take_walks(database: Database, shelf: Path, mark: str) -> None:
    """Files that the gallery no longer lists were due to be deleted, and are."""
    for folder in _day_folders(shelf):
        part = folder.relative_to(shelf).as_posix()
        files = [file for file in folder.iterdir() if _is_signed(file, part, mark)]
        for file in files:
            if file.suffix == ".npz":
                _take_walk(database, file)
                # The room that this frees may be needed for the next.
                file.unlink(missing_ok=True)
                file.with_suffix(".jpg").unlink(missing_ok=True)
        for file in files:
            file.unlink(missing_ok=True)
        # An empty folder would still tell a name.
        with suppress(OSError):
            for each in [folder, *folder.parents]:
                each.rmdir()
                if each == shelf:
                    break


def _take_walk(database: Database, file: Path) -> None:
    stem = file.stem.rpartition("-")[0]
    event_id = int(stem.rpartition("-")[2])
    picture = file.with_suffix(".jpg")
    with database.transaction():
        is_wanted = database.change(
            "DELETE FROM shelved WHERE event = ? AND stem = ?", event_id, stem
        )
        if is_wanted:
            file.open("rb").close()  # One that can't be read must not pass for damaged.
            with suppress(WalkFormatError):
                walk = load_walk(file)
                keep(database, event_id, walk, picture.read_bytes() if picture.exists() else None)


def _day_folders(shelf: Path) -> Iterator[Path]:
    for day in sorted(shelf.glob("????-??-??")):
        yield from filter(Path.is_dir, [day / "unknown", *day.glob("named/*")])


def _is_signed(file: Path, part: str, mark: str) -> bool:
    """A name ends in a hash of its place and the gallery's mark, so no other's file is touched."""
    name = _FILE.fullmatch(file.name)
    if not name:
        return False
    secret, *forks = mark.split()
    earlier = [fork for fork in forks if int(fork.partition("@")[0]) < int(name["event"])]
    signed = " ".join([secret, *earlier, name_key(part), name["stem"]])
    return hashlib.sha256(signed.encode()).hexdigest().startswith(name["signature"])


def _is_original(home: Path, copy: Path, mark: str) -> bool:
    """Whether the gallery that this one was copied from is still at home, and needs its walks."""
    with suppress(OSError, sqlite3.Error):
        if not home.samefile(copy):
            with closing(sqlite3.connect(f"{file_uri(home)}?mode=ro", uri=True)) as original:
                (its_mark,) = original.execute("SELECT mark FROM state").fetchone()
            return str(its_mark).split()[0] == mark.split()[0]
    return False


def _folders(database: Database) -> list[bytes]:
    return [row["path"] for row in database.query("SELECT path FROM folders ORDER BY rowid")]


def _folders_beside(database: Database, gallery: Path) -> list[bytes]:
    """The folders that were moved or copied along with the gallery."""
    (state,) = database.query("SELECT home FROM state")
    known = _folders(database)
    beside = []
    for folder in known:
        # On Windows, no way leads from one drive to another.
        with suppress(ValueError):
            way = os.path.relpath(_path(folder), _path(state["home"]).parent)
            beside.append(_stored(gallery.resolve().parent / way))
    return [folder for folder in beside if folder not in known and _path(folder).is_dir()]


def _journal_of(gallery: Path) -> Path:
    return gallery.with_name(f"{gallery.name}.watched")


def _stored(path: Path) -> bytes:
    return os.fsencode(os.path.realpath(path))


def _path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))
