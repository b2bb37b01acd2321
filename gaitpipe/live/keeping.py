"""Keep the walks that a camera saw for some days, as `DAY/named/NAME/*.npz` and `DAY/unknown/*.npz`."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path

from ..errors import GaitpipeError
from ..gallery import Entry
from ..output.files import clear_ours, is_ours, safe_name, write_bytes, write_text
from ..stages.walk import Walk
from ..walkfile import save_walk

DEFAULT_DAYS = 7.0

_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
_WALKS = "*.npz"
_ENROLLED = ".gaitpipe-enrolled"
"""In a person's folder, a hash of each of their enrolled walks. It tells a renaming from an erasure."""


class KeptWalks:
    """Only files that gaitpipe wrote there are ever deleted. One that is moved or renamed is the user's."""

    def __init__(self, folder: Path, days: float = DEFAULT_DAYS) -> None:
        if not days > 0:
            raise GaitpipeError(f"Walks must be kept for a positive number of days, not {days}.")
        self._folder, self._days = folder, days
        self._enrolled: dict[str, set[str]] = {}
        """The hashes of each person's enrolled walks, by the name of their folder."""

    def add(self, walk: Walk, name: str | None) -> Path:
        now = datetime.now()
        whose = Path("unknown") if name is None else Path("named", safe_name(name))
        path = self._folder / f"{now:%Y-%m-%d}" / whose / f"{now:%H-%M-%S.%f}.npz"
        save_walk(walk, path)
        if name is not None:
            self._note_owner(path.parent)
        return path

    def unknown(self) -> list[Path]:
        """Return the walks that got no name, the oldest first."""
        return sorted(self._folder.glob(f"{_DAY}/unknown/{_WALKS}"))

    def expire(self) -> None:
        oldest = time.time() - self._days * 24 * 3600
        for folder in [*self._folder.glob(f"{_DAY}/unknown"), *self._named()]:
            # Another program may move or delete a walk at any moment.
            for path in list(folder.glob(_WALKS)):
                with suppress(FileNotFoundError):
                    if path.stat().st_mtime < oldest and is_ours(path):
                        path.unlink()
            _tidy(folder)

    def forget(self, name: str) -> None:
        """Delete the walks of someone who is known to be erased."""
        for folder in self._named():
            if folder.name == safe_name(name):
                clear_ours(folder, _WALKS)
                _tidy(folder)

    def follow(self, entries: Iterable[Entry]) -> None:
        """Given the whole gallery, delete the walks of anyone erased, and move those of anyone renamed."""
        enrolled = defaultdict(set)
        for entry in entries:
            enrolled[safe_name(entry.name)].add(sha256(f"{entry.digest} {entry.start}".encode()).hexdigest())
        self._enrolled = dict(enrolled)
        for folder in self._named():
            if folder.name in enrolled:
                self._note_owner(folder)
            elif new_name := self._renamed(folder):
                self._move(folder, folder.with_name(new_name))
            else:
                clear_ours(folder, _WALKS)
            _tidy(folder)

    def _renamed(self, folder: Path) -> str | None:
        """Return who now has every enrolled walk of the folder's person."""
        note = folder / _ENROLLED
        hashes = set(note.read_text().split()) if is_ours(note) else set()
        return next((name for name, own in self._enrolled.items() if hashes and hashes <= own), None)

    def _move(self, folder: Path, to: Path) -> None:
        # Where names ignore case, a new spelling may be the same folder.
        if to.exists() and to.samefile(folder):
            folder.rename(to)
            return
        for path in list(filter(is_ours, folder.glob(_WALKS))):
            status = path.stat()
            write_bytes(to / path.name, path.read_bytes())
            os.utime(to / path.name, ns=(status.st_atime_ns, status.st_mtime_ns))
            self._note_owner(to)
            path.unlink()

    def _note_owner(self, folder: Path) -> None:
        write_text(folder / _ENROLLED, "\n".join(sorted(self._enrolled.get(folder.name, ()))))

    def _named(self) -> list[Path]:
        return list(self._folder.glob(f"{_DAY}/named/*/"))


def _tidy(folder: Path) -> None:
    """Remove the folder if it holds no walk, and likewise those above it, up to the day's."""
    if not any(folder.glob(_WALKS)):
        for each in [folder, *folder.parents][: 3 if folder.parent.name == "named" else 2]:
            clear_ours(each, _ENROLLED)
