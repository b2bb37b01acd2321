"""Choose the frames of a fast video that analysis would drop, so that they needn't be decoded."""

import math

from ..sampling import LARGE_PICTURE, analysis_rate
from .decoder import Packet

_TIMING_TOLERANCE = 0.1
"""The share of a frame by which a timestamp may be off. Matroska rounds them to milliseconds."""
_MOST_B_FRAMES = 16
"""The most B-frames that come in a row."""


class SpareFrames:
    """Wants one frame in every few, and calls the others spare.

    The decoder leaves out a spare frame, unless others are predicted from it.
    """

    def __init__(self, pixels: int, interval: float, *, time_base: float, first_tick: int) -> None:
        """
        Args:
            pixels: The size of the pictures that are analysed.
            interval: The stated seconds from frame to frame.
            time_base: The seconds in one tick of a timestamp.
            first_tick: The timestamp of frame 0.
        """
        self._stride = math.ceil(1 / interval / analysis_rate(pixels))
        self._frames_per_tick = time_base / interval
        self._first_tick = first_tick
        # Each realignment leaves a longer gap, which is worth it only where decoding is costly.
        self._may_realign = pixels > LARGE_PICTURE
        self._wanted = 0
        """The number of one frame that is wanted. The others are whole strides from it."""
        self._anchor = 0
        """The number of the latest frame that is not a B-frame."""

    def is_spare(self, packet: Packet) -> bool:
        """Whether a packet's frame is not wanted. Give packets in the order of their decoding."""
        if self._stride == 1 or packet.pts is None or not packet.duration:
            return False
        position = (packet.pts - self._first_tick) * self._frames_per_tick
        number = round(position)

        # Only a frame that keeps to the stated rate is sure to have a decoded neighbour.
        position_error = abs(position - number)
        duration_error = abs(packet.duration * self._frames_per_tick - 1)
        if max(position_error, duration_error) >= _TIMING_TOLERANCE:
            return False

        if self._may_realign:
            self._align_with_anchors(number)
        return (number - self._wanted) % self._stride != 0

    def _align_with_anchors(self, number: int) -> None:
        """Prefer the frames that B-frames are predicted from, since those are decoded anyway."""
        ahead = number - self._anchor
        is_b_frame = -_MOST_B_FRAMES <= ahead <= 0
        if is_b_frame:
            return
        if ahead % self._stride == 0:
            self._wanted = number
        self._anchor = number
