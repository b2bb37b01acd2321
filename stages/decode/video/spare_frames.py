"""Choose the frames of a fast video that the analysis would drop, so that they needn't be decoded."""

import math

from ..sampling import LARGE_PICTURE, analysis_rate
from .decoder import Packet

_ON_TIME = 0.1
"""The share of a frame by which a stamp may be off the stated rate. Matroska rounds to milliseconds."""
_MOST_B_FRAMES = 16


class Thinning:
    """Wants one frame in every few. The decoder leaves out the others, unless more is predicted from them."""

    def __init__(self, pixels: int, interval: float, *, time_base: float, first_tick: int) -> None:
        """`interval` is the stated time from frame to frame, and `time_base` that of a tick."""
        self._stride = math.ceil(1 / interval / analysis_rate(pixels))
        self._frames_a_tick = time_base / interval
        self._first_tick = first_tick
        # Each change of step leaves a longer gap, which is worth it only where decoding is dear.
        self._keeps_step = pixels > LARGE_PICTURE
        self._wanted = self._anchor = 0
        """The numbers of a frame that is wanted, and of the latest that is no B-frame."""

    def is_spare(self, packet: Packet) -> bool:
        """Takes packets in the order of their decoding."""
        if self._stride == 1 or packet.pts is None or not packet.duration:
            return False
        exact = (packet.pts - self._first_tick) * self._frames_a_tick
        number = round(exact)
        # Only a frame that keeps to the stated rate is sure to have a decoded neighbour.
        if max(abs(exact - number), abs(packet.duration * self._frames_a_tick - 1)) >= _ON_TIME:
            return False
        if self._keeps_step:
            self._follow(number)
        return (number - self._wanted) % self._stride != 0

    def _follow(self, number: int) -> None:
        """Fall into step with the frames that B-frames are predicted from, which are decoded anyway."""
        ahead = number - self._anchor
        if -_MOST_B_FRAMES <= ahead <= 0:
            return
        if ahead % self._stride == 0:
            self._wanted = number
        self._anchor = number
