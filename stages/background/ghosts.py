"""Find ghosts: people who stood still for so long that a median background has absorbed them."""

import cv2
import numpy as np

from ..arrays import Gray
from ..geometry import Box, above, outlines

DIFFERENT = 14
"""Greys by which two views of one place may differ through noise and slight misalignment."""
LOWEST = 8
"""Pixels of the small picture. A lower patch is not a person."""
MOST_MOVING = 0.6
"""When more of the picture moves, it is the light or the camera, and a plain median does better."""
GHOST_EDGES = 0.7
"""A view is the empty one if its edges are this much weaker. Nearer to 1, clutter would decide."""

_SQUARE = np.ones((5, 5), np.uint8)


def differing(first: Gray, second: Gray) -> Gray:
    """Return the mask of where two views of one place differ by more than noise."""
    if first is second:
        return np.zeros_like(first)
    return above(cv2.blur(cv2.absdiff(first, second), (3, 3)), DIFFERENT)


def moving_things(changed: Gray) -> Gray:
    """Return the mask of whole things that moved, of which only the rims may have `changed`."""
    things = np.zeros_like(changed)
    if not cv2.hasNonZero(changed):
        return things
    lowest_when_dilated = LOWEST + len(_SQUARE) - 1
    for outline in outlines(cv2.dilate(changed, _SQUARE)):
        if Box.around(outline).height >= lowest_when_dilated:
            cv2.fillConvexPoly(things, cv2.convexHull(outline), 255)
    if cv2.countNonZero(things) >= MOST_MOVING * things.size:
        return np.zeros_like(things)
    return things


def ghosts(background: Gray, other: Gray, *, unsure: Gray) -> Gray:
    """Return the mask of where `background` holds somebody, and a second view, `other`, doesn't.

    Where two pictures disagree, the one with a body in it has edges all along the patch's outline,
    and the empty one has them only by chance. Nothing is taken from where `other` is `unsure`.
    """
    found = np.zeros_like(background)
    patches = cv2.subtract(differing(background, other), unsure)
    patches = cv2.morphologyEx(patches, cv2.MORPH_CLOSE, _SQUARE)
    rims, _ = cv2.findContours(patches, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    tall_rims = [rim for rim in rims if Box.around(rim).height >= LOWEST]
    if not tall_rims:
        return found

    own_edges = cv2.morphologyEx(background, cv2.MORPH_GRADIENT, _SQUARE)
    other_edges = cv2.morphologyEx(other, cv2.MORPH_GRADIENT, _SQUARE)
    for rim in tall_rims:
        columns, rows = rim[:, 0].T
        if other_edges[rows, columns].mean() < GHOST_EDGES * own_edges[rows, columns].mean():
            cv2.drawContours(found, [rim], -1, 255, cv2.FILLED)
    return cv2.subtract(cv2.dilate(found, _SQUARE), unsure)
