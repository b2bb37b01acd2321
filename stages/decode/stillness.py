"""Tell from a video's key frames whether anything happened between them."""

import math

import cv2
import numpy as np

from ..arrays import Gray
from ..geometry import Box, shrunken
from .sampling import CHANGED_PIXELS, changed_pixels

_CHANGED_GREYS = 12
"""Key frames are compressed apart, so they differ more than neighbouring frames. No fainter body is found."""
_TALLEST_CLOCK = 1 / 14
"""The share of the picture's height that a burnt-in clock may have."""
_DIGIT_GAP = np.ones((3, 11), np.uint8)
"""Joins the digits of a clock, in the shrunken picture, into one patch."""
_CLOCK_JITTER = 2
"""Pixels by which the end of a clock's patch moves with the shape of its last digit."""
_MORE_BYTES = 1.25
"""A stretch that needs this many times the bytes of a still one holds some movement."""


class Stillness:
    """Compares each key frame with the one before it."""

    def __init__(self) -> None:
        self._small: Gray = np.zeros((0, 0), np.uint8)
        self._low_patches: tuple[list[Box], list[Box]] = [], []
        """Those of the last two changes."""
        self._still_bytes = math.inf

    def begin(self, picture: Gray) -> None:
        """Take a key frame whose predecessor is unknown."""
        self._small = shrunken(picture)[0]

    def lasts_until(self, picture: Gray, *, coded_bytes: int) -> bool:
        """Whether nothing has happened since the last key frame, in a video of this size."""
        before, most_bytes = self._small, _MORE_BYTES * self._still_bytes
        self.begin(picture)
        same = before.shape == self._small.shape and self._only_a_clock(before, self._small)
        self._still_bytes = min(coded_bytes, most_bytes if same else self._still_bytes)
        # Someone close to the camera can come and go between two key frames, but takes many bytes to code.
        return same and coded_bytes <= most_bytes

    def _only_a_clock(self, before: Gray, after: Gray) -> bool:
        """A clock changes a low patch that always ends at its last digit. A walker as low moves on."""
        changed = changed_pixels(before, after, _CHANGED_GREYS)
        outlines = cv2.findContours(
            cv2.dilate(changed, _DIGIT_GAP), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        boxes = [Box(*cv2.boundingRect(outline)) for outline in outlines[0]]
        patches = [box for box in boxes if cv2.countNonZero(changed[box.window()]) > CHANGED_PIXELS]
        low = [box for box in patches if box.height <= _TALLEST_CLOCK * len(after)]
        is_clock = all(_recurs(box, earlier) for box in low for earlier in self._low_patches)
        self._low_patches = self._low_patches[1], low
        return low == patches and is_clock


def _recurs(box: Box, earlier: list[Box]) -> bool:
    return any(box.share_within(each) and abs(box.right - each.right) <= _CLOCK_JITTER for each in earlier)
