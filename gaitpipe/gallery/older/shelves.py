"""Take over the walks that format 3 kept as files, in folders of the user's called shelves.

A shelf holds `DAY/unknown/` and `DAY/named/NAME/`. The name of each file in those ends in a
signature: a hash of its place and of the gallery's mark. Only files that are signed so are touched.

A mark is a secret followed by any number of forks, such as `12@away`. A fork says that this
gallery parted from a copy after event 12, and goes into the signatures of all later events.
"""

import hashlib
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from ...walkfile import WalkFormatError, load_walk
from ..database import Database, file_uri
from ..kept import keep
from ..names import name_key

_DAY_FOLDER = "????-??-??"
_FILE_NAME = re.compile(
    r"(?P<stem>[0-9.-]+-(?P<event>[0-9]+))-(?P<signature>[0-9a-f]{10})\.(npz|jpg|draft)"
)


class Shelf(NamedTuple):
    stored_path: bytes
    mark: str
    """What its files are signed with."""

    @property
    def path(self) -> Path:
        return _decoded(self.stored_path)

    @property
    def is_there(self) -> bool:
        """False if its drive is unplugged, which leaves no folder or an empty one."""
        return any(self.path.glob(_DAY_FOLDER))


def shelves_of(database: Database) -> list[Shelf]:
    """Return the shelves whose walks belong to a gallery that still has format 3."""
    if database.version != 3 or database.path is None:
        return []
    (state,) = database.query("SELECT home, mark FROM state")
    if state["home"] is None:
        return []  # It has never kept a walk.
    home = _decoded(state["home"])
    mark = state["mark"]
    listed = [row["path"] for row in database.query("SELECT path FROM folders ORDER BY rowid")]
    if home == Path(os.path.realpath(database.path)):
        return [Shelf(folder, mark) for folder in listed]

    # Away from home it may be a backup, so it leaves alone what was kept after its last event.
    last_event = database.value("SELECT total(seq) FROM sqlite_sequence WHERE name = 'events'")
    mark += f" {last_event:.0f}@away"
    folders = _moved_along(listed, home, database.path)
    if not _original_remains(home, database.path, mark):
        folders = listed + folders
    return [Shelf(folder, mark) for folder in folders]


def take_over_shelves(database: Database) -> None:
    """Empty the shelves that the upgrade noted. One that is away stays noted until it is back."""
    for row in database.query("SELECT path, mark FROM shelves"):
        shelf = Shelf(row["path"], row["mark"])
        if not shelf.is_there:
            continue
        for folder in _walk_folders(shelf.path):
            _take_over_folder(database, shelf, folder)
        with database.transaction():
            database.query("DELETE FROM shelves WHERE path = ?", shelf.stored_path)


def _walk_folders(shelf: Path) -> Iterator[Path]:
    for day in sorted(shelf.glob(_DAY_FOLDER)):
        for folder in [day / "unknown", *day.glob("named/*")]:
            if folder.is_dir():
                yield folder


def _take_over_folder(database: Database, shelf: Shelf, folder: Path) -> None:
    """Take a folder's walks, and delete all its signed files, even those that were not wanted."""
    place = folder.relative_to(shelf.path).as_posix()
    files = [file for file in folder.iterdir() if _is_signed(file, place, shelf.mark)]
    for file in files:
        if file.suffix == ".npz":
            _take_over_walk(database, file)
            # The room that this frees may be needed for the next.
            file.unlink(missing_ok=True)
            file.with_suffix(".jpg").unlink(missing_ok=True)
    for file in files:
        file.unlink(missing_ok=True)
    _remove_empty_folders(folder, up_to=shelf.path)


def _take_over_walk(database: Database, file: Path) -> None:
    """Keep a walk in the gallery, unless it is damaged or was already due to be deleted."""
    stem, _, _signature = file.stem.rpartition("-")
    _time, _, event_number = stem.rpartition("-")
    event_id = int(event_number)
    picture_file = file.with_suffix(".jpg")
    with database.transaction():
        delete = "DELETE FROM shelved WHERE event = ? AND stem = ?"
        is_wanted = database.change(delete, event_id, stem) > 0
        if not is_wanted:
            return
        file.open("rb").close()  # One that can't be read must raise here, and not pass for damaged.
        with suppress(WalkFormatError):
            walk = load_walk(file)
            picture = picture_file.read_bytes() if picture_file.exists() else None
            keep(database, event_id, walk, picture)


def _remove_empty_folders(innermost: Path, *, up_to: Path) -> None:
    """Remove a folder and those around it while they are empty, as one may still tell a name."""
    with suppress(OSError):
        for folder in [innermost, *innermost.parents]:
            folder.rmdir()
            if folder == up_to:
                break


def _is_signed(file: Path, place: str, mark: str) -> bool:
    """Whether the gallery with this mark wrote the file, at this place on its shelf."""
    name = _FILE_NAME.fullmatch(file.name)
    if not name:
        return False
    secret, *forks = mark.split()
    earlier_forks = [fork for fork in forks if _last_event_before(fork) < int(name["event"])]
    signed = " ".join([secret, *earlier_forks, name_key(place), name["stem"]])
    return hashlib.sha256(signed.encode()).hexdigest().startswith(name["signature"])


def _last_event_before(fork: str) -> int:
    event_number, _, _ = fork.partition("@")
    return int(event_number)


def _secret_of(mark: str) -> str:
    return mark.split()[0]


def _original_remains(home: Path, copy: Path, mark: str) -> bool:
    """Whether the gallery that this one was copied from is still at home, and needs its walks."""
    with suppress(OSError, sqlite3.Error):
        if not home.samefile(copy):
            with closing(sqlite3.connect(f"{file_uri(home)}?mode=ro", uri=True)) as original:
                (original_mark,) = original.execute("SELECT mark FROM state").fetchone()
            return _secret_of(str(original_mark)) == _secret_of(mark)
    return False


def _moved_along(listed: list[bytes], home: Path, gallery: Path) -> list[bytes]:
    """Return where the listed shelves are now, if they were moved or copied with the gallery."""
    guesses = []
    for folder in listed:
        # On Windows, no relative path leads from one drive to another.
        with suppress(ValueError):
            from_home = os.path.relpath(_decoded(folder), home.parent)
            guess = os.path.realpath(gallery.resolve().parent / from_home)
            guesses.append(os.fsencode(guess))
    return [folder for folder in guesses if folder not in listed and _decoded(folder).is_dir()]


def _decoded(stored_path: bytes) -> Path:
    return Path(os.fsdecode(stored_path))
