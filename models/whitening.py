"""WCCN: discount the ways in which one person's walks differ from each other, such as their direction."""

import math

import numpy as np

from .recognizer import Array

_TEACHING_WALKS = 512
"""So many show the directions that matter. More would only take longer."""
_ROUNDING = 1e-6


class Whitening:
    """Learns from all of a walk's parts at once, since a turn or a coat changes many of them together.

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

        repeated = np.flatnonzero(counts[labels] > 1)
        chosen = repeated[evenly(_TEACHING_WALKS, len(repeated))]
        residuals = vectors[chosen] - self.means[labels[chosen]]
        # There are fewer walks than features, so their products are the smaller matrix to take apart.
        variances, mixtures = np.linalg.eigh(residuals @ residuals.T)
        variances = np.maximum(variances, _ROUNDING)
        self._directions = (mixtures / np.sqrt(variances)).T @ residuals
        self._shares = variances / variances.sum()

    def __call__(self, vectors: Array, *, ridge: float) -> Array:
        """A direction is hardly discounted if it holds less than `ridge` of how people's own walks vary."""
        discounts = 1 - 1 / np.sqrt(1 + self._shares / ridge)
        whitened: Array = vectors - (vectors @ self._directions.T * discounts) @ self._directions
        return whitened


def evenly(most: int, count: int) -> slice:
    """At most so many of `count` things, evenly spread."""
    return slice(None, None, max(math.ceil(count / most), 1))
