"""The recognizer of the default method. It doesn't import scikit-learn, which would double start-up time."""

from typing import Self

import numpy as np

from .recognizer import Array

_CLOSEST = 0.08
"""Added to squared distances, so that one identical part can't outvote all the others."""
_RIDGE = 0.5
"""Directions in which people's own walks vary less than this many times the average are left as they are."""
_SHRINKAGE = 10
"""What the gallery teaches counts half when it has this many walks beyond each person's first."""
_TEMPERATURE = 0.1
"""A person's score is a soft maximum over their walks: those within about this much of the best all count."""


class FusedMatcher:
    """Compares samples of shape (parts, features) part by part, and averages the log distances.

    With logarithms, the parts that agree decide, and one spoilt by a bag or a coat costs little. Each
    part also discounts the directions in which the enrolled people's own walks differ from each other.
    """

    def fit(self, X: Array, y: Array) -> Self:
        self.classes_, labels, self._counts = np.unique(y, return_inverse=True, return_counts=True)
        self._starts = np.cumsum(self._counts) - self._counts
        parts = _by_part(X)[:, np.argsort(labels, kind="stable")]
        self._metrics = np.stack([self._metric(part) for part in parts])
        self._enrolled = parts @ self._metrics
        self._squares = np.sum(self._enrolled**2, axis=2)
        return self

    def similarity(self, X: Array) -> Array:
        parts = _by_part(X) @ self._metrics
        by_walk = np.zeros((len(X), self._counts.sum()))
        for probes, enrolled, squares in zip(parts, self._enrolled, self._squares, strict=True):
            distances = np.sum(probes**2, axis=1)[:, None] + squares - 2 * probes @ enrolled.T
            by_walk -= np.log(np.maximum(distances, 0) + _CLOSEST) / len(parts)
        sums = np.add.reduceat(np.exp(by_walk / _TEMPERATURE), self._starts, axis=1)
        scores: Array = _TEMPERATURE * np.log(sums / self._counts)
        return scores

    def predict(self, X: Array) -> Array:
        labels: Array = self.classes_[self.similarity(X).argmax(axis=1)]
        return labels

    def _metric(self, part: Array) -> Array:
        """Whitens the scatter within people, and keeps the typical distance between walks as it was."""
        means = np.add.reduceat(part, self._starts) / self._counts[:, None].astype(np.float32)
        residuals = part - np.repeat(means, self._counts, axis=0)
        if len(self.classes_) < 2 or not residuals.any():
            return np.eye(part.shape[1], dtype=np.float32)
        variances, directions = np.linalg.eigh(residuals.T @ residuals)
        floor = _RIDGE * variances.mean() * (1 + _SHRINKAGE / (len(part) - len(self.classes_)))
        metric: Array = directions / np.sqrt(1 + np.maximum(variances, 0) / floor)

        centred = part - part.mean(axis=0)
        before, after = (2 * np.sum(each**2, axis=1) + _CLOSEST for each in (centred, centred @ metric))
        metric *= np.exp(np.log(before / after).mean() / 2)
        return metric


def _by_part(X: Array) -> Array:
    """(parts, samples, features)"""
    return np.asarray(X, np.float32).swapaxes(0, 1)
