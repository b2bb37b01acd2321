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
"""How many times more pixels must be brighter than darker. Noise, leaves and shake make as many of each."""
GRID = 6
"""Cells a side."""
EVERYWHERE = 0.4
"""The share of the cells that must show it. Even a near walker in white fills fewer."""


def shows_weather(picture: Gray, background: Gray) -> bool:
    if min(picture.shape) < GRID:
        return False
    brighter = _counts(above(cv2.subtract(picture, background), BRIGHTER))
    darker = _counts(above(cv2.subtract(background, picture), BRIGHTER))
    return bool(np.mean(brighter > ONE_SIDED * (darker + 1)) > EVERYWHERE)


def _counts(mask: Gray) -> Gray:
    """How many pixels of the mask lie in each cell."""
    rows, columns = (np.arange(GRID + 1) * side // GRID for side in mask.shape)
    sums = cv2.integral(mask)[rows[:, None], columns]
    counts: Gray = np.diff(np.diff(sums, axis=0), axis=1) // 255
    return counts
