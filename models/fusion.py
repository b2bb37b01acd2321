"""The recognizer of the default method. It doesn't import scikit-learn, which would double start-up time."""

from typing import Self

import numpy as np

from .calibration import Calibration, shipped
from .comparison import Comparison, compare, condition_gaps, correlations
from .recognizer import Array

_COHORT_WALKS = 128
"""A larger gallery lends only so many."""
_EXCESS_RANGE = (-0.35, 0.4)
"""How far a cohort walk's likeness may count as below or above what was expected. Further below, it was seen
in quite other conditions. Further above, it is probably the walker's own, and would hide the match."""
_RIDGE = 4
"""Directions in which people's own walks vary less than this many times the average are hardly discounted.
Less names more people from another angle, and fewer in other clothes."""
_SHRINKAGE = 10
"""What the gallery teaches of that counts half when it has this many walks beyond each person's first."""
_ROUNDING, _TINY = 1e-6, 1e-12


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
        samples, labels = np.asarray(X, np.float32)[self.order_], labels[self.order_]
        self._starts = np.cumsum(self._counts) - self._counts
        self._nuisance = self._within_class_directions(samples[:, :-1, :-1])
        self._enrolled = self._whitened(samples)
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
        people = weights.sum(axis=-1, keepdims=True)
        self._weights, self._people = weights / (people + calibration.probe_prior), people.mT
        excess = np.sum(self._excess(self._with_cohort) * weights, axis=-1, keepdims=True)
        excess /= people + calibration.enrolled_prior
        # T-norm already corrects for what the whole cohort shares. Counted twice, it lets strangers in.
        self._typicality = (excess - self._weights @ excess[..., self._cohort, :]).mT
        return self

    def similarity(self, X: Array) -> Array:
        return self.by_person(self.by_walk(self.compare(X)))

    def predict(self, X: Array) -> Array:
        labels: Array = self.classes_[self.similarity(X).argmax(axis=1)]
        return labels

    def compare(self, X: Array) -> Comparison:
        return compare(self._whitened(X), self._enrolled)

    def by_walk(self, pairs: Comparison) -> Array:
        """(probes, enrolled walks) z-scores."""
        of_probe = self._excess(pairs)[..., self._cohort] @ self._weights.mT
        return self._calibration.z_scores(pairs, of_probe, self._typicality, self._people)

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

    def _within_class_directions(self, parts: Array) -> Array:
        """WCCN: for each part, the ways in which one person's walks differ, each scaled by its discount."""
        means = np.add.reduceat(parts, self._starts) / self._counts[:, None, None].astype(np.float32)
        residuals = (parts - means.repeat(self._counts, axis=0)).swapaxes(0, 1)
        _, singular_values, directions = np.linalg.svd(residuals, full_matrices=False)
        variances, repeats = singular_values**2, max(len(parts) - len(means), 1)
        average = variances.sum(axis=1, keepdims=True) / parts.shape[2]
        kept = 1 / np.sqrt(1 + variances / (_RIDGE * (1 + _SHRINKAGE / repeats) * average + _ROUNDING))
        scaled: Array = directions * np.sqrt(1 - kept)[..., None]
        return scaled

    def _whitened(self, X: Array) -> Array:
        samples = np.array(X, np.float32)
        parts = samples[:, :-1, :-1].swapaxes(0, 1)
        parts = (parts - parts @ self._nuisance.mT @ self._nuisance).swapaxes(0, 1)
        samples[:, :-1, :-1] = parts / np.linalg.norm(parts, axis=2, keepdims=True)
        return samples

    def _excess(self, pairs: Comparison) -> Array:
        excess: Array = np.clip(pairs.likeness - self._calibration.prior_mean(pairs), *_EXCESS_RANGE)
        return excess
