"""Score whether two walks are one person's, with no gallery to consult."""

from collections.abc import Sequence

import numpy as np

from ..models.calibration import shipped
from ..models.comparison import compare, view_gaps
from ..models.recognizer import Array
from .clues import outfit_ratios
from .evidence import Evidence, embeddings_of

_SIMILAR_VIEW = 10 / 90
"""The largest view gap, in right angles, across which one person's walks still score high."""
_CERTAIN = 1000.0
"""A pair score beyond any real one."""
_ROWS_AT_ONCE = 50
"""This bounds memory: comparing walks takes a dozen arrays, each with a number for every pair."""


def pair_scores(walks: Sequence[Evidence]) -> Array:
    """Return how rarely two different people, in each pair's conditions, are so alike.

    A score of 2 means at most one pair in 100, and 3 means one in 1,000. The result is (n, n) and
    symmetric, and its diagonal is infinite.
    """
    # SciPy is slow to import, and identifying never needs it.
    from scipy.special import log_ndtr

    if not walks:
        return np.empty((0, 0))
    embeddings = embeddings_of(walks)
    blocks = np.split(embeddings, range(_ROWS_AT_ONCE, len(walks), _ROWS_AT_ONCE))
    z_scores = np.concatenate([shipped().z_scores(compare(block, embeddings)) for block in blocks])
    # The score is -log10 of the normal tail above the pair's mean z-score, worked out in place.
    scores: Array = np.add(z_scores, z_scores.T, dtype=np.float64) / -2
    log_ndtr(scores, out=scores)
    scores /= -np.log(10)
    np.fill_diagonal(scores, np.inf)
    return scores


def pair_scores_with_outfits(walks: Sequence[Evidence]) -> Array:
    """Like `pair_scores`, and on the same scale, but clothes count too between walks of one day.

    Give it everybody's walks, since an outfit says only as much as it differs from the others.
    """
    ratios = outfit_ratios([walk.clues for walk in walks])
    scores = pair_scores(walks)
    scores += np.log10(ratios, out=ratios)
    return scores


def similar_views(walks: Sequence[Evidence]) -> Array:
    """Return (n, n) which pairs are seen from about the same angle."""
    embeddings = embeddings_of(walks)
    return view_gaps(embeddings, embeddings) < _SIMILAR_VIEW


def linked_groups(scores: Array, link: float) -> Array:
    """Return a group number for each of two or more walks, given their pair scores.

    Two groups are joined as long as their mean pair score is at least `link` (average linkage).
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    # SciPy takes each pair once, as a distance.
    each_pair_once = scores[np.triu_indices(len(scores), 1)]
    distances = _CERTAIN - np.minimum(each_pair_once, _CERTAIN)
    tree = linkage(distances, "average")
    groups: Array = fcluster(tree, _CERTAIN - link, "distance")
    return groups
