"""Whether two walks are one person's, with no gallery to consult."""

from collections.abc import Sequence

import numpy as np

from ..models.calibration import shipped
from ..models.comparison import compare, view_gaps
from ..models.recognizer import Array
from .clues import outfit_ratios
from .evidence import Evidence

_SIMILAR_VIEW = 10 / 90
"""The largest view gap across which one person's walks still score high."""
_CERTAIN = 1000.0
"""Beyond any real pair score."""
_ROWS_AT_ONCE = 50
"""Comparing walks takes a dozen arrays, each with a number for every pair."""


def pair_scores(walks: Sequence[Evidence]) -> Array:
    """(n, n), symmetric: how rarely different people in each pair's conditions are so alike.

    2 means at most one pair in 100, and 3 one in 1,000. The diagonal is infinite.
    """
    from scipy.special import log_ndtr  # SciPy is slow to import, and identifying never needs it.

    if not walks:
        return np.empty((0, 0))
    samples = np.array([walk.embedding for walk in walks])
    blocks = np.split(samples, range(_ROWS_AT_ONCE, len(samples), _ROWS_AT_ONCE))
    z_scores = np.concatenate([shipped().z_scores(compare(block, samples)) for block in blocks])
    scores: Array = np.add(z_scores, z_scores.T, dtype=np.float64) / -2
    log_ndtr(scores, out=scores)
    scores /= -np.log(10)
    np.fill_diagonal(scores, np.inf)
    return scores


def pair_scores_with_outfits(walks: Sequence[Evidence]) -> Array:
    """`pair_scores` on the same scale, in which two walks of one day also count their clothes.

    Give it everybody's walks, since an outfit says only as much as it differs from the others.
    """
    ratios = outfit_ratios([walk.clues for walk in walks])
    scores = pair_scores(walks)
    scores += np.log10(ratios, out=ratios)
    return scores


def similar_views(walks: Sequence[Evidence]) -> Array:
    """(n, n): which pairs are seen from about the same angle."""
    samples = np.array([walk.embedding for walk in walks])
    return view_gaps(samples, samples) < _SIMILAR_VIEW


def linked_groups(scores: Array, link: float) -> Array:
    """A group number for each of two or more walks, by average linkage down to a pair score of `link`."""
    from scipy.cluster.hierarchy import fcluster, linkage

    pairs = np.minimum(scores[np.triu_indices(len(scores), 1)], _CERTAIN)
    groups: Array = fcluster(linkage(_CERTAIN - pairs, "average"), _CERTAIN - link, "distance")
    return groups
