"""Tell from a few of a video's pictures whether its scene has changed, apart from a burnt-in clock."""

from collections import deque

import cv2
import numpy as np

from ....arrays import Gray
from ....geometry import Box, outlines
from ...sampling import CHANGED_PIXELS, changed_pixels

_CHANGED_GREYS = 12
"""Key frames are compressed apart, so they differ more than neighbouring frames. No fainter body is found."""
_TALLEST_CLOCK = 1 / 14
"""The share of the picture's height that a burnt-in clock may have."""
_DIGIT_GAP = np.ones((3, 11), np.uint8)
"""Joins the digits of a clock, in the shrunken picture, into one patch."""
_CLOCK_JITTER = 2
"""Pixels by which the edges of a clock's patch move with the shapes of its digits."""
_CLOCK_LENGTH = 5
"""Its heights. That is the length of the hours, minutes and seconds."""
_REMEMBERED = 8
"""Comparisons, and the patches of each."""
_TICKS = 3
"""A clock changes in at least so many of them."""


class Stillness:
    """Compares each shrunken picture with the one before it."""

    def __init__(self) -> None:
        self._small: Gray = np.zeros((0, 0), np.uint8)
        self._quiet = self._small
        """The last picture of a still scene, or else the first."""
        self._low_patches: deque[list[Box]] = deque(maxlen=_REMEMBERED)
        self.clocks: list[Box] = []
        """Where changes don't count."""

    @property
    def has_begun(self) -> bool:
        return bool(self._small.size)

    def lasts_until(self, small: Gray) -> bool:
        """Whether the scene is as it was in the last picture, or is back to when it was last still."""
        before, self._small = self._small, small
        if before.shape != small.shape:
            self._quiet = small
            return False
        patches = _changes(before, small)
        self._find_clocks(patches)
        is_still = self._are_clocks(patches) or self._are_clocks(_changes(self._quiet, small))
        if is_still:
            self._quiet = small
        return is_still

    def _are_clocks(self, patches: list[Box]) -> bool:
        return all(any(_holds(clock, patch) for clock in self.clocks) for patch in patches)

    def _find_clocks(self, patches: list[Box]) -> None:
        """A clock changes a low, wide patch that always ends at its last digit. A walker moves on."""
        tallest = _TALLEST_CLOCK * len(self._small)
        low = [box for box in patches if box.height <= min(tallest, box.width)]
        self._low_patches.append(low[:_REMEMBERED])
        recent = {box for earlier in self._low_patches for box in earlier}
        self.clocks = [_whole_clock(box) for box in recent if self._ticks(box) >= _TICKS]

    def _ticks(self, box: Box) -> int:
        return sum(any(_end_alike(box, each) for each in earlier) for earlier in self._low_patches)


def _changes(before: Gray, after: Gray) -> list[Box]:
    changed = changed_pixels(before, after, _CHANGED_GREYS)
    boxes = [Box.around(outline) for outline in outlines(cv2.dilate(changed, _DIGIT_GAP))]
    return [box for box in boxes if cv2.countNonZero(changed[box.window()]) > CHANGED_PIXELS]


def _end_alike(first: Box, second: Box) -> bool:
    return abs(first.right - second.right) <= _CLOCK_JITTER and first.share_within(second) > 0


def _whole_clock(digits: Box) -> Box:
    """It reaches one digit farther, since pictures that are ten seconds apart share their last."""
    width = max(digits.width, _CLOCK_LENGTH * digits.height)
    clock = Box(digits.right - width, digits.top, width + digits.height, digits.height)
    return clock.grown(_CLOCK_JITTER, _CLOCK_JITTER)


def _holds(clock: Box, patch: Box) -> bool:
    return clock.union(patch) == clock
