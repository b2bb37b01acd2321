"""Remove the bands that flickering lamps draw across the picture of a rolling shutter.

A band brightens or darkens whole rows, while a walker covers only a few columns. So a row's gain is the
median, over its columns, of how much brighter it is than in the recent past.
"""

import math
from collections.abc import Iterator
from itertools import groupby

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..decode.sampling import once_for_repeats
from ..frame import Frame, Pyramid
from .exposure import middle_value

GRID = (15, 60)
"""The columns and rows of the cells that are compared. It resolves up to about ten bands."""
DARKEST = 2
"""Greys that are added before taking logarithms, so that noise in the dark doesn't count as a large gain."""
FAINTEST = 0.006
"""The least gain, in a typical row, that is removed. It is about one grey level."""
CLEAR, LIKELY = 2.5, 0.8
"""How many times larger than the disagreement within rows their gains must be. Shake alone gives about 1.

The lower level is enough for `TRUST` seconds after clear bands, since one missed frame looks like a cut.
"""
TRUST = 2.0
MEMORY = 0.5
"""Seconds over which the past is averaged. A longer memory shows slower bands, but blurs under shake."""
FADING = 60.0
"""Seconds over which a correction fades unless it is renewed, so that its errors can't add up."""


def remove_banding(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Hold the bands still where they lay at first, which makes them a part of the scene."""
    cells_of = once_for_repeats(_log_cells)
    for _, of_one_size in groupby(frames, key=lambda frame: frame.picture.full.shape):
        past: Floats | None = None
        gains = np.zeros((GRID[1], 1), np.float32)
        time = trusted_until = -math.inf
        for frame in of_one_size:
            elapsed, time = frame.time - time, frame.time
            gains *= math.exp(-elapsed / FADING)
            cells = cells_of(frame.picture.small)
            past = cells.copy() if past is None else past
            more, clearness = band_gains(cells - gains - past)
            if clearness > CLEAR:
                trusted_until = time + TRUST
            if clearness > LIKELY and time < trusted_until:
                gains += more
            past += (cells - gains - past) * (1 - math.exp(-elapsed / MEMORY))
            if np.abs(gains).max() > FAINTEST:
                evened = _scale_rows(frame.picture.full, np.exp(-gains))
                frame.picture = Pyramid.of(evened, frame.picture.chroma)
            yield frame


def band_gains(change: Floats) -> tuple[Floats, float]:
    """(rows, 1) log gains that explain a (rows, columns) change of log brightness, and their clearness."""
    middle = change.shape[1] // 2
    gains: Floats = np.partition(change, middle, axis=1)[:, middle, None]
    depths = gains.ravel() - middle_value(gains.ravel())
    depth = middle_value(np.abs(depths))
    # A change of exposure may treat the sky and the ground differently, but only bands alternate.
    if depth < FAINTEST or np.count_nonzero(np.diff(depths[np.abs(depths) >= depth] > 0)) < 2:
        return gains, 0
    disagreement = max(middle_value(np.abs(change - gains).ravel()), FAINTEST / CLEAR)
    return gains - float(gains.mean()), depth / disagreement


def _log_cells(picture: Gray) -> Floats:
    # Averaging is quickest over whole numbers of pixels, so each cell is first sampled at 8x2 points.
    points = cv2.resize(picture, (8 * GRID[0], 2 * GRID[1]), interpolation=cv2.INTER_LINEAR)
    return np.log(
        cv2.resize(points.astype(np.float32), GRID, interpolation=cv2.INTER_AREA) + DARKEST
    )


def _scale_rows(picture: Gray, factors: Floats) -> Gray:
    factors = cv2.resize(factors, (1, len(picture)), interpolation=cv2.INTER_LINEAR)
    return cv2.convertScaleAbs(picture * factors)
