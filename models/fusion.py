"""The recognizer of the default method. It doesn't import scikit-learn, which would double start-up time."""

from typing import Self

import numpy as np

from .calibration import Calibration, gain_from_choosing, shipped
from .comparison import Comparison, compare, correlations, vectors_of
from .recognizer import Array
from .whitening import Whitening, evenly

_COHORT_WALKS = 128
"""A larger gallery lends only so many."""
_EXCESS_RANGE = (-0.35, 0.4)
"""How far a cohort walk's likeness may count as below or above what was expected. Further below, it was seen
in quite other conditions. Further above, it is probably the walker's own, and would hide the match."""
_RIDGE, _SHRINKAGE = 0.03, 60
"""Of the whitening between two walks. The ridge is double with so many walks beyond each person's first."""
_MEAN_RIDGE = 0.003
"""Of the whitening between a walk and a person's mean, which bears far more."""
_MEAN_WEIGHT, _FEW_WALKS = 8, 2
"""What a unit of cosine to a person's mean is worth in z, for each distinct walk of theirs beyond a few."""
_REPEAT_POWER = 4
"""Two walks give a stranger the same chance as far as their correlation to this power. High scores coincide
less often than ordinary ones."""
_OTHER_CONDITIONS = 0.07
"""The gap in conditions at which a walk is a third of a chance. A fit would trade this caution away."""
_SELF_SEARCHES = 256
"""Enrolled walks that a gallery checks itself with."""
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
        samples = np.asarray(X, np.float32)[self.order_]
        self._labels = labels[self.order_]
        self._starts = np.cumsum(self._counts) - self._counts
        self._whitening = Whitening(vectors_of(samples), self._labels)
        self._means = _unit(self._whitening(self._whitening.means, ridge=_MEAN_RIDGE))
        self._enrolled = self._whitened(samples)

        self._cohort = evenly(_COHORT_WALKS, len(samples))
        cohort = self._labels[self._cohort]
        self._same_person = (cohort[:, None] == cohort).astype(np.float32)
        self._with_cohort = compare(self._enrolled, self._enrolled[self._cohort])
        is_own = self._labels[:, None] == cohort
        self._gaps = np.where(is_own, np.inf, self._with_cohort.condition_gap)

        people = np.split(np.arange(len(samples)), self._starts[1:])
        self._own_pairs = np.hstack([np.reshape(np.meshgrid(own, own), (2, -1)) for own in people])
        among_own = [correlations(self._enrolled[own]) for own in people]
        self._correlations = np.concatenate([each.ravel() for each in among_own])
        self._novelty = np.concatenate(
            [1 / np.sum(each**_REPEAT_POWER, axis=1) for each in among_own]
        )
        return self.calibrate(shipped())

    def calibrate(self, calibration: Calibration) -> Self:
        self._calibration = calibration
        nearness = np.exp(-calibration.relevance * self._gaps)
        # A person counts as much as their nearest walks do, however many walks they have.
        self._weights = nearness**2 / (nearness @ self._same_person + _TINY)
        people = self._weights.sum(axis=-1, keepdims=True)
        excess = np.sum(self._excess(self._with_cohort) * self._weights, axis=-1, keepdims=True)
        excess /= people + calibration.enrolled_prior
        # T-norm already corrects for what the whole cohort shares. Counted twice, it lets strangers in.
        shared = self._weights @ excess[..., self._cohort, :] / (people + calibration.probe_prior)
        self._typicality = (excess - shared).mT
        return self

    def similarity(self, X: Array) -> Array:
        pairs = self.compare(X)
        return self.by_person(self.by_walk(pairs), pairs) - self.handicaps(X)

    def predict(self, X: Array) -> Array:
        labels: Array = self.classes_[self.similarity(X).argmax(axis=1)]
        return labels

    def compare(self, X: Array) -> Comparison:
        return compare(self._whitened(X), self._enrolled)

    def by_walk(self, pairs: Comparison, consulted: Array | None = None) -> Array:
        """(probes, enrolled walks) z-scores.

        Args:
            consulted: (probes, cohort) 1 for each walk of the cohort that a probe may use. By default, all.
        """
        if consulted is None:
            consulted = np.ones((1, len(self._same_person)), np.float32)
        people = consulted @ self._weights.mT
        excess = (self._excess(pairs)[..., self._cohort] * consulted) @ self._weights.mT
        of_probe = excess / (people + self._calibration.probe_prior)
        return self._calibration.z_scores(pairs, of_probe, self._typicality, people)

    def by_person(self, z_scores: Array, pairs: Comparison) -> Array:
        """(probes, people): Stouffer's sum over each person's best walks, less what choosing the best gains.

        So walks that agree add up, and a stranger gains nothing from having many walks to be like.
        """
        best = self._of_each_person(np.maximum, z_scores).repeat(self._counts, axis=-1)
        weights = np.exp((z_scores - best) / self._calibration.temperature)
        first, second = self._own_pairs
        covariances = weights[..., first] * weights[..., second] * self._correlations
        variances = np.add.reduceat(
            covariances, np.cumsum(self._counts**2) - self._counts**2, axis=-1
        )
        sums = self._of_each_person(np.add, weights * z_scores) / np.sqrt(variances)
        scores: Array = sums - gain_from_choosing(self._choices(pairs), people=len(self.classes_))
        return scores

    def handicaps(self, X: Array) -> Array:
        """(probes, people): how far each is from having the mean that is likest to the probe, in units of z.

        The mean of many distinct walks tells well-taught people apart better than their best walks do.
        It only ever lowers a score, so it can't let a stranger in.
        """
        probes = _unit(self._whitening(vectors_of(np.asarray(X, np.float32)), ridge=_MEAN_RIDGE))
        cosines = probes @ self._means.T
        distinct = self._of_each_person(np.add, self._novelty)
        # A mean of few walks is less like any probe, so both people must be well taught.
        fewer = np.minimum(distinct, distinct[cosines.argmax(axis=1), None])
        shortfall = cosines.max(axis=1, keepdims=True) - cosines
        handicaps: Array = _MEAN_WEIGHT * np.maximum(fewer - _FEW_WALKS, 0) * shortfall
        return handicaps

    def impostor_scores(self) -> Array:
        """(walks, people): what some enrolled walks score as strangers. With their own person it is -inf."""
        chosen = evenly(_SELF_SEARCHES, len(self._labels))
        walkers = self._labels[chosen, None]
        pairs = compare(self._enrolled[chosen], self._enrolled)
        # A stranger has no walks of their own in the cohort.
        consulted = (walkers != self._labels[self._cohort]).astype(np.float32)
        scores = self.by_person(self.by_walk(pairs, consulted), pairs)
        return np.where(walkers == np.arange(len(self.classes_)), -np.inf, scores)

    def _choices(self, pairs: Comparison) -> Array:
        """(probes, people): how many distinct walks each has that a stranger could happen to be like.

        Walks that repeat each other share one chance. Those in other conditions give little.
        """
        nearest = self._of_each_person(np.minimum, pairs.condition_gap).repeat(
            self._counts, axis=-1
        )
        nearness = np.exp(-(pairs.condition_gap - nearest) / _OTHER_CONDITIONS)
        choices: Array = np.maximum(self._of_each_person(np.add, nearness * self._novelty), 1)
        return choices

    def _of_each_person(self, combine: np.ufunc, by_walk: Array) -> Array:
        combined: Array = combine.reduceat(by_walk, self._starts, axis=-1)
        return combined

    def _whitened(self, X: Array) -> Array:
        samples = np.array(X, np.float32)
        repeats = max(len(self._labels) - len(self.classes_), 1)
        vectors = self._whitening(vectors_of(samples), ridge=_RIDGE * (1 + _SHRINKAGE / repeats))
        samples[:, :-1, :-1] = _unit(vectors.reshape(samples[:, :-1, :-1].shape))
        return samples

    def _excess(self, pairs: Comparison) -> Array:
        excess: Array = np.clip(
            pairs.likeness - self._calibration.prior_mean(pairs), *_EXCESS_RANGE
        )
        return excess


def _unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled
