"""Measure a walk's stride.

Lengths are in the walker's own height, so that the camera needs no calibration.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Gray
from ..geometry import Box, above
from .cycle import trend

USUAL_DISTANCE = 4
"""Body heights from the camera. It turns a body's growth into a rough travel in depth."""
STEEPEST_SLANT = 0.6
"""The most travel in depth for each unit across: about 30 degrees. More makes that guess count."""
SHORTEST_STRIDE = 0.15
"""Body heights. A body that advances less in a cycle stays in its place."""


def stride_length(masks: Sequence[Gray], boxes: Floats, phase: Floats) -> float | None:
    """Return the body heights covered in a cycle, or None unless the walker crosses the picture.

    Args:
        boxes: (n, 4) left, top, width and height of each mask, as a fixed camera would see it.
    """
    left, _, width, height = np.asarray(boxes, np.float64).T
    middles, fills = np.array([_middle_and_fill(mask) for mask in masks]).T
    x = left + middles * width
    log_height = np.log(np.maximum(fills * height, 1))
    advance, growth = trend(phase, np.column_stack([x, log_height])).slope
    # Shoes and hair add about as much to a mask's usual height as the stride takes from it.
    across = abs(advance) / np.exp(np.median(log_height))
    in_depth = abs(growth) * USUAL_DISTANCE
    if across < SHORTEST_STRIDE or in_depth > STEEPEST_SLANT * across:
        return None
    return float(np.hypot(across, in_depth))


def _middle_and_fill(mask: Gray) -> tuple[float, float]:
    """Return the centroid's column over the mask's width, and the body's height over the mask's."""
    mass = mask.sum(axis=0, dtype=np.float64)
    column = mass @ (np.arange(len(mass)) + 1 / 2) / max(mass.sum(), 1)
    body = Box.around(above(mask, 127))
    return column / len(mass), body.height / len(mask)
