"""Tell from a video's key frames whether anything happened between them."""

import math

import cv2
import numpy as np

from ..arrays import Gray
from ..geometry import shrunken
from .sampling import CHANGED_PIXELS, changed_pixels

_CHANGED_GREYS = 12
"""Key frames are compressed apart, so they differ more than neighbouring frames. No fainter body is found."""
_TALLEST_CLOCK = 1 / 14
"""The share of the picture's height that a burnt-in clock may have."""
_DIGIT_GAP = np.ones((3, 11), np.uint8)
"""Joins the digits of a clock, in the shrunken picture, into one patch."""
_MORE_BYTES = 1.25
"""A stretch that needs this many times the bytes of a still one holds some movement."""


class Stillness:
    """Compares each key frame with the one before it."""

    def __init__(self) -> None:
        self._small: Gray | None = None
        self._changed: Gray | None = None
        self._still_bytes = math.inf

    def lasts_until(self, picture: Gray, *, coded_bytes: int | None) -> bool:
        """Whether nothing has happened since the last key frame.

        `coded_bytes` is the size of the video between the two, or None if they are too far apart to tell.
        """
        if not self._looks_the_same(shrunken(picture)[0]) or coded_bytes is None:
            return False
        # Someone close to the camera can come and go between two key frames, but takes many bytes to code.
        most = _MORE_BYTES * self._still_bytes
        self._still_bytes = min(coded_bytes, most)
        return coded_bytes <= most

    def _looks_the_same(self, small: Gray) -> bool:
        before, self._small = self._small, small
        if before is None or before.shape != small.shape:
            self._changed = np.zeros_like(small)
            return False
        changed_before, changed = self._changed, changed_pixels(before, small, _CHANGED_GREYS)
        assert changed_before is not None
        self._changed = changed
        if cv2.countNonZero(changed) <= CHANGED_PIXELS:
            return True
        patches = cv2.findContours(
            cv2.dilate(changed, _DIGIT_GAP), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        for left, top, width, height in map(cv2.boundingRect, patches[0]):
            window = np.s_[top : top + height, left : left + width]
            # A clock changes the same low patch every time. A walker as low as that is soon somewhere new.
            is_clock = height <= _TALLEST_CLOCK * len(small) and changed_before[window].any()
            if not is_clock and cv2.countNonZero(changed[window]) > CHANGED_PIXELS:
                return False
        return True
