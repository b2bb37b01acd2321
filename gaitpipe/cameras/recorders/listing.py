"""Keep the list of a folder's videos up to date, cheaply enough to do so a few times a second.

It polls, since network shares send no notice of changes. To save time, only the subfolders that a
recorder is writing to are listed at every look.
"""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...inputs import IGNORE_MARKER, SYSTEM_FOLDERS, VIDEO_SUFFIXES
from ...stages.decode.pictures.numbering import is_picture
from ...stages.decode.wall_clock import without_draft_ending

_IN_USE_FOR = 120.0
"""Seconds after a change for which a folder is listed at every look, as its files may grow."""
_RELIST_EVERY = 30.0
"""Seconds between listings of any other folder that seems unchanged."""
_FRIGATE_FOLDERS = {"recordings", "clips", "exports"}


class Version(NamedTuple):
    """A file's size and last change, which tell whether it has changed."""

    size: int
    modified: int
    """Nanoseconds."""

    @property
    def seconds(self) -> float:
        """The Unix time of its last change."""
        return self.modified / 1e9

    @classmethod
    def of(cls, path: Path | os.DirEntry[str]) -> "Version | None":
        """Return None if the file can't be reached."""
        try:
            # On Windows a `DirEntry` lags behind a file that is being written, so it is not asked.
            status = os.stat(path)  # noqa: PTH116
        except OSError:
            return None
        return cls(status.st_size, status.st_mtime_ns)


class _FolderVersion(NamedTuple):
    inode: int
    modified: int
    """Nanoseconds."""


@dataclass
class _Contents:
    """What one folder held when it was last listed. The times are by `time.monotonic`."""

    version: _FolderVersion | None = None
    videos: dict[str, Version] = field(default_factory=dict)
    subfolders: list[str] = field(default_factory=list)
    picture_count: int = 0
    listed_at: float = 0
    in_use_until: float = 0

    def may_be_stale(self, version: _FolderVersion) -> bool:
        now = time.monotonic()
        is_in_use = now < self.in_use_until
        is_due = now > self.listed_at + _RELIST_EVERY
        return version != self.version or is_in_use or is_due


class Listing:
    """The videos in a folder and its subfolders, as of the last `look`."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._folders: dict[str, _Contents] = {}
        self.subfolder_error: OSError | None = None
        """Why some folder below the root could not be listed."""

    def paths(self) -> list[Path]:
        paths = []
        for folder, contents in self._folders.items():
            paths += [Path(folder, name) for name in contents.videos]
        return paths

    @property
    def has_videos(self) -> bool:
        return any(contents.videos for contents in self._folders.values())

    @property
    def has_frames(self) -> bool:
        """Whether some folder holds several still pictures."""
        return any(contents.picture_count > 1 for contents in self._folders.values())

    def forget(self, path: Path) -> None:
        """Have the next look return this video as new, if it is there."""
        contents = self._folders.get(str(path.parent))
        if contents:
            contents.videos.pop(path.name, None)
            contents.version = None

    def look(self) -> dict[Path, Version]:
        """Return the videos that are new or have changed since the last look.

        Raises:
            OSError: The root can't be listed.
        """
        earlier = self._folders
        self._folders = {}
        self.subfolder_error = None
        changed: dict[Path, Version] = {}
        visited = set()
        to_visit = [str(self._root)]
        while to_visit:
            folder = to_visit.pop()
            known = earlier.get(folder) or _Contents()
            try:
                status = os.stat(folder)  # noqa: PTH116
                # Links may lead to a folder twice. Some file systems have no inode numbers.
                identity = (status.st_dev, status.st_ino or folder)
                if identity in visited:
                    continue
                visited.add(identity)
                contents = self._refreshed(folder, status, known)
            except OSError as error:
                is_root = not self._folders
                if is_root:
                    raise
                if not isinstance(error, FileNotFoundError):
                    self.subfolder_error = error
                continue

            if contents is not known:
                for name, version in contents.videos.items() - known.videos.items():
                    changed[Path(folder, name)] = version
            self._folders[folder] = contents
            to_visit += contents.subfolders
        return changed

    def _refreshed(self, folder: str, status: os.stat_result, known: _Contents) -> _Contents:
        """List a folder again, unless what is `known` of it can be trusted."""
        version = _FolderVersion(status.st_ino, status.st_mtime_ns)
        if not known.may_be_stale(version):
            return known

        contents = _Contents(version, listed_at=time.monotonic(), in_use_until=known.in_use_until)
        with os.scandir(folder) as listing:
            entries = {entry.name: entry for entry in listing}
        if IGNORE_MARKER in entries and folder != str(self._root):
            return contents
        # Frigate also keeps previews and exports, which show the same walks again.
        if entries.keys() >= _FRIGATE_FOLDERS:
            entries = {"recordings": entries["recordings"]}
        for entry in entries.values():
            self._add_entry(contents, entry)

        changes = [video.modified for video in contents.videos.values()]
        last_change = max([version.modified, *changes]) / 1e9
        is_recent = abs(time.time() - last_change) < _IN_USE_FOR
        has_changed = known.version is not None and contents.videos != known.videos
        if is_recent or has_changed:
            contents.in_use_until = contents.listed_at + _IN_USE_FOR
        return contents

    def _add_entry(self, contents: _Contents, entry: os.DirEntry[str]) -> None:
        name = entry.name
        if name.startswith(".") or name in SYSTEM_FOLDERS or self._is_redundant_link(entry):
            return
        if entry.is_dir():
            contents.subfolders.append(str(Path(entry)))
        elif _is_video(name):
            version = Version.of(entry)
            if version:
                contents.videos[name] = version
        if is_picture(name):
            contents.picture_count += 1

    def _is_redundant_link(self, entry: os.DirEntry[str]) -> bool:
        """Whether it is a link to something that is listed anyway, or to above the root."""
        if not entry.is_symlink():
            return False
        target = Path(os.path.realpath(entry))
        root = Path(os.path.realpath(self._root))
        return target.is_relative_to(root) or root.is_relative_to(target)


def _is_video(name: str) -> bool:
    return without_draft_ending(name).lower().endswith(VIDEO_SUFFIXES)
