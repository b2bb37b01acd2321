"""Keep the walks that a camera saw for some days, as `DAY/named/NAME/*.npz` and `DAY/unknown/*.npz`."""

import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ..errors import GaitpipeError
from ..output.files import clear_ours, is_ours, safe_name
from ..stages.walk import Walk
from ..walkfile import save_walk

DEFAULT_DAYS = 7.0

_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
_WALKS = "*.npz"


class KeptWalks:
    """Only files that gaitpipe wrote there are ever deleted. One that is moved or renamed is the user's."""

    def __init__(self, folder: Path, days: float = DEFAULT_DAYS) -> None:
        if not days > 0:
            raise GaitpipeError(f"Walks must be kept for a positive number of days, not {days}.")
        self._folder, self._days = folder, days

    def add(self, walk: Walk, name: str | None) -> Path:
        now = datetime.now()
        whose = Path("unknown") if name is None else Path("named", safe_name(name))
        path = self._folder / f"{now:%Y-%m-%d}" / whose / f"{now:%H-%M-%S.%f}.npz"
        save_walk(walk, path)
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
        """Delete the walks that were given this name."""
        self._delete(folder for folder in self._named() if folder.name == safe_name(name))

    def keep_only(self, names: Iterable[str]) -> None:
        """Delete the walks that were given any name but these."""
        wanted = {safe_name(name).casefold() for name in names}
        self._delete(folder for folder in self._named() if folder.name.casefold() not in wanted)

    def _named(self) -> list[Path]:
        return list(self._folder.glob(f"{_DAY}/named/*/"))

    def _delete(self, folders: Iterable[Path]) -> None:
        for folder in folders:
            clear_ours(folder, _WALKS)
            _tidy(folder)


def _tidy(folder: Path) -> None:
    """Remove the folder if it is empty, and likewise those above it, up to the day's."""
    for each in [folder, *folder.parents][: 3 if folder.parent.name == "named" else 2]:
        clear_ours(each)
