"""Tell from a video's key frames, and glimpses of the rest, whether anything happened between them."""

from collections.abc import Iterable

import cv2
import numpy as np

from ..arrays import Gray
from ..geometry import Box, outlines, shrunken
from .sampling import CHANGED_PIXELS, changed_pixels

_CHANGED_GREYS = 12
"""Key frames are compressed apart, so they differ more than neighbouring frames. No fainter body is found."""
_TALLEST_CLOCK = 1 / 14
"""The share of the picture's height that a burnt-in clock may have."""
_DIGIT_GAP = np.ones((3, 11), np.uint8)
"""Joins the digits of a clock, in the shrunken picture, into one patch."""
_CLOCK_JITTER = 2
"""Pixels by which the end of a clock's patch moves with the shape of its last digit."""
_MISSING_GREY = 128
"""FFmpeg fills a missing reference with this grey for H.265, and with the last picture for other codecs."""


class Stillness:
    """Compares each key frame with the one before it."""

    def __init__(self) -> None:
        self._small: Gray = np.zeros((0, 0), np.uint8)
        self._low_patches: tuple[list[Box], list[Box]] = [], []
        """Those of the last two changes."""

    def begin(self, picture: Gray) -> None:
        """Take a key frame whose predecessor is unknown."""
        self._small = shrunken(picture)[0]

    def lasts_until(self, key: Gray, glimpses: Iterable[Gray | None]) -> bool:
        """Whether nothing has happened since the last key frame. A glimpse that failed is None."""
        before = self._small
        self.begin(key)
        if before.shape != self._small.shape:
            return False
        patches = _patches(changed_pixels(before, self._small, _CHANGED_GREYS))
        return self._are_a_clock(patches) and all(
            glimpse is not None and self._shows_only(patches, shrunken(glimpse)[0]) for glimpse in glimpses
        )

    def _are_a_clock(self, patches: list[Box]) -> bool:
        """A clock changes a low patch that always ends at its last digit. A walker as low moves on."""
        low = [box for box in patches if box.height <= _TALLEST_CLOCK * len(self._small)]
        is_clock = all(_recurs(box, earlier) for box in low for earlier in self._low_patches)
        self._low_patches = self._low_patches[1], low
        return low == patches and is_clock

    def _shows_only(self, clock: list[Box], glimpse: Gray) -> bool:
        if glimpse.shape != self._small.shape:
            return False
        references = self._small, np.full_like(self._small, _MISSING_GREY)
        changed = min((changed_pixels(each, glimpse) for each in references), key=cv2.countNonZero)
        tallest = 2 * _TALLEST_CLOCK * len(glimpse)
        return all(box.height <= tallest and any(map(box.share_within, clock)) for box in _patches(changed))


def _patches(changed: Gray) -> list[Box]:
    boxes = [Box.around(outline) for outline in outlines(cv2.dilate(changed, _DIGIT_GAP))]
    return [box for box in boxes if cv2.countNonZero(changed[box.window()]) > CHANGED_PIXELS]


def _recurs(box: Box, earlier: list[Box]) -> bool:
    return any(box.share_within(each) and abs(box.right - each.right) <= _CLOCK_JITTER for each in earlier)
