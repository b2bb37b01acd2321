"""Tell a camera that has stopped from one that records only when something moves.

A recorder that films all the time begins its videos at even intervals. Only such a one is expected
to go on, and counts as stalled if it doesn't.
"""

import math
import time
from collections.abc import Iterable
from itertools import pairwise

from .video import Video

_LEAST_EVEN_SECONDS = 600.0
_LEAST_EVEN_INTERVALS = 5
"""The intervals must have been even for so many seconds, and so many times in a row."""
_MOST_STARTS = 400
"""So many videos' starts are remembered."""
_TOLERANCE = 0.25
"""The share by which an even interval may differ from the last, since cuts wait for a key frame."""
_ROUNDING = 1
"""Seconds by which it may differ besides, since names are rounded."""
_GRACE = 60.0
"""Seconds by which a video may be late, beyond a whole interval."""


class StallDetector:
    """Follows one camera's videos."""

    def __init__(self) -> None:
        self._starts: list[float] = []
        """By the camera's clock."""
        self._last_change = 0.0
        """By this computer's clock."""
        self._deadline = math.inf
        """The Unix time by which another video should have come."""

    @property
    def is_stalled(self) -> bool:
        return time.time() > self._deadline

    def see(self, videos: Iterable[Video]) -> None:
        """Take note of videos that are new or have changed."""
        changes_by_start = {
            video.start: video.version.seconds for video in videos if video.start is not None
        }
        self._starts = sorted({*self._starts, *changes_by_start})[-_MOST_STARTS:]
        self._last_change = max([self._last_change, *changes_by_start.values()])
        self._deadline = self._last_change + 2 * self._even_interval() + _GRACE

    def _even_interval(self) -> float:
        """Return the seconds between the latest videos, or infinity if they are not even."""
        intervals = [later - earlier for earlier, later in pairwise(self._starts)]
        if not intervals:
            return math.inf
        latest = intervals[-1]
        for count, interval in enumerate(reversed(intervals), 1):
            if abs(interval - latest) > _TOLERANCE * latest + _ROUNDING:
                break
            if count >= _LEAST_EVEN_INTERVALS and count * latest >= _LEAST_EVEN_SECONDS:
                return latest
        return math.inf
