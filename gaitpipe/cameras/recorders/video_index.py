"""The videos of a folder in the order of their times, to find those that lie near one."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from .video import Video

_MOST = 20_000
_NEAR = 48
"""Videos on either side."""
_LEAST_OVERLAP = 1.5
"""Seconds. Videos that only follow on may seem to share less, since their names are rounded."""
_LONGEST_VIDEO = 4 * 3600
_ASSUMED_LENGTH = 5.0
"""Seconds, for a video whose header states none."""
_MOST_OF_ONE_SIZE = 8
"""Some recorders give all their files one size."""

_SizeKey = tuple[int, bool]
"""A video's size, and whether its path dates it."""


class Overlap(NamedTuple):
    """Another video of the same moments."""

    video: Video
    shift: float
    """Its time at the first video's time 0, as far as their names tell."""


class Catalogue:
    def __init__(self) -> None:
        self._by_time: list[Video] = []
        self._by_path: dict[Path, Video] = {}
        self._by_size: defaultdict[_SizeKey, dict[Path, Video]] = defaultdict(dict)

    def __iter__(self) -> Iterator[Video]:
        return iter(self._by_time.copy())

    def __len__(self) -> int:
        return len(self._by_time)

    def add(self, videos: Iterable[Video]) -> None:
        for video in sorted(videos, key=_position):
            self._remove(video.path)
            insort(self._by_time, video, key=_position)
            self._by_path[video.path] = video
            self._by_size[_size_key(video)][video.path] = video

    def keep_only(self, paths: Collection[Path]) -> None:
        for path in self._by_path.keys() - paths:
            self._remove(path)

    def trim(self) -> None:
        """Drop the oldest, once they have been read. A recorder may keep hundreds of thousands."""
        for video in self._by_time[:-_MOST]:
            self._remove(video.path)

    def near(self, video: Video) -> list[Video]:
        """Return the other videos around one, in order."""
        index = bisect_left(self._by_time, _position(video), key=_position)
        around = self._by_time[max(index - _NEAR, 0) : index + _NEAR]
        return [each for each in around if each.path != video.path]

    def concurrent(self, video: Video, is_wanted: Callable[[Video], bool]) -> Iterator[Overlap]:
        """Yield the videos that were filmed while one was. Only wanted ones are opened."""
        for other in filter(is_wanted, self.near(video)):
            shift = _shift(video, other)
            if shift is not None:
                yield Overlap(other, shift)
        for other in filter(is_wanted, self._possible_copies(video)):
            yield Overlap(other, 0)

    def _possible_copies(self, video: Video) -> list[Video]:
        """No time leads from an undated copy to its original, or back, but their size does."""
        size, is_dated = _size_key(video)
        copies = self._latest_with((size, not is_dated))
        if not is_dated:
            for each in self._latest_with((size, False)):
                if each.path.name == video.path.name and each.clues.place != video.clues.place:
                    copies.append(each)
        return copies

    def _latest_with(self, key: _SizeKey) -> list[Video]:
        return list(islice(reversed(self._by_size.get(key, {}).values()), _MOST_OF_ONE_SIZE))

    def earlier_names(self, video: Video) -> set[str]:
        """Return the paths that a video may have had while it was being written."""
        drafts = {each.relative for each in self.near(video) if video.has_grown_from(each)}
        # ZoneMinder may have renamed this one between two runs.
        return {*drafts, PurePosixPath(video.relative).with_stem("incomplete").as_posix()}

    def _remove(self, path: Path) -> None:
        video = self._by_path.pop(path, None)
        if video is None:
            return
        del self._by_time[bisect_left(self._by_time, _position(video), key=_position)]
        key = _size_key(video)
        del self._by_size[key][path]
        if not self._by_size[key]:
            del self._by_size[key]


def _position(video: Video) -> tuple[float, str]:
    return video.start or video.version.seconds, str(video.path)


def _size_key(video: Video) -> _SizeKey:
    return video.version.size, video.start is not None


def _shift(video: Video, other: Video) -> float | None:
    """Return the other's time at a video's time 0, if they overlap."""
    if abs(_position(video)[0] - _position(other)[0]) > _LONGEST_VIDEO:
        return None
    own_start, other_start = _start(video), _start(other)
    if own_start is None or other_start is None:
        return None
    shift = own_start - other_start
    earlier = other if shift > 0 else video
    shared = (earlier.header.length or _ASSUMED_LENGTH) - abs(shift)
    return shift if shared > _LEAST_OVERLAP else None


def _start(video: Video) -> float | None:
    if video.start is not None:
        return video.start
    recorded = video.header.recorded
    return recorded.timestamp() if recorded else None
