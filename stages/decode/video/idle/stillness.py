"""Tell from a few pictures whether a scene has changed, apart from any burnt-in clock."""

from collections import deque

import cv2
import numpy as np

from ....arrays import Gray
from ....geometry import Box, outlines
from ...sampling import CHANGED_PIXELS, changed_pixels

_CHANGED_GREYS = 12
"""A pixel has changed if it differs by more than this. The later stages find no fainter body.

Key frames are compressed apart from each other, so they differ more than neighbouring frames do.
"""
_DIGIT_GAP = np.ones((3, 11), np.uint8)
"""Joins the digits of a clock, in the shrunken picture, into one patch."""
_TALLEST_CLOCK = 1 / 14
"""The share of the picture's height that a burnt-in clock may have."""
_CLOCK_ASPECT = 5
"""The width of a clock's hours, minutes and seconds, over their height."""
_CLOCK_JITTER = 2
"""Pixels by which the edges of a clock's patch move with the shapes of its digits."""
_RECENT_COMPARISONS = 8
"""Clocks are looked for in so many of the latest comparisons."""
_FEWEST_CLOCK_CHANGES = 3
"""A clock changes in at least so many of those."""
_MOST_PATCHES = 8
"""The most patches that are remembered of one comparison."""


class Stillness:
    """Compares each shrunken picture with the one before it, and learns where clocks are."""

    def __init__(self) -> None:
        self._previous: Gray = np.zeros((0, 0), np.uint8)
        self._last_still = self._previous
        """The last picture of a still scene, or else the first picture."""
        self._flat_patches: deque[list[Box]] = deque(maxlen=_RECENT_COMPARISONS)
        """For each recent comparison, the changed patches that have the shape of a line of text."""
        self.clocks: list[Box] = []
        """Where changes don't count."""

    @property
    def has_begun(self) -> bool:
        """Whether it has been given a picture."""
        return self._previous.size > 0

    def remains_still(self, small: Gray) -> bool:
        """Take the next picture, and return whether the scene is still.

        It is, if it is as in the picture before, or is back to how it was when it was last still.
        """
        previous = self._previous
        self._previous = small
        if previous.shape != small.shape:
            self._last_still = small
            return False

        patches = _changed_patches(previous, small)
        self._find_clocks(patches)
        is_still = self._are_all_clocks(patches)
        if not is_still:
            is_still = self._are_all_clocks(_changed_patches(self._last_still, small))
        if is_still:
            self._last_still = small
        return is_still

    def _are_all_clocks(self, patches: list[Box]) -> bool:
        return all(self._lies_in_a_clock(patch) for patch in patches)

    def _lies_in_a_clock(self, patch: Box) -> bool:
        return any(clock.union(patch) == clock for clock in self.clocks)

    def _find_clocks(self, patches: list[Box]) -> None:
        """A clock changes a flat patch that always ends at its last digit. A walker moves on."""
        tallest = _TALLEST_CLOCK * len(self._previous)
        flat = [patch for patch in patches if patch.height <= min(tallest, patch.width)]
        self._flat_patches.append(flat[:_MOST_PATCHES])

        candidates: set[Box] = set().union(*self._flat_patches)
        self.clocks = [
            _whole_clock(patch)
            for patch in candidates
            if self._times_changed(patch) >= _FEWEST_CLOCK_CHANGES
        ]

    def _times_changed(self, patch: Box) -> int:
        """Count the recent comparisons in which a patch changed that ends where this one does."""
        count = 0
        for patches in self._flat_patches:
            if any(_end_together(patch, other) for other in patches):
                count += 1
        return count


def _changed_patches(before: Gray, after: Gray) -> list[Box]:
    changed = changed_pixels(before, after, _CHANGED_GREYS)
    boxes = [Box.around(outline) for outline in outlines(cv2.dilate(changed, _DIGIT_GAP))]
    return [box for box in boxes if cv2.countNonZero(changed[box.window()]) > CHANGED_PIXELS]


def _end_together(first: Box, second: Box) -> bool:
    return abs(first.right - second.right) <= _CLOCK_JITTER and first.share_within(second) > 0


def _whole_clock(digits: Box) -> Box:
    """Return the box of the clock in which these digits changed.

    It reaches one digit farther right, since pictures that are ten seconds apart share their last.
    """
    width = max(digits.width, _CLOCK_ASPECT * digits.height)
    clock = Box(digits.right - width, digits.top, width + digits.height, digits.height)
    return clock.grown(_CLOCK_JITTER, _CLOCK_JITTER)
