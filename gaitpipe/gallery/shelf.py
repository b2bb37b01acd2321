"""The files of kept walks, as `DAY/named/NAME/*.npz` and `DAY/unknown/*.npz` in a folder of the user's.

The gallery says what should be there, and `sweep` makes it so. Each file's name ends in a hash of the
gallery's secret mark and of the file's own place. So no other gallery's file is ever touched, nor one that
the user has moved or renamed.
"""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..errors import GaitpipeError
from ..output.files import make_folder, safe_name
from ..walkfile import WalkFormatError, encode_walk, load_walk
from .names import name_key
from .people import Person

WALK, PICTURE, _DRAFT = ".npz", ".jpg", ".draft"

_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_FILE = re.compile(rf"(?P<stem>[0-9.-]+)-[0-9a-f]{{10}}(?P<suffix>\{WALK}|\{PICTURE}|\{_DRAFT})")


class Shelf:
    def __init__(self, mark: str, people: Iterable[Person]) -> None:
        self._mark, self._people = mark, set(people)
        self._spellings = Counter(name_key(person.name) for person in self._people)
        self._failures: list[OSError] = []

    def place(self, day: str, stem: str, person: Person | None) -> str:
        """Return where a kept walk belongs within its folder, less the suffix."""
        if person is None:
            return self._signed(f"{day}/unknown", stem)
        # Where file names ignore case, Walker and walker would otherwise share a folder.
        twin = f"-{person.id:x}" if self._spellings[name_key(person.name)] > 1 else ""
        return self._signed(f"{day}/named/{safe_name(person.name)}{twin}", stem)

    def sweep(self, folder: Path, places: Mapping[str, str]) -> set[str]:
        """Move this gallery's files to their `places`, given by stem, and delete those that have none.

        Returns the stems that are there. What can't be done waits for `raise_failure`, and the rest is done.
        """
        found, failures = set(), self._failures
        for part in _parts(folder, failures):
            for file in map(_FILE.fullmatch, _names(folder / part, failures)):
                if not file or f"{part}/{file[0]}" != self._signed(part, file["stem"]) + file["suffix"]:
                    continue
                try:
                    if file["suffix"] == _DRAFT or file["stem"] not in places:
                        (folder / part / file[0]).unlink(missing_ok=True)
                        continue
                    found.add(file["stem"])
                    if (place := places[file["stem"]] + file["suffix"]) != f"{part}/{file[0]}":
                        make_folder((folder / place).parent)
                        (folder / part / file[0]).replace(folder / place)
                except OSError as error:
                    failures.append(error)
            for each in (Path(part), *Path(part).parents[:-1]):
                with suppress(OSError):
                    (folder / each).rmdir()
        return found

    def correct_source(self, path: Path, source: str) -> None:
        with suppress(WalkFormatError):
            write(path, encode_walk(replace(load_walk(path), source=source)))

    def raise_failure(self) -> None:
        if self._failures:
            raise _not_done(self._failures[0], "moved or deleted")

    def _signed(self, part: str, stem: str) -> str:
        signature = hashlib.sha256(f"{self._mark} {name_key(part)} {stem}".encode()).hexdigest()
        return f"{part}/{stem}-{signature[:10]}"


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


def _parts(folder: Path, failures: list[OSError]) -> Iterator[str]:
    """The subfolders that can hold kept walks."""
    for day in filter(_DAY.fullmatch, _names(folder, failures)):
        yield f"{day}/unknown"
        yield from (f"{day}/named/{name}" for name in _names(folder / day / "named", failures))


def _names(folder: Path, failures: list[OSError]) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        failures.append(error)
    return []


def _not_done(error: OSError, verb: str) -> GaitpipeError:
    return GaitpipeError(
        f"{error.filename or 'A kept walk'} can't be {verb} ({error.strerror}). "
        "Check the free space and the permissions.",
        "not_kept",
    )
