"""Tell a person's sound silhouettes from broken ones, and from those of anything else, and rate a walk."""

import math

import numpy as np

from ..arrays import Flags, Floats, Gray
from ..reason import Reason
from ..silhouette import LEGS, SIZE, UPPER_BODY
from . import reasons
from .cycle import local_line
from .passes import STEP

NARROWEST = 0.56
"""Body heights. A walker is slimmer than this when the legs pass, but a bicycle's wheels never meet."""
SLIM_POSES = 15
"""The percentage of the frames that must be so slim. One broken frame could be."""
SQUEEZED_AREA = 0.105
"""Over the height squared. Real walkers have 0.13 to 0.26, and half of that in half-width video."""
LIVELIER = 1.5
"""One end of a body is its legs if it changes this many times as much as the other."""
HEIGHT_TOLERANCES = (0.2, 0.1)
"""Of the height's logarithm. The second round fits what passed the first, so outliers lose their pull."""
LEAST_AGREEMENT = 0.8
"""Of the walk's median agreement. A swinging arm costs less than this, and a lost head more."""
FULL_MARKS = {"height": 80, "cycles": 2, "kept": 0.9, "regularity": 0.7, "agreement": 0.88}
"""What each measure of a walk comes to in good footage."""


def misshapen(silhouettes: Gray, *, frontal: bool) -> Reason | None:
    """What is wrong with the shape of (n, 64, 64) silhouettes, if it isn't a walker's."""
    if np.percentile(_widths(silhouettes), SLIM_POSES) > NARROWEST:
        return reasons.NOT_A_PERSON
    change = silhouettes.std(axis=0, dtype=np.float32).mean(axis=1)
    # From the front the legs change so little that a flickering head may outdo them.
    if not frontal and change[::-1][LEGS].mean() > LIVELIER * change[::-1][UPPER_BODY].mean():
        return reasons.UPSIDE_DOWN
    if np.median(areas(silhouettes)) < SQUEEZED_AREA:
        has_legs = change[LEGS].mean() > LIVELIER * change[UPPER_BODY].mean()
        return reasons.SQUEEZED if has_legs else reasons.NOT_A_PERSON
    return None


def _widths(silhouettes: Gray) -> Floats:
    """(n,) the extent of each body's widest row, in body heights. Unlike its box, this ignores a lean."""
    solid = silhouettes > 127
    extents = SIZE - solid.argmax(axis=2) - solid[..., ::-1].argmax(axis=2)
    widths: Floats = np.where(solid.any(axis=2), extents, 0).max(axis=1) / SIZE
    return widths


def areas(silhouettes: Gray) -> Floats:
    """(n,) each body's area over its height squared."""
    shares: Floats = silhouettes.mean(axis=(1, 2)) / 255
    return shares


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
    shared, covered = (
        combine(trunks, usual).sum(axis=(1, 2)) for combine in (np.minimum, np.maximum)
    )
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
