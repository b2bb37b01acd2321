"""The recognizer of the default method. It doesn't import scikit-learn, which would double start-up time."""

from typing import Self

import numpy as np

from .calibration import Calibration, shipped
from .comparison import Comparison, compare, condition_gaps, correlations
from .recognizer import Array

_COHORT_WALKS = 128
"""A larger gallery lends only so many."""
_MOST_EXCESS = 0.4
"""A cohort walk that is liker than expected by more than this is probably the walker's own, and counts as no
liker. Otherwise a person's walks under another name would hide the match."""
_TINY = 1e-12


class FusedMatcher:
    """Scores the gait network's samples as z-scores among impostors, by adaptive S-norm.

    A walk belongs to at most one person, so its likeness to the others, the cohort, shows how far the network
    has misjudged its conditions. That holds for the probe (T-norm) and for the enrolled walk (Z-norm).
    Each of the cohort counts as far as they were enrolled in the same conditions as that walk.
    """

    def fit(self, X: Array, y: Array) -> Self:
        self.classes_, labels, self._counts = np.unique(y, return_inverse=True, return_counts=True)
        self.order_ = np.argsort(labels, kind="stable")
        """Which sample of `X` each column of `compare` and `by_walk` is. A person's walks are adjacent."""
        self._enrolled, labels = np.asarray(X, np.float32)[self.order_], labels[self.order_]
        self._starts = np.cumsum(self._counts) - self._counts
        self._cohort = slice(None, None, -(-len(labels) // _COHORT_WALKS))
        cohort = labels[self._cohort]
        self._same_person = np.float32(1) * (cohort[:, None] == cohort)
        gaps = condition_gaps(self._enrolled, self._enrolled[self._cohort])
        self._gaps = np.where(labels[:, None] == cohort, np.inf, gaps)
        self._with_cohort = compare(self._enrolled, self._enrolled[self._cohort])
        people = np.split(np.arange(len(labels)), self._starts[1:])
        self._own_pairs = np.hstack([np.reshape(np.meshgrid(own, own), (2, -1)) for own in people])
        self._correlations = np.concatenate([correlations(self._enrolled[own]).ravel() for own in people])
        return self.calibrate(shipped())

    def calibrate(self, calibration: Calibration) -> Self:
        self._calibration = calibration
        nearness = np.exp(-calibration.relevance * self._gaps)
        # A person counts as much as their nearest walks do, however many walks they have.
        weights = nearness**2 / (nearness @ self._same_person + _TINY)
        self._weights = weights / (weights.sum(axis=-1, keepdims=True) + calibration.prior_weight)
        self._typicality = np.sum(self._excess(self._with_cohort) * self._weights, axis=-1)[..., None, :]
        return self

    def similarity(self, X: Array) -> Array:
        return self.by_person(self.by_walk(self.compare(X)))

    def predict(self, X: Array) -> Array:
        labels: Array = self.classes_[self.similarity(X).argmax(axis=1)]
        return labels

    def compare(self, X: Array) -> Comparison:
        return compare(np.asarray(X, np.float32), self._enrolled)

    def by_walk(self, pairs: Comparison) -> Array:
        """(probes, enrolled walks) z-scores."""
        settings, of_probe = self._calibration, self._excess(pairs)[..., self._cohort] @ self._weights.mT
        return settings.z_scores(pairs, settings.t_norm * of_probe + settings.z_norm * self._typicality)

    def by_person(self, z_scores: Array) -> Array:
        """(probes, people): Stouffer's sum over each person's best walks, allowing for their correlation.

        So walks that agree add up, a repeated walk adds nothing, and one in other conditions costs nothing.
        """
        best = np.maximum.reduceat(z_scores, self._starts, axis=-1).repeat(self._counts, axis=-1)
        weights = np.exp((z_scores - best) / self._calibration.temperature)
        first, second = self._own_pairs
        covariances = weights[..., first] * weights[..., second] * self._correlations
        variances = np.add.reduceat(covariances, np.cumsum(self._counts**2) - self._counts**2, axis=-1)
        sums: Array = np.add.reduceat(weights * z_scores, self._starts, axis=-1) / np.sqrt(variances)
        return sums

    def _excess(self, pairs: Comparison) -> Array:
        excess: Array = np.minimum(pairs.likeness - self._calibration.prior_mean(pairs), _MOST_EXCESS)
        return excess
