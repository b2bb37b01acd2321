"""Remove the bands that flickering lamps draw across the picture of a rolling shutter.

A band brightens or darkens whole rows, while a walker covers only a few columns. So a row's gain is
the median, over its columns, of how much brighter it is than in the recent past.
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

GRID_COLUMNS = 15
GRID_ROWS = 60
"""Pictures are compared in a grid of cells. This many rows resolve up to about ten bands."""
DARKEST = 2
"""Greys that are added before taking logarithms, so that noise in the dark is no large gain."""
FAINTEST = 0.006
"""The least gain, in a typical row, that is removed. It is about one grey level."""
CLEAR = 2.5
"""Bands are clear if their gains are this many times the disagreement within rows.

Camera shake alone gives about 1.
"""
LIKELY = 0.8
TRUST = 2.0
"""Clearness of `LIKELY` is enough for `TRUST` seconds after clear bands.

A single frame that kept its bands would look like a cut.
"""
MEMORY = 0.5
"""Seconds over which the past is averaged. More shows slower bands, but blurs under shake."""
FADING = 60.0
"""Seconds over which a correction fades unless it is renewed, so that its errors can't add up."""


def remove_banding(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Hold the bands still where they lay at first, which makes them a part of the scene."""
    for _, of_one_size in groupby(frames, key=lambda frame: frame.picture.full.shape):
        yield from _hold_bands_still(of_one_size)


def _hold_bands_still(frames: Iterator[Frame]) -> Iterator[Frame]:
    log_cells = once_for_repeats(_log_cells)
    past: Floats | None = None
    gains = np.zeros((GRID_ROWS, 1), np.float32)
    previous_time = -math.inf
    trusted_until = -math.inf
    for frame in frames:
        elapsed = frame.time - previous_time
        previous_time = frame.time
        cells = log_cells(frame.picture.small)
        if past is None:
            past = cells.copy()

        gains *= math.exp(-elapsed / FADING)
        further_gains, clearness = band_gains(cells - gains - past)
        if clearness > CLEAR:
            trusted_until = frame.time + TRUST
        if clearness > LIKELY and frame.time < trusted_until:
            gains += further_gains
        past += (cells - gains - past) * (1 - math.exp(-elapsed / MEMORY))

        if np.abs(gains).max() > FAINTEST:
            evened = _scale_rows(frame.picture.full, np.exp(-gains))
            frame.picture = Pyramid.of(evened, frame.picture.chroma)
        yield frame


def band_gains(change: Floats) -> tuple[Floats, float]:
    """Explain a (rows, columns) change of log brightness by one gain for each row.

    Returns:
        The (rows, 1) log gains, and their clearness: how many times larger they are than the
        disagreement within rows. It is 0 if they don't look like bands.
    """
    middle = change.shape[1] // 2
    gains: Floats = np.partition(change, middle, axis=1)[:, middle, None]
    depths = gains.ravel() - middle_value(gains.ravel())
    usual_depth = middle_value(np.abs(depths))
    if usual_depth < FAINTEST:
        return gains, 0
    # A change of exposure may treat the sky and the ground differently, but only bands alternate.
    deep_rows = depths[np.abs(depths) >= usual_depth]
    alternations = np.count_nonzero(np.diff(deep_rows > 0))
    if alternations < 2:
        return gains, 0
    disagreement = max(middle_value(np.abs(change - gains).ravel()), FAINTEST / CLEAR)
    return gains - float(gains.mean()), usual_depth / disagreement


def _log_cells(picture: Gray) -> Floats:
    """Return the logarithm of the mean grey in each cell of the grid."""
    # Averaging is quickest over whole numbers of pixels, so each cell is sampled at 8x2 points.
    points = cv2.resize(picture, (8 * GRID_COLUMNS, 2 * GRID_ROWS), interpolation=cv2.INTER_LINEAR)
    grid = (GRID_COLUMNS, GRID_ROWS)
    cells = cv2.resize(points.astype(np.float32), grid, interpolation=cv2.INTER_AREA)
    return np.log(cells + DARKEST)


def _scale_rows(picture: Gray, factors: Floats) -> Gray:
    """Multiply each row of a picture by a factor, interpolated from one for each row of cells."""
    factors = cv2.resize(factors, (1, len(picture)), interpolation=cv2.INTER_LINEAR)
    return cv2.convertScaleAbs(picture * factors)
