"""Tell the silhouettes of a whole, upright person from those of anything else that moves."""

import numpy as np

from ..arrays import Floats, Gray
from ..reason import Reason
from . import reasons
from .normalise import LEGS, SIZE, UPPER_BODY

NARROWEST = 0.56
"""Body heights. A walker is slimmer than this when the legs pass, but a bicycle's wheels never meet."""
SLIM_POSES = 15
"""The percentage of the frames that must be so slim. One broken frame could be."""
SQUEEZED_AREA = 0.105
"""Over the height squared. Real walkers have 0.13 to 0.26, and half of that in half-width video."""
LIVELIER = 1.5
"""One end of a body is its legs if it changes this many times as much as the other."""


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
