"""Notice the videos that a recorder puts into a folder, and hand each out once it has stopped growing."""

import math
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from pathlib import Path
from threading import Event
from typing import NamedTuple

import watchfiles

from ..inputs import VIDEO_SUFFIXES, find_clips
from ..progress import check_cancelled
from ..stages.decode.numbering import natural_key
from .journal import Journal, Version

SETTLE = 2.0
"""Seconds for which a file must stay the same to count as complete."""
_LONGEST_SETTLE = 120.0
"""The newest file gets up to this long, once the recorder has been seen to pause in mid-file."""
_RESCAN = 30.0
"""Seconds between looks at the whole folder, since network shares don't tell of changes."""
_POLL_MILLISECONDS = 250


class Video(NamedTuple):
    path: Path
    version: Version


class Arrivals:
    def __init__(
        self, folder: Path, journal: Journal, *, tell: Callable[[str, str], None], stop: Event
    ) -> None:
        """`tell` is given the code and text of each notice."""
        self._folder, self._journal, self._tell, self._stop = folder, journal, tell, stop
        self._identity = _identity(folder)
        self._changes = _changes(folder)
        self._lost = False
        self._paths: list[Path] = []
        self._taken = {path: read.version for path, read in journal.read.items()}
        self._pending: dict[Path, tuple[Version, float]] = {}
        """The videos to come, in order, each with the moment since when it has stayed the same."""
        self._newest_settle = SETTLE
        self._next_scan = -math.inf

    def close(self) -> None:
        self._changes.close()

    def next(self, patience: float = math.inf) -> Video | None:
        """Return the next complete video, or None if none has even been begun after `patience` seconds."""
        deadline = time.monotonic() + patience
        while True:
            check_cancelled(self._stop)
            if video := self._first_settled():
                del self._pending[video.path]
                self._taken[video.path] = video.version
                return video
            if not self._pending and time.monotonic() >= deadline:
                return None
            changed = self._await_changes()
            if changed - {path.name for path in self._pending} or time.monotonic() >= self._next_scan:
                self._scan()

    def give_back(self, videos: Iterable[Video]) -> None:
        """Have these handed out again."""
        for video in videos:
            self._taken.pop(video.path, None)
        self._scan()

    def before(self, path: Path) -> list[Path]:
        """Return the videos that come before this one, the nearest first."""
        return self._paths[: self._paths.index(path)][::-1] if path in self._paths else []

    def _await_changes(self) -> set[str]:
        """Return the names of what has changed within a moment. The folder itself may go and come back."""
        identity = _identity(self._folder)
        # Unmounting a disk leaves another folder, which is empty, under the same name.
        lost = identity is None or (identity != self._identity and not any(self._folder.glob("*")))
        if lost and not self._lost:
            self._tell("disconnected", "the folder is gone, or its disk was unmounted. Waiting for it.")
        elif not lost and (self._lost or identity != self._identity):
            self._changes.close()
            self._changes, self._identity, self._next_scan = _changes(self._folder), identity, -math.inf
            self._tell("connected", "the folder is back.")
        self._lost = lost
        if lost:
            self._stop.wait(_POLL_MILLISECONDS / 1000)
            return set()
        return next(self._changes, set())

    def _first_settled(self) -> Video | None:
        now = time.monotonic()
        for path, (seen, since) in list(self._pending.items()):
            version = _version(path)
            if version is None:
                del self._pending[path]
            elif version != seen:
                self._pending[path] = version, now
            elif now - since >= (self._newest_settle if path == self._paths[-1] else SETTLE):
                return Video(path, version)
        return None

    def _scan(self) -> None:
        paths = (clip.path for clip in find_clips([self._folder]) if _is_video(clip.path.name))
        in_order = sorted(paths, key=lambda path: [natural_key(part) for part in path.parts])
        versions = {path: version for path in in_order if (version := _version(path))}
        self._paths = list(versions)
        # A folder that seems empty may only be unmounted.
        if versions:
            self._follow_removals(versions)
        now = time.monotonic()
        fresh = {path: version for path, version in versions.items() if self._taken.get(path) != version}
        for path in fresh.keys() & self._taken.keys() - self._pending.keys():
            self._learn_pause(self._taken[path], fresh[path])
        self._pending = {path: self._pending.get(path, (version, now)) for path, version in fresh.items()}
        self._next_scan = now + _RESCAN

    def _follow_removals(self, versions: dict[Path, Version]) -> None:
        """Forget the videos that are gone, unless they were only renamed."""
        untaken = {version: path for path, version in versions.items() if path not in self._taken}
        for old in self._journal.read.keys() - versions.keys():
            if new := untaken.pop(self._journal.read[old].version, None):
                self._journal.rename(old, new)
                self._taken[new] = versions[new]
            else:
                self._journal.forget(old)
        self._taken = {path: version for path, version in self._taken.items() if path in versions}

    def _learn_pause(self, taken: Version, grown: Version) -> None:
        pause = (grown.modified - taken.modified) / 1e9
        if grown.size > taken.size and pause < _LONGEST_SETTLE:
            self._newest_settle = min(max(self._newest_settle, 1.5 * pause), _LONGEST_SETTLE)


def _changes(folder: Path) -> Generator[set[str], None, None]:
    batches = watchfiles.watch(
        folder,
        watch_filter=lambda _, path: _is_video(path) or Path(path).is_dir(),
        debounce=_POLL_MILLISECONDS,
        rust_timeout=_POLL_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    with closing(batches), suppress(FileNotFoundError):
        for batch in batches:
            yield {Path(path).name for _, path in batch}


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _is_video(name: str) -> bool:
    return name.lower().endswith(VIDEO_SUFFIXES)


def _version(path: Path) -> Version | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return Version(status.st_size, status.st_mtime_ns)
