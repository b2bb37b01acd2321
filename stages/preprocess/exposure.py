"""Follow changes of exposure and lighting between two pictures of one scene."""

import math

import numpy as np

from ..arrays import Floats, Gray

SAMPLE_PIXELS = 800
"""Enough for a median or a line, and few enough to take several times a frame."""
OUTLIER = 3
"""A pixel whose error is this many times the median error shows something that moved, not the light."""
FLAT_VARIANCE = 25
"""In a scene whose greys vary less than this, a fitted slope is mostly noise, so the plain gain prevails."""

_GREYS = np.arange(256, dtype=np.float32)


def sparse(picture: Gray) -> Floats:
    """About `SAMPLE_PIXELS` pixels from all over the picture, in one row."""
    step = max(round(math.sqrt(picture.size / SAMPLE_PIXELS)), 1)
    return picture[step // 2 :: step, step // 2 :: step].astype(np.float32).ravel()


def middle_value(values: Floats) -> float:
    """A median without `np.median`'s overhead, which would be paid several times a frame."""
    middle, partly_sorted = len(values) // 2, values.copy()
    partly_sorted.partition(middle)
    return float(partly_sorted[middle])


def tone_table(source: Gray, target: Gray) -> Gray:
    """(256,) greys that give `source` the exposure of `target`, whoever walks through either."""
    before, after = sparse(source), sparse(target)
    gain = middle_value((after + 1) / (before + 1))
    error = np.abs(after - gain * before)
    agree = error <= OUTLIER * middle_value(error) + 1
    before, after = before[agree], after[agree]
    # A line fits gamma and video black better than a gain. Ridge regression pulls its slope toward the gain.
    mean_before, mean_after, ridge = before.mean(), after.mean(), FLAT_VARIANCE * len(before)
    before -= mean_before
    slope = (before @ after + ridge * gain) / (before @ before + ridge)
    table: Gray = np.rint(mean_after + slope * (_GREYS - mean_before)).clip(0, 255).astype(np.uint8)
    return table
