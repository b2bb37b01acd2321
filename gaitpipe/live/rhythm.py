"""Tell a camera that has stopped from one that records only when something moves."""

import math
import time
from collections.abc import Iterable
from itertools import pairwise

from .video import Video

_UNBROKEN = 600.0
_FEWEST = 5
"""Seconds and videos. A recorder that has kept its beat for so long is expected to go on."""
_REMEMBERED = 400
_OFF_BEAT = 0.25
"""The share by which a video's length may differ from the last, since cuts wait for a key frame."""
_GRACE = 60.0


class Rhythm:
    def __init__(self) -> None:
        self._starts: list[float] = []
        self._changed = 0.0
        self._due = math.inf

    @property
    def is_overdue(self) -> bool:
        return time.time() > self._due

    def see(self, videos: Iterable[Video]) -> None:
        """The beat goes by the camera's clock, and what is due by this computer's."""
        dated = {each.start: each.version.modified / 1e9 for each in videos if each.start is not None}
        self._starts = sorted({*self._starts, *dated})[-_REMEMBERED:]
        self._changed, self._due = max([self._changed, *dated.values()]), math.inf
        lengths = [later - earlier for earlier, later in pairwise(self._starts)][::-1]
        for count, length in enumerate(lengths, 1):
            if abs(length - lengths[0]) > _OFF_BEAT * lengths[0] + 1:
                return
            if count >= _FEWEST and count * lengths[0] >= _UNBROKEN:
                self._due = self._changed + 2 * lengths[0] + _GRACE
                return
