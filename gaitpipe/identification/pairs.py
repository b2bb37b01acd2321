"""Whether unlabelled walks are one person's, with no gallery to consult."""

from collections.abc import Sequence

import numpy as np

from ..models.calibration import rarity
from ..models.recognizer import Array
from .calibration import FREEDOM, shipped, view_gap
from .description import Description, describe, raw_scores

__all__ = ["Description", "describe", "linked_groups", "pair_scores", "pair_z_scores", "similar_views"]

_SIMILAR_VIEW = 10
"""The largest view gap, in degrees, across which one person's walks still score high."""


def pair_z_scores(walks: Sequence[Description]) -> Array:
    """(n, n): by how many spreads each pair scores above the mean for different people."""
    if not walks:
        return np.empty((0, 0))
    calibration = shipped()
    conditions = calibration.conditions(np.array([walk.measures for walk in walks]))
    prior_means = calibration.prior_mean(conditions[:, None], conditions, calibration.expected_norms)
    z_scores: Array = (raw_scores(walks) - prior_means) / calibration.spread
    np.fill_diagonal(z_scores, np.inf)
    return z_scores


def pair_scores(walks: Sequence[Description]) -> Array:
    """(n, n), symmetric: how rarely different people in each pair's conditions are so alike.

    2 means at most one pair in 100, and 3 one in 1,000. The diagonal is infinite.
    """
    scores = rarity(pair_z_scores(walks), FREEDOM)
    np.fill_diagonal(scores, np.inf)
    return scores


def similar_views(walks: Sequence[Description]) -> Array:
    """(n, n): which pairs are seen from about the same angle."""
    conditions = shipped().conditions(np.array([walk.measures for walk in walks]))
    return view_gap(conditions[:, None], conditions) < _SIMILAR_VIEW


def linked_groups(z_scores: Array, link: float) -> Array:
    """A group number for each of two or more walks. Groups whose mean z-score reaches `link` are joined."""
    # It is imported here because it is slow to import, and identifying never needs it.
    from scipy.cluster.hierarchy import fcluster, linkage

    pairs = z_scores[np.triu_indices(len(z_scores), 1)]
    top = max(pairs.max(), link)
    groups: Array = fcluster(linkage(top - pairs, "average"), top - link, "distance")
    return groups
