"""Tell sound silhouettes from broken ones, and rate a walk."""

import numpy as np

from ..arrays import Flags, Floats, Gray
from .normalise import UPPER_BODY
from .smoothing import local_line

HEIGHT_TOLERANCES = (0.25, 0.15, 0.1)
"""Of the height's logarithm. Each round fits the frames that passed the last, so outliers lose their pull."""
HEIGHT_SMOOTHING = 0.5
"""Seconds: about a step, over which the body's rise and fall evens out."""
LEAST_AGREEMENT = 0.3
LEAST_RELATIVE_AGREEMENT = 0.8
"""Of the walk's median. A swinging arm costs less than this, and a lost head more."""

# For each measure: the values from which its mark rises and at which it is full, and the lowest mark.
MARKS = {
    "height": ((30, 80), 0.6),
    "cycles": ((0.6, 2), 0.7),
    "kept": ((0.3, 0.9), 0.5),
    "agreement": ((0.6, 0.88), 0.3),
    "regularity": ((0.2, 0.7), 0.6),
}


def sound_heights(times: Floats, heights: Floats) -> Flags:
    """Which frames have the body's usual height. The others have lost a head or feet, or gained a shadow."""
    sound = np.ones(len(times), bool)
    for tolerance in HEIGHT_TOLERANCES:
        usual = local_line(times[sound], np.log(heights[sound]), HEIGHT_SMOOTHING)[0]
        within = np.abs(np.log(heights) - np.interp(times, times[sound], usual)) < tolerance
        if within.sum() < 2:
            break
        sound = within
    return sound


def trunk_agreement(silhouettes: Gray) -> Floats:
    """From 0 to 1: how well each head and trunk, which barely change in a cycle, match the usual."""
    trunks = silhouettes[:, UPPER_BODY].astype(np.float32)
    usual = np.median(trunks, axis=0)
    shared, covered = (combine(trunks, usual).sum(axis=(1, 2)) for combine in (np.minimum, np.maximum))
    agreement: Floats = shared / np.maximum(covered, 1)
    return agreement


def sound_trunks(agreement: Floats) -> Flags:
    """Which frames have a head and trunk like the others', given their `trunk_agreement`."""
    return agreement > max(LEAST_AGREEMENT, LEAST_RELATIVE_AGREEMENT * float(np.median(agreement)))


def rate(**measures: float) -> float:
    """A walk's quality, from 0 to 1: the product of a mark for each of the measures in `MARKS`."""
    return float(np.prod([np.interp(measures[name], span, (low, 1)) for name, (span, low) in MARKS.items()]))
