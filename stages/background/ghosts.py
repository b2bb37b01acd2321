"""Find the people that a median background has absorbed."""

import cv2
import numpy as np

from ..arrays import Gray
from ..geometry import Box, above, outlines

DIFFERENT = 14
"""Greys by which two views of one place may differ through noise and slight misalignment."""
LOWEST = 8
"""Pixels of the small picture. A lower patch is not a person."""
MOST_MOVING = 0.6
"""When more of the picture moves, it is the light or the camera, and the plain median does better."""
GHOST_EDGES = 0.7
"""A view is the empty one if its edges are this much weaker. Nearer to 1, clutter would win by chance."""

_SQUARE = np.ones((5, 5), np.uint8)


def differing(first: Gray, second: Gray) -> Gray:
    if first is second:
        return np.zeros_like(first)
    return above(cv2.blur(cv2.absdiff(first, second), (3, 3)), DIFFERENT)


def moving_things(changed: Gray) -> Gray:
    """The mask of whole things that moved between two pictures, though only their rims may have `changed`."""
    things = np.zeros_like(changed)
    if not cv2.hasNonZero(changed):
        return things
    for outline in outlines(cv2.dilate(changed, _SQUARE)):
        if Box.around(outline).height >= LOWEST + len(_SQUARE) - 1:
            cv2.fillConvexPoly(things, cv2.convexHull(outline), 255)
    return things if cv2.countNonZero(things) < MOST_MOVING * things.size else np.zeros_like(things)


def ghosts(background: Gray, other: Gray, *, unsure: Gray) -> Gray:
    """The mask of where `other`, a second view of the scene, is the empty one and `background` is not.

    Where two pictures disagree, the one with a body in it has edges all along the patch's outline, and
    the empty one has them only by chance. Nothing is taken from where `other` is `unsure`.
    """
    patches, found = cv2.subtract(differing(background, other), unsure), np.zeros_like(background)
    patches = cv2.morphologyEx(patches, cv2.MORPH_CLOSE, _SQUARE)
    rims = cv2.findContours(patches, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    if not (tall := [rim for rim in rims if Box.around(rim).height >= LOWEST]):
        return found
    edges_here, edges_there = (
        cv2.morphologyEx(each, cv2.MORPH_GRADIENT, _SQUARE) for each in (background, other)
    )
    for outline in tall:
        columns, rows = outline[:, 0].T
        if edges_there[rows, columns].mean() < GHOST_EDGES * edges_here[rows, columns].mean():
            cv2.drawContours(found, [outline], -1, 255, cv2.FILLED)
    return cv2.subtract(cv2.dilate(found, _SQUARE), unsure)
