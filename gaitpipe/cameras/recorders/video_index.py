"""Index a folder's videos by time and by size, to find those that overlap or repeat one."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from .video import Video

_MOST_VIDEOS = 20_000
_NEAR = 48
"""So many videos on either side of one count as near it."""
_LEAST_OVERLAP = 1.5
"""Seconds. Consecutive videos may seem to share up to this, since their names are rounded."""
_LONGEST_VIDEO = 4 * 3600
"""Seconds."""
_ASSUMED_LENGTH = 5.0
"""Seconds, for a video whose header states none."""
_MOST_OF_ONE_SIZE = 8
"""So many videos are tried as copies of one. Some recorders give all their files one size."""


class Overlap(NamedTuple):
    """Another video that was filmed at the same time as a first."""

    video: Video
    shift: float
    """Its time at the first video's time 0, as far as their names tell."""


class _SizeKey(NamedTuple):
    size: int
    is_dated: bool


class VideoIndex:
    """A folder's videos. Iterating gives them in the order of their times."""

    def __init__(self) -> None:
        self._by_time: list[Video] = []
        self._by_path: dict[Path, Video] = {}
        self._by_size: defaultdict[_SizeKey, dict[Path, Video]] = defaultdict(dict)

    def __iter__(self) -> Iterator[Video]:
        return iter(self._by_time.copy())

    def __len__(self) -> int:
        return len(self._by_time)

    def add(self, videos: Iterable[Video]) -> None:
        """Add videos, each in place of any earlier state of its file."""
        for video in sorted(videos, key=_time_key):
            self._remove(video.path)
            insort(self._by_time, video, key=_time_key)
            self._by_path[video.path] = video
            self._by_size[_size_key(video)][video.path] = video

    def keep_only(self, paths: Collection[Path]) -> None:
        for path in self._by_path.keys() - paths:
            self._remove(path)

    def trim(self) -> None:
        """Drop the oldest videos, since a recorder may keep hundreds of thousands.

        Call this only once they have been read.
        """
        for video in self._by_time[:-_MOST_VIDEOS]:
            self._remove(video.path)

    def near(self, video: Video) -> list[Video]:
        """Return the other videos around one, in order."""
        position = self._position(video)
        around = self._by_time[max(position - _NEAR, 0) : position + _NEAR]
        return [other for other in around if other.path != video.path]

    def overlapping(self, video: Video, is_wanted: Callable[[Video], bool]) -> Iterator[Overlap]:
        """Yield the videos that were filmed while one was. Only wanted ones are opened."""
        for other in filter(is_wanted, self.near(video)):
            shift = _shift_if_overlapping(video, other)
            if shift is not None:
                yield Overlap(other, shift)
        for other in filter(is_wanted, self._possible_copies(video)):
            yield Overlap(other, 0)

    def earlier_names(self, video: Video) -> set[str]:
        """Return the paths that a video may have had while it was being written."""
        names = {other.relative for other in self.near(video) if video.has_grown_from(other)}
        # ZoneMinder may have renamed its draft between two runs, so that it was never indexed.
        names.add(PurePosixPath(video.relative).with_stem("incomplete").as_posix())
        return names

    def _possible_copies(self, video: Video) -> list[Video]:
        """Return the videos of the same size, where one of the two has no time to be found by."""
        size = video.version.size
        undated = self._latest_with(_SizeKey(size, is_dated=False))
        if video.start is not None:
            return undated
        copies = self._latest_with(_SizeKey(size, is_dated=True))
        for other in undated:
            is_elsewhere = other.clues.lasting_folders != video.clues.lasting_folders
            if other.path.name == video.path.name and is_elsewhere:
                copies.append(other)
        return copies

    def _latest_with(self, key: _SizeKey) -> list[Video]:
        videos = self._by_size.get(key, {})
        return list(islice(reversed(videos.values()), _MOST_OF_ONE_SIZE))

    def _position(self, video: Video) -> int:
        return bisect_left(self._by_time, _time_key(video), key=_time_key)

    def _remove(self, path: Path) -> None:
        video = self._by_path.pop(path, None)
        if video is None:
            return
        del self._by_time[self._position(video)]
        key = _size_key(video)
        del self._by_size[key][path]
        if not self._by_size[key]:
            del self._by_size[key]


def _rough_time(video: Video) -> float:
    """Return a Unix time for a video, without opening it."""
    return video.start or video.version.seconds


def _time_key(video: Video) -> tuple[float, str]:
    return _rough_time(video), str(video.path)


def _size_key(video: Video) -> _SizeKey:
    return _SizeKey(video.version.size, is_dated=video.start is not None)


def _shift_if_overlapping(video: Video, other: Video) -> float | None:
    """Return the other's time at a video's time 0, or None if the two don't overlap."""
    if abs(_rough_time(video) - _rough_time(other)) > _LONGEST_VIDEO:
        return None
    own_start = _start(video)
    other_start = _start(other)
    if own_start is None or other_start is None:
        return None
    shift = own_start - other_start
    earlier = other if shift > 0 else video
    shared_seconds = (earlier.header.length or _ASSUMED_LENGTH) - abs(shift)
    return shift if shared_seconds > _LEAST_OVERLAP else None


def _start(video: Video) -> float | None:
    """Return the Unix time at which a video began, by its path or else by its header."""
    if video.start is not None:
        return video.start
    recorded = video.header.recorded
    return recorded.timestamp() if recorded else None
