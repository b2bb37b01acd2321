"""Follow changes of exposure and lighting between two pictures of one scene."""

import math

import numpy as np

from ..arrays import Floats, Gray

SAMPLE_PIXELS = 800
"""Enough for a median or a line, and few enough to take several times a frame."""
OUTLIER = 3
"""A pixel whose error is this many times the median shows something that moved, not the light."""
FLAT_VARIANCE = 25
"""Where greys vary less than this, a fitted slope is mostly noise, so the plain gain prevails."""

_GREYS = np.arange(256, dtype=np.float32)


def sparse(picture: Gray) -> Floats:
    """Return about `SAMPLE_PIXELS` pixels from all over the picture, in one row."""
    step = max(round(math.sqrt(picture.size / SAMPLE_PIXELS)), 1)
    return picture[step // 2 :: step, step // 2 :: step].astype(np.float32).ravel()


def middle_value(values: Floats) -> float:
    """Return a median without `np.median`'s overhead, which would be paid several times a frame."""
    middle = len(values) // 2
    partly_sorted = values.copy()
    partly_sorted.partition(middle)
    return float(partly_sorted[middle])


def tone_table(source: Gray, target: Gray) -> Gray:
    """Return the (256,) table of greys that gives `source` the exposure of `target`.

    Pixels that don't follow the rest are left out, so somebody may walk through either picture.
    """
    before = sparse(source)
    after = sparse(target)
    gain = middle_value((after + 1) / (before + 1))
    error = np.abs(after - gain * before)
    inliers = error <= OUTLIER * middle_value(error) + 1
    before = before[inliers]
    after = after[inliers]

    # A line fits gamma and video black better than a gain does. Ridge regression pulls its slope
    # toward the gain.
    mean_before = before.mean()
    centred = before - mean_before
    ridge = FLAT_VARIANCE * len(before)
    slope = (centred @ after + ridge * gain) / (centred @ centred + ridge)
    tones = after.mean() + slope * (_GREYS - mean_before)
    table: Gray = np.rint(tones).clip(0, 255).astype(np.uint8)
    return table
