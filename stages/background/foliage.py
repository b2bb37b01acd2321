"""Find the parts of a scene that never keep still, such as leaves or water.

They change in nearly every pair of pictures, but only in their fine detail: what one pixel gains, its
neighbour loses. A person changes the mean grey of a whole patch.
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
"""The share of a patch that must change in most pairs. Leaves have gaps and slow parts between them."""
WIDE = 0.8
NARROWEST = 3 * PATCH
"""Foliage has this width to its height, and that width in pixels. A frontal walker is narrower."""
CANCELLING = 0.4
"""The most that a patch's mean change may be, as a share of its mean absolute change."""


def find_foliage(pictures: Sequence[Gray], changes: Sequence[Gray]) -> Gray:
    """The mask of foliage, from aligned pictures and the masks of what changes from each to the next."""
    nothing = np.zeros_like(pictures[0])
    if len(changes) < FEWEST_PAIRS:
        return nothing
    votes = sum((change & 1 for change in changes), nothing)
    often = above(votes, len(changes) / 2)
    restless = above(cv2.blur(often, (PATCH, PATCH)), 255 * CHANGING_SHARE)
    restless = cv2.dilate(restless, np.ones((PATCH, PATCH), np.uint8))
    foliage = nothing.copy()
    for outline in outlines(restless):
        box = Box.around(outline)
        if box.width >= max(WIDE * box.height, NARROWEST):
            parts = [picture[box.window()] for picture in pictures]
            if (
                median(_uncancelled(first, second) for first, second in pairwise(parts))
                < CANCELLING
            ):
                cv2.drawContours(foliage, [outline], -1, 255, cv2.FILLED)
    return cv2.bitwise_and(foliage, restless)


def broad_difference(first: Gray, second: Gray, patch: int = PATCH) -> Gray:
    """How far the mean greys of two pictures differ around each pixel."""
    return cv2.convertScaleAbs(
        cv2.blur(cv2.subtract(first, second, dtype=cv2.CV_16S), (patch, patch))
    )


def _uncancelled(first: Gray, second: Gray) -> float:
    """The share of the difference between two pictures that is left after averaging it over patches."""
    return cv2.mean(broad_difference(first, second))[0] / max(
        cv2.mean(cv2.absdiff(first, second))[0], 1
    )
