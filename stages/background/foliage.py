"""Find the parts of a scene that never keep still, such as leaves or water.

They change in nearly every pair of pictures, but only in their fine detail: what one pixel gains,
its neighbour loses. A person changes the mean grey of a whole patch.
"""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import cv2
import numpy as np

from ..arrays import Gray
from ..geometry import Box, above, outlines

PATCH = 15
"""Pixels of the small picture: wider than a few leaves, but no wider than most walkers."""
FEWEST_PAIRS = 4
"""In fewer pairs of pictures, a passer-by changes a place as often as leaves do."""
CHANGING_SHARE = 0.3
"""The share of a patch that must change in most pairs. Leaves have gaps and slow parts."""
WIDE = 0.8
"""The least width of foliage, over its height. Someone who walks toward the camera is narrower."""
NARROWEST = 3 * PATCH
"""Its least width in pixels."""
CANCELLING = 0.4
"""The most that a patch's mean change may be, as a share of its mean absolute change."""


def find_foliage(pictures: Sequence[Gray], changes: Sequence[Gray]) -> Gray:
    """Return the mask of the foliage in a scene.

    Args:
        pictures: Aligned views of it.
        changes: The masks of what changes from each picture to the next.
    """
    foliage = np.zeros_like(pictures[0])
    if len(changes) < FEWEST_PAIRS:
        return foliage
    restless = _restless(changes)
    for outline in outlines(restless):
        box = Box.around(outline)
        if box.width < max(WIDE * box.height, NARROWEST):
            continue
        parts = [picture[box.window()] for picture in pictures]
        uncancelled = median(_uncancelled(first, second) for first, second in pairwise(parts))
        if uncancelled < CANCELLING:
            cv2.drawContours(foliage, [outline], -1, 255, cv2.FILLED)
    return cv2.bitwise_and(foliage, restless)


def broad_difference(first: Gray, second: Gray, patch: int = PATCH) -> Gray:
    """Return how far the mean greys of two pictures differ around each pixel."""
    signed = cv2.subtract(first, second, dtype=cv2.CV_16S)
    return cv2.convertScaleAbs(cv2.blur(signed, (patch, patch)))


def _restless(changes: Sequence[Gray]) -> Gray:
    """Return the mask of the patches in which many pixels change most of the time."""
    times_changed = np.zeros_like(changes[0])
    for change in changes:
        times_changed += change & 1
    often = above(times_changed, len(changes) / 2)
    restless = above(cv2.blur(often, (PATCH, PATCH)), 255 * CHANGING_SHARE)
    return cv2.dilate(restless, np.ones((PATCH, PATCH), np.uint8))


def _uncancelled(first: Gray, second: Gray) -> float:
    """Return the share of two pictures' difference that is left after averaging over patches."""
    broad = cv2.mean(broad_difference(first, second))[0]
    fine = cv2.mean(cv2.absdiff(first, second))[0]
    return broad / max(fine, 1)
