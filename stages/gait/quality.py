"""Tell sound silhouettes from broken ones, and rate a walk."""

import math

import numpy as np

from ..arrays import Flags, Floats, Gray
from .cycle import local_line
from .normalise import UPPER_BODY
from .passes import STEP

HEIGHT_TOLERANCES = (0.2, 0.1)
"""Of the height's logarithm. The second round fits what passed the first, so outliers lose their pull."""
LEAST_AGREEMENT = 0.8
"""Of the walk's median agreement. A swinging arm costs less than this, and a lost head more."""
FULL_MARKS = {"height": 80, "cycles": 2, "kept": 0.9, "regularity": 0.7, "agreement": 0.88}
"""What each measure of a walk comes to in good footage."""


def sound_heights(times: Floats, heights: Floats) -> Flags:
    """Which frames have the body's usual height. The others have lost a head or feet, or gained a shadow."""
    sound = np.ones(len(times), bool)
    for tolerance in HEIGHT_TOLERANCES:
        usual = local_line(times[sound], np.log(heights[sound]), STEP)[0]
        within = np.abs(np.log(heights) - np.interp(times, times[sound], usual)) < tolerance
        if within.sum() < 2:
            break
        sound = within
    return sound


def trunk_agreement(silhouettes: Gray) -> Floats:
    """The intersection over union of each head and trunk with the usual ones, which steps hardly move."""
    trunks = silhouettes[:, UPPER_BODY].astype(np.float32)
    usual = np.median(trunks, axis=0)
    shared, covered = (combine(trunks, usual).sum(axis=(1, 2)) for combine in (np.minimum, np.maximum))
    agreement: Floats = shared / np.maximum(covered, 1)
    return agreement


def sound_trunks(agreement: Floats) -> Flags:
    """Which frames have a head and trunk like the others', given their `trunk_agreement`."""
    sound: Flags = agreement >= LEAST_AGREEMENT * np.median(agreement)
    return sound


def rate(**measures: float) -> float:
    """A walk's quality, from 0 to 1, by the share of its full mark that each measure reaches.

    Having less of the walk costs only a square root, as noise does in a mean. Broken masks cost far more.
    """
    shares = {name: min(max(measures[name] / full, 0), 1) for name, full in FULL_MARKS.items()}
    return shares.pop("agreement") ** 3 * math.sqrt(math.prod(shares.values()))
