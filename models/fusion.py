"""The recognizer of the default method. It doesn't import scikit-learn, which would double start-up time."""

from typing import Self

import numpy as np

from .recognizer import Array

_EMBEDDING_SIZE = 128
_BANDS = 8
_EMBEDDING_SHARE = 0.6
_CLOSEST = 0.01
"""Added to squared distances, so that one identical part can't outvote all the others."""
_DOUBT = 10
"""What the gallery teaches counts half when it has this many walks beyond each person's first."""
_SOFTNESS = 0.1
"""A person's score is a soft maximum over their walks: those within about this much of the best all count."""


class FusedMatcher:
    """Compares an embedding and bands of a silhouette one by one, and averages their log distances.

    With logarithms, the parts that agree decide, and a band spoilt by a bag or a coat costs little. Each
    part also discounts the directions in which the enrolled people's own walks differ from each other.
    """

    def fit(self, X: Array, y: Array) -> Self:
        self.classes_, labels, self._counts = np.unique(y, return_inverse=True, return_counts=True)
        order = np.argsort(labels, kind="stable")
        self._labels, self._starts = labels[order], np.cumsum(self._counts) - self._counts
        self._parts = []
        for index, part in enumerate(self._split(X)):
            part = part[order]
            # The embedding has learnt to ignore most nuisance already, so it is corrected less.
            metric = self._metric(part, ridge=0.5 if index else 12)
            part = part @ metric
            self._parts.append((metric, part, np.einsum("ij,ij->i", part, part)))
        return self

    def similarity(self, X: Array) -> Array:
        parts = zip(self._split(X), self._parts, strict=True)
        return self._scores([part @ metric for part, (metric, _, _) in parts])

    def predict(self, X: Array) -> Array:
        labels: Array = self.classes_[self.similarity(X).argmax(axis=1)]
        return labels

    def _scores(self, parts: list[Array]) -> Array:
        shares = [_EMBEDDING_SHARE] + [(1 - _EMBEDDING_SHARE) / _BANDS] * _BANDS
        by_walk = np.zeros((len(parts[0]), len(self._labels)))
        for share, probes, (_, enrolled, squares) in zip(shares, parts, self._parts, strict=True):
            distances = np.sum(probes**2, axis=1)[:, None] + squares - 2 * probes @ enrolled.T
            by_walk -= share * np.log(np.maximum(distances, 0) + _CLOSEST)
        sums = np.add.reduceat(np.exp(by_walk / _SOFTNESS), self._starts, axis=1)
        scores: Array = _SOFTNESS * np.log(sums / self._counts)
        return scores

    def _split(self, X: Array) -> list[Array]:
        X = np.asarray(X, np.float32)
        return [X[:, :_EMBEDDING_SIZE], *np.split(X[:, _EMBEDDING_SIZE:], _BANDS, axis=1)]

    def _metric(self, part: Array, *, ridge: float) -> Array:
        """Whitens the scatter within people, and keeps the typical distance between people as it was."""
        repeats, size = len(part) - len(self.classes_), part.shape[1]
        residuals = part - (np.add.reduceat(part, self._starts) / self._counts[:, None])[self._labels].astype(
            np.float32
        )
        if len(self.classes_) < 2 or not residuals.any():
            return np.eye(size, dtype=np.float32)
        variances, directions = np.linalg.eigh(residuals.T @ residuals)
        floor = ridge * variances.mean() * (1 + _DOUBT / repeats)
        metric: Array = directions / np.sqrt(1 + np.maximum(variances, 0) / floor)

        first, second = np.random.default_rng(0).integers(len(part), size=(2, 600))
        gaps = (part[first] - part[second])[self._labels[first] != self._labels[second]]
        before, after = (np.sum(vectors**2, axis=1) + _CLOSEST for vectors in (gaps, gaps @ metric))
        metric *= np.exp(np.log(before / after).sum() / max(2 * len(gaps), 1))
        return metric
