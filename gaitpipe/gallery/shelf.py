"""The files of kept walks, as `DAY/named/NAME/*.npz` and `DAY/unknown/*.npz` in a folder of the user's.

The gallery says what should be there, and `sweep` makes it so. Each file's name ends in a hash of the
gallery's secret mark and of the file's own place. So no other gallery's file is ever touched, nor one that
the user has moved or renamed.

A gallery that is found away from home may have been moved, or may be a backup whose original lives on. So
it adds a fork to its mark, written `EVENT@PLACE`, which signs only the events after that one. The two then
share the walks that they had in common, and neither knows the other's later ones for its own.
"""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import GaitpipeError
from ..output.files import make_folder, safe_name
from ..walkfile import WalkFormatError, encode_walk, load_walk
from .database import Database
from .names import name_key
from .records import Person
from .schema import TOKEN

WALK, PICTURE, _DRAFT = ".npz", ".jpg", ".draft"

_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_FILE = re.compile(rf"(?P<stem>[0-9.-]+-[0-9]+)-[0-9a-f]{{10}}(\{WALK}|\{PICTURE}|\{_DRAFT})")


class Shelf:
    """A gallery's home is where it last kept walks. Anywhere else it has been moved, or is a copy."""

    def __init__(self, database: Database, path: Path | None) -> None:
        self._database, self._query = database, database.query
        self._location = _as_stored(path or Path())
        self._failures: list[GaitpipeError] = []

    def is_owned(self) -> bool:
        """A gallery that was moved still owns its kept walks. A copy doesn't, while the original is home."""
        home = self._database.state("home")
        with suppress(GaitpipeError, OSError):
            if home and not _path(home).samefile(_path(self._location)):
                with closing(Database(_path(home), create=False)) as original:
                    return _secret(original) != _secret(self._database)
        return home is not None

    def follow_move(self) -> None:
        """The folders may have moved along with the gallery. Only its own files are touched there."""
        if (home := self._database.state("home")) == self._location or not self.is_owned():
            return
        for folder in self._folders():
            # On Windows, no way leads from one drive to another.
            with suppress(ValueError):
                way = os.path.relpath(_path(folder), _path(home).parent)
                beside = _as_stored(_path(self._location).parent / way)
                if os.path.isdir(beside) and beside not in self._folders():  # noqa: PTH112
                    with self._database.transaction():
                        self._database.insert("folders", beside)
                        self._query("UPDATE state SET unswept = TRUE")

    def fork(self) -> None:
        """Within a transaction, get ready to log an event."""
        if (mark := self._mark()) != self._database.state("mark"):
            self._query("UPDATE state SET mark = ?", mark)

    def claim(self, folder: Path) -> bytes:
        """Within a transaction, get ready to keep walks in a folder, and return its path as stored."""
        self.follow_move()
        self.fork()
        if not self.is_owned():
            self._query("DELETE FROM kept")
            self._query("DELETE FROM folders")
            self._query(f"UPDATE state SET mark = {TOKEN}")
        self._query("UPDATE state SET home = ? WHERE home IS NOT ?", self._location, self._location)
        self._query("INSERT OR IGNORE INTO folders VALUES (?)", stored := _as_stored(folder))
        return stored

    def placer(self, people: Mapping[int, Person]) -> Callable[[bytes, str, str, int], Path]:
        """Return a function that gives the path of a kept walk from its folder, day, stem and person."""
        mark = self._database.state("mark")
        spellings = Counter(name_key(person.name) for person in set(people.values()))

        def place(folder: bytes, day: str, stem: str, person_id: int) -> Path:
            part = f"{day}/unknown"
            if person := people.get(person_id):
                # Where file names ignore case, Walker and walker would otherwise share a folder.
                twin = f"-{person.id:x}" if spellings[name_key(person.name)] > 1 else ""
                part = f"{day}/named/{safe_name(person.name)}{twin}"
            return _path(folder) / part / (_signed(mark, part, stem) + WALK)

        return place

    def sweep(self, people: Mapping[int, Person]) -> None:
        """Within a transaction, move the files to their places and delete those that have none.

        What can't be done is raised once the rest is done.
        """
        place, self._failures = self.placer(people), []
        rows = self._query(
            "SELECT stem, event, day, person, iif(outdated, source, NULL) "
            "FROM kept JOIN events ON id = event WHERE NOT discarded"
        )
        wanted = {stem: facts for stem, *facts in rows}
        for folder in self._folders() if self.is_owned() else ():
            for file, stem in self._files(_path(folder)):
                with self._noting_failure():
                    if stem not in wanted or file.suffix == _DRAFT:
                        file.unlink(missing_ok=True)
                        continue
                    event, day, person, new_source = wanted[stem]
                    _move(file, place(folder, day, stem, person).with_suffix(file.suffix), new_source)
                    # The user may have moved the whole folder, and kept walks in its new place since.
                    self._query("UPDATE kept SET folder = ?, outdated = FALSE WHERE event = ?", folder, event)
        if self._failures:
            raise self._failures[0]
        self._query("UPDATE state SET unswept = FALSE")

    def _mark(self) -> Any:
        """The stored mark, with the fork that is due if the gallery is somewhere new."""
        mark, here = self._database.state("mark"), hashlib.sha256(self._location).hexdigest()[:10]
        if self._database.state("home") in (None, self._location) or mark.endswith(f"@{here}"):
            return mark
        ((last_event,),) = self._query("SELECT total(seq) FROM sqlite_sequence WHERE name = 'events'")
        return f"{mark} {last_event:.0f}@{here}"

    def _folders(self) -> list[bytes]:
        return [folder for (folder,) in self._query("SELECT path FROM folders ORDER BY rowid")]

    def _files(self, folder: Path) -> Iterator[tuple[Path, str]]:
        """Yield this gallery's files with their stems, and remove each subfolder left empty."""
        mark = self._mark()
        for day in filter(_DAY.fullmatch, self._names(folder)):
            named = [f"{day}/named/{name}" for name in self._names(folder / day / "named")]
            for part in [f"{day}/unknown", *named]:
                for file in filter(None, map(_FILE.fullmatch, self._names(folder / part))):
                    if file[0].startswith(_signed(mark, part, file["stem"])):
                        yield folder / part / file[0], file["stem"]
            for part in [f"{day}/unknown", *named, f"{day}/named", day]:
                with suppress(OSError):
                    (folder / part).rmdir()

    def _names(self, folder: Path) -> list[str]:
        with self._noting_failure(), suppress(FileNotFoundError, NotADirectoryError):
            return os.listdir(folder)  # noqa: PTH208
        return []

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._failures.append(_not_done(error, "moved or deleted"))
        except GaitpipeError as error:
            self._failures.append(error)


def write(path: Path, data: bytes) -> None:
    """The file appears whole. A draft that a kill leaves is signed too, so the next sweep deletes it."""
    draft = path.with_suffix(_DRAFT)
    try:
        make_folder(path.parent)
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise _not_done(error, "written") from error
    except GaitpipeError as error:
        raise GaitpipeError(error, "not_kept") from error


def _move(file: Path, target: Path, new_source: str | None) -> None:
    if target != file:
        make_folder(target.parent)
        file.replace(target)
    if new_source is not None and file.suffix == WALK:
        with suppress(WalkFormatError):
            write(target, encode_walk(replace(load_walk(target), source=new_source)))


def _signed(mark: str, part: str, stem: str) -> str:
    (secret, *forks), event = mark.split(), int(stem.rpartition("-")[2])
    earlier = [fork for fork in forks if int(fork.partition("@")[0]) < event]
    signature = hashlib.sha256(" ".join([secret, *earlier, name_key(part), stem]).encode()).hexdigest()
    return f"{stem}-{signature[:10]}"


def _secret(database: Database) -> str:
    return str(database.state("mark")).partition(" ")[0]


def _as_stored(path: Path) -> bytes:
    return os.fsencode(os.path.realpath(path))


def _path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))


def _not_done(error: OSError, verb: str) -> GaitpipeError:
    problem = f"{error.filename or 'A kept walk'} can't be {verb} ({error.strerror})."
    return GaitpipeError(f"{problem} Check the free space and the permissions.", "not_kept")
