"""Tell a person's sound silhouettes from broken ones and from other things, and rate a walk."""

import math

import numpy as np

from ..arrays import Flags, Floats, Gray
from ..reason import Reason
from ..silhouette import LEGS, SIZE, UPPER_BODY
from . import reasons
from .cycle import local_line
from .passes import STEP

NARROWEST = 0.56
"""Body heights. A walker is slimmer when the legs cross, but a bicycle's wheels never meet."""
SLIM_POSES = 15
"""The percentage of the frames that must be so slim. One broken frame could be."""
SQUEEZED_AREA = 0.105
"""An area over the height squared. Real walkers have 0.13 to 0.26, and half that if squeezed."""
LIVELIER = 1.5
"""One end of a body is its legs if it changes this many times as much as the other."""
HEIGHT_TOLERANCES = (0.2, 0.1)
"""How far the logarithm of a sound frame's height may be off, in each of two rounds.

The second round fits only what passed the first, so outliers lose their pull.
"""
LEAST_AGREEMENT = 0.8
"""A share of the walk's median agreement. A swinging arm costs less, and a lost head more."""

# What each measure of a walk comes to in good footage.
GOOD_HEIGHT = 80
GOOD_CYCLES = 2
GOOD_KEPT = 0.9
GOOD_REGULARITY = 0.7
GOOD_AGREEMENT = 0.88


def misshapen(silhouettes: Gray, *, frontal: bool) -> Reason | None:
    """Say what is wrong with the shape of (n, 64, 64) silhouettes, if it isn't a walker's."""
    if np.percentile(_widths(silhouettes), SLIM_POSES) > NARROWEST:
        return reasons.NOT_A_PERSON
    change_by_row = silhouettes.std(axis=0, dtype=np.float32).mean(axis=1)
    # From the front the legs change so little that a flickering head may outdo them.
    if not frontal and _has_legs_below(change_by_row[::-1]):
        return reasons.UPSIDE_DOWN
    if np.median(areas(silhouettes)) < SQUEEZED_AREA:
        return reasons.SQUEEZED if _has_legs_below(change_by_row) else reasons.NOT_A_PERSON
    return None


def _has_legs_below(change_by_row: Floats) -> bool:
    return bool(change_by_row[LEGS].mean() > LIVELIER * change_by_row[UPPER_BODY].mean())


def _widths(silhouettes: Gray) -> Floats:
    """Return (n,): each body's widest row, in body heights. Unlike its box, this ignores a lean."""
    solid = silhouettes > 127
    left_margins = solid.argmax(axis=2)
    right_margins = solid[..., ::-1].argmax(axis=2)
    extents = np.where(solid.any(axis=2), SIZE - left_margins - right_margins, 0)
    widths: Floats = extents.max(axis=1) / SIZE
    return widths


def areas(silhouettes: Gray) -> Floats:
    """Return (n,): each body's area over its height squared."""
    shares: Floats = silhouettes.mean(axis=(1, 2)) / 255
    return shares


def sound_heights(times: Floats, heights: Floats) -> Flags:
    """Say which frames have the body's usual height.

    The others have lost a head or feet, or gained a shadow.
    """
    sound = np.ones(len(times), bool)
    for tolerance in HEIGHT_TOLERANCES:
        smoothed = local_line(times[sound], np.log(heights[sound]), STEP).level
        usual = np.interp(times, times[sound], smoothed)
        within = np.abs(np.log(heights) - usual) < tolerance
        if within.sum() < 2:
            break
        sound = within
    return sound


def trunk_agreement(silhouettes: Gray) -> Floats:
    """Return (n,): the intersection over union of each head and trunk with the median ones.

    Steps hardly move those parts, so a low agreement shows a broken mask.
    """
    trunks = silhouettes[:, UPPER_BODY].astype(np.float32)
    usual = np.median(trunks, axis=0)
    intersection = np.minimum(trunks, usual).sum(axis=(1, 2))
    union = np.maximum(trunks, usual).sum(axis=(1, 2))
    agreement: Floats = intersection / np.maximum(union, 1)
    return agreement


def sound_trunks(agreement: Floats) -> Flags:
    """Say which frames have a head and trunk like the others', given their `trunk_agreement`."""
    sound: Flags = agreement >= LEAST_AGREEMENT * np.median(agreement)
    return sound


def rate(
    *, height: float, cycles: float, kept: float, regularity: float, agreement: float
) -> float:
    """Return a walk's quality, from 0 to 1, by how near each measure comes to good footage.

    Having less of the walk costs only a square root, as noise does in a mean. Broken masks cost far
    more.

    Args:
        height: The body's, in the pixels that the stages worked on.
        cycles: How many gait cycles the walk spans.
        kept: The share of its frames that are sound.
        regularity: The share of the legs' movement that the gait cycle explains.
        agreement: The mean `trunk_agreement`.
    """
    amount = (
        _share_of(GOOD_HEIGHT, height)
        * _share_of(GOOD_CYCLES, cycles)
        * _share_of(GOOD_KEPT, kept)
        * _share_of(GOOD_REGULARITY, regularity)
    )
    return _share_of(GOOD_AGREEMENT, agreement) ** 3 * math.sqrt(amount)


def _share_of(good: float, measure: float) -> float:
    return min(max(measure / good, 0), 1)
