"""Within-class covariance normalisation (WCCN).

It discounts the ways in which one person's walks differ from each other, such as their direction.
"""

import math

import numpy as np

from .recognizer import Array

_TEACHING_WALKS = 512
"""So many show the directions that matter. More would only take longer."""
_ROUNDING = 1e-6


class Whitening:
    """Learns from all of a walk's parts at once, since a turn or a coat changes many together.

    Args:
        vectors: (walks, features)
        labels: (walks,) whose each is, numbered from 0 without gaps.
    """

    def __init__(self, vectors: Array, labels: Array) -> None:
        counts = np.bincount(labels)
        self.means = np.zeros((len(counts), vectors.shape[1]), vectors.dtype)
        """(people, features)"""
        np.add.at(self.means, labels, vectors)
        self.means /= counts[:, None]

        # Only people with several walks show how a person varies.
        repeated = np.flatnonzero(counts[labels] > 1)
        chosen = repeated[evenly(_TEACHING_WALKS, len(repeated))]
        residuals = vectors[chosen] - self.means[labels[chosen]]
        # There are fewer walks than features, so R Rᵀ is the smaller matrix to take apart. Its
        # eigenvectors mix the residuals R into the directions in which they vary.
        variances, mixtures = np.linalg.eigh(residuals @ residuals.T)
        variances = np.maximum(variances, _ROUNDING)
        self._directions = (mixtures / np.sqrt(variances)).T @ residuals
        self._shares = variances / variances.sum()

    def __call__(self, vectors: Array, *, ridge: float) -> Array:
        """Shorten `vectors` along the directions in which people's own walks vary.

        A direction that holds less than the share `ridge` of that variance is hardly discounted.
        """
        discounts = 1 - 1 / np.sqrt(1 + self._shares / ridge)
        components = vectors @ self._directions.T
        whitened: Array = vectors - (components * discounts) @ self._directions
        return whitened


def evenly(most: int, count: int) -> slice:
    """Return a slice that takes no more than `most` of `count` things, evenly spread."""
    return slice(None, None, max(math.ceil(count / most), 1))
