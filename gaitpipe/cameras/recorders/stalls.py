"""Tell a camera that has stopped from one that records only when something moves."""

import math
from collections.abc import Iterable
from itertools import pairwise

from .video import Video

_BEAT_SECONDS, _BEAT_VIDEOS = 600.0, 5
"""A recorder whose videos have come at even intervals for so long is expected to go on."""
_REMEMBERED = 400
_OFF_BEAT = 0.25
"""The share by which a video's length may differ from the last, since cuts wait for a key frame."""
_GRACE = 60.0


class Rhythm:
    def __init__(self) -> None:
        self.due = math.inf
        """The Unix time by which another video should have come."""
        self._starts: list[float] = []
        self._changed = 0.0

    def see(self, videos: Iterable[Video]) -> None:
        """The beat goes by the camera's clock, and what is due by this computer's."""
        dated = {each.start: each.version.seconds for each in videos if each.start is not None}
        self._starts = sorted({*self._starts, *dated})[-_REMEMBERED:]
        self._changed = max([self._changed, *dated.values()])
        self.due = self._changed + 2 * self._beat() + _GRACE

    def _beat(self) -> float:
        lengths = [later - earlier for earlier, later in pairwise(self._starts)][::-1]
        for count, length in enumerate(lengths, 1):
            if abs(length - lengths[0]) > _OFF_BEAT * lengths[0] + 1:
                break
            if count >= _BEAT_VIDEOS and count * lengths[0] >= _BEAT_SECONDS:
                return lengths[0]
        return math.inf
