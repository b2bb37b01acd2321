"""Notice snow and rain: specks that are brighter than the scene, all over the picture."""

import cv2
import numpy as np

from ..arrays import Gray
from ..geometry import above

GLANCE = 0.5
"""Seconds between looks at the weather, which changes slowly."""
BRIGHTER = 18
"""Greys by which a flake or a streak outshines what is behind it."""
ONE_SIDED = 4
"""How many times more pixels must be brighter than darker. Noise, leaves and shake are even."""
GRID = 6
"""Cells a side."""
EVERYWHERE = 0.4
"""The share of the cells that must show it. Even a near walker in white fills fewer."""


def shows_weather(picture: Gray, background: Gray) -> bool:
    """Whether snow or rain shows in a picture."""
    if min(picture.shape) < GRID:
        return False
    brighter = _count_in_cells(above(cv2.subtract(picture, background), BRIGHTER))
    darker = _count_in_cells(above(cv2.subtract(background, picture), BRIGHTER))
    has_specks = brighter > ONE_SIDED * (darker + 1)
    return bool(np.mean(has_specks) > EVERYWHERE)


def _count_in_cells(mask: Gray) -> Gray:
    """Return how many pixels of a mask lie in each cell, as (GRID, GRID)."""
    height, width = mask.shape
    row_borders = np.arange(GRID + 1) * height // GRID
    column_borders = np.arange(GRID + 1) * width // GRID
    running_sums = cv2.integral(mask)[row_borders[:, None], column_borders]
    counts: Gray = np.diff(np.diff(running_sums, axis=0), axis=1) // 255
    return counts
