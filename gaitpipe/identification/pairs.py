"""Whether two walks are one person's, with no gallery to consult."""

from collections.abc import Sequence

import numpy as np

from ..models.calibration import shipped
from ..models.comparison import compare, view_gaps
from ..models.recognizer import Array
from .clues import outfit_ratios
from .description import Description

_SIMILAR_VIEW = 10 / 90
"""The largest view gap across which one person's walks still score high."""
_CERTAIN = 1000.0
"""Beyond any real pair score."""


def pair_scores(walks: Sequence[Description]) -> Array:
    """(n, n), symmetric: how rarely different people in each pair's conditions are so alike.

    2 means at most one pair in 100, and 3 one in 1,000. The diagonal is infinite.
    """
    from scipy.special import log_ndtr  # SciPy is slow to import, and identifying never needs it.

    if not walks:
        return np.empty((0, 0))
    samples = np.array([walk.sample for walk in walks])
    z_scores = shipped().z_scores(compare(samples, samples))
    scores: Array = -log_ndtr(-np.float64(z_scores + z_scores.T) / 2) / np.log(10)
    np.fill_diagonal(scores, np.inf)
    return scores


def pair_scores_with_outfits(walks: Sequence[Description]) -> Array:
    """`pair_scores` on the same scale, in which two walks of one day also count their clothes.

    Give it everybody's walks, since an outfit says only as much as it differs from the others.
    """
    scores: Array = pair_scores(walks) + np.log10(outfit_ratios([walk.clues for walk in walks]))
    return scores


def similar_views(walks: Sequence[Description]) -> Array:
    """(n, n): which pairs are seen from about the same angle."""
    samples = np.array([walk.sample for walk in walks])
    return view_gaps(samples, samples) < _SIMILAR_VIEW


def linked_groups(scores: Array, link: float) -> Array:
    """A group number for each of two or more walks, by average linkage down to a pair score of `link`."""
    from scipy.cluster.hierarchy import fcluster, linkage

    pairs = np.minimum(scores[np.triu_indices(len(scores), 1)], _CERTAIN)
    groups: Array = fcluster(linkage(_CERTAIN - pairs, "average"), _CERTAIN - link, "distance")
    return groups
