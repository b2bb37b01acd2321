"""Keep a list of the videos under a folder up to date, cheaply enough to do so a few times a second.

It looks for itself, since network shares tell of no changes. Only folders in use are listed each time.
"""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...inputs import IGNORE_MARKER, SYSTEM_FOLDERS, VIDEO_SUFFIXES
from ...stages.decode.pictures.numbering import is_picture
from ...stages.decode.wall_clock import without_draft_ending

_IN_USE = 120.0
"""Seconds after a change for which a folder is listed at every look, since its files may still grow."""
_RELIST = 30.0
"""Seconds between listings of any other folder that seems unchanged."""
_FRIGATE = {"recordings", "clips", "exports"}


class Version(NamedTuple):
    """Tells whether a file has changed."""

    size: int
    modified: int
    """Nanoseconds."""

    @property
    def seconds(self) -> float:
        """The Unix time of its last change."""
        return self.modified / 1e9

    @classmethod
    def of(cls, path: Path | os.DirEntry[str]) -> "Version | None":
        # On Windows a folder's entry lags behind a file that is being written, so the file itself is asked.
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116
            return cls(status.st_size, status.st_mtime_ns)
        return None


@dataclass
class _Contents:
    stamp: tuple[int, int] | None = None
    videos: dict[str, Version] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    pictures: int = 0
    listed: float = 0
    in_use_until: float = 0


class Listing:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._folders: dict[str, _Contents] = {}
        self.refused: OSError | None = None
        """Why some folder below the root could not be listed."""

    def paths(self) -> list[Path]:
        return [
            Path(folder, name)
            for folder, contents in self._folders.items()
            for name in contents.videos
        ]

    @property
    def has_videos(self) -> bool:
        return any(contents.videos for contents in self._folders.values())

    @property
    def has_frames(self) -> bool:
        return any(contents.pictures > 1 for contents in self._folders.values())

    def forget(self, path: Path) -> None:
        """Have the next look return this video as new, if it is there."""
        if contents := self._folders.get(str(path.parent)):
            contents.videos.pop(path.name, None)
            contents.stamp = None

    def look(self) -> dict[Path, Version]:
        """Return the videos that are new or have changed. Raises if the root can't be listed."""
        earlier, self._folders, self.refused = self._folders, {}, None
        changed: dict[Path, Version] = {}
        visited, waiting = set(), [str(self._root)]
        while waiting:
            folder = waiting.pop()
            contents = known = earlier.get(folder) or _Contents()
            try:
                status = os.stat(folder)  # noqa: PTH116
                if (identity := (status.st_dev, status.st_ino or folder)) in visited:
                    continue
                visited.add(identity)
                stamp, now = (status.st_ino, status.st_mtime_ns), time.monotonic()
                if stamp != known.stamp or now < known.in_use_until or now > known.listed + _RELIST:
                    contents = self._list(folder, stamp, known)
            except OSError as error:
                if not self._folders:
                    raise
                self.refused = self.refused if isinstance(error, FileNotFoundError) else error
                continue
            if contents is not known:
                for name, version in contents.videos.items() - known.videos.items():
                    changed[Path(folder, name)] = version
            self._folders[folder] = contents
            waiting += contents.folders
        return changed

    def _list(self, folder: str, stamp: tuple[int, int], known: _Contents) -> _Contents:
        contents = _Contents(stamp, listed=time.monotonic(), in_use_until=known.in_use_until)
        with os.scandir(folder) as listing:
            entries = {entry.name: entry for entry in listing}
        if IGNORE_MARKER in entries and folder != str(self._root):
            return contents
        # Beside its recordings, Frigate keeps previews and exports, which show the same passes again.
        if entries.keys() >= _FRIGATE:
            entries = {"recordings": entries["recordings"]}
        for name, entry in entries.items():
            if name.startswith(".") or name in SYSTEM_FOLDERS or self._is_alias(entry):
                continue
            if entry.is_dir():
                contents.folders.append(str(Path(entry)))
            elif _is_video(name) and (version := Version.of(entry)):
                contents.videos[name] = version
            contents.pictures += is_picture(name)
        newest = max([stamp[1], *(version.modified for version in contents.videos.values())]) / 1e9
        if abs(time.time() - newest) < _IN_USE or (known.stamp and contents.videos != known.videos):
            contents.in_use_until = contents.listed + _IN_USE
        return contents

    def _is_alias(self, entry: os.DirEntry[str]) -> bool:
        """What a link within the tree leads to is found under its own name. One to above it is a loop."""
        if not entry.is_symlink():
            return False
        target, root = (Path(os.path.realpath(each)) for each in (entry, self._root))
        return target.is_relative_to(root) or root.is_relative_to(target)


def _is_video(name: str) -> bool:
    return without_draft_ending(name).lower().endswith(VIDEO_SUFFIXES)
