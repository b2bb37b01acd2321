"""The default method's recognizer. It avoids scikit-learn, which would double start-up time."""

from typing import Self

import numpy as np

from .calibration import Calibration, gain_from_choosing, shipped
from .comparison import Comparison, compare, correlations, parts_of, vectors_of
from .recognizer import Array
from .whitening import Whitening, evenly

_COHORT_WALKS = 128
"""The most enrolled walks that serve as the cohort."""
_EXCESS_RANGE = (-0.35, 0.4)
"""How far a cohort walk's likeness may count as below or above what was expected. Further below, it
was seen in quite other conditions. Further above, it is probably the walker's own, and would hide
the match."""
_RIDGE = 0.03
"""The ridge of the whitening between two walks, in a large gallery."""
_SHRINKAGE = 60
"""That ridge is double in a gallery with this many walks beyond each person's first."""
_MEAN_RIDGE = 0.003
"""The ridge of the whitening between a walk and a person's mean, which bears far more whitening."""
_MEAN_WEIGHT = 8
"""What a unit of cosine to a person's mean is worth in z, for each distinct walk beyond a few."""
_FEW_WALKS = 2
_REPEAT_POWER = 4
"""Two walks count as one chance for a stranger as far as their correlation to this power. It is
above 1 because high scores coincide less often than ordinary ones."""
_OTHER_CONDITIONS = 0.07
"""At this gap in conditions, a walk counts as a third of a chance for a stranger. It is set by
hand, since a fit would trade this caution away."""
_SELF_SEARCHES = 256
"""The most enrolled walks that a gallery checks itself with."""
_TINY = 1e-12


class FusedMatcher:
    """Scores the gait network's embeddings as z-scores among impostors, by adaptive S-norm.

    A walk belongs to at most one person, so its likeness to the others, the cohort, shows how far
    the network has misjudged its conditions. That holds for the probe (T-norm) and for the enrolled
    walk (Z-norm). Each of the cohort counts as far as they were enrolled in the same conditions as
    that walk.

    A probe is scored in four steps: `compare`, `by_walk`, `by_person` and `handicaps`.
    """

    def fit(self, X: Array, y: Array) -> Self:
        self.classes_, labels, self._counts = np.unique(y, return_inverse=True, return_counts=True)
        self.order_ = np.argsort(labels, kind="stable")
        """The row of `X` behind each column of `compare` and `by_walk`, sorted by person."""
        self._labels = labels[self.order_]
        self._starts = _starts_of_runs(self._counts)

        embeddings = np.asarray(X, np.float32)[self.order_]
        self._whitening = Whitening(vectors_of(embeddings), self._labels)
        self._means = _unit(self._whitening(self._whitening.means, ridge=_MEAN_RIDGE))
        self._enrolled = self._whitened(embeddings)

        self._choose_cohort()
        self._relate_own_walks()
        return self.calibrate(shipped())

    def calibrate(self, calibration: Calibration) -> Self:
        """Weigh the cohort for each enrolled walk, and find how typical that walk is (Z-norm)."""
        self._calibration = calibration
        nearness = np.exp(-calibration.relevance * self._cohort_gaps)
        # A person counts as much as their nearest walks do, however many walks they have.
        nearness_of_person = nearness @ self._same_person
        self._weights = nearness**2 / (nearness_of_person + _TINY)
        people = self._weights.sum(axis=-1, keepdims=True)

        excess = np.sum(self._excess(self._with_cohort) * self._weights, axis=-1, keepdims=True)
        excess /= people + calibration.enrolled_prior
        # T-norm corrects for what the whole cohort shares. Counted twice, it lets strangers in.
        shared = self._weights @ excess[..., self._cohort, :] / (people + calibration.probe_prior)
        self._typicality = (excess - shared).mT
        return self

    def similarity(self, X: Array) -> Array:
        pairs = self.compare(X)
        z_scores = self.by_walk(pairs)
        return self.by_person(z_scores, pairs) - self.handicaps(X)

    def predict(self, X: Array) -> Array:
        labels: Array = self.classes_[self.similarity(X).argmax(axis=1)]
        return labels

    def compare(self, X: Array) -> Comparison:
        """Compare the probes with every enrolled walk, once both are whitened."""
        return compare(self._whitened(X), self._enrolled)

    def by_walk(self, pairs: Comparison, consulted: Array | None = None) -> Array:
        """Return (probes, enrolled walks) z-scores, corrected by the probe's cohort (T-norm).

        Args:
            consulted: (probes, cohort) 1 for each walk of the cohort that a probe may use. By
                default it may use all.
        """
        if consulted is None:
            consulted = np.ones((1, len(self._same_person)), np.float32)
        people = consulted @ self._weights.mT
        excess_with_cohort = self._excess(pairs)[..., self._cohort] * consulted
        of_probe = excess_with_cohort @ self._weights.mT / (people + self._calibration.probe_prior)
        return self._calibration.z_scores(pairs, of_probe, self._typicality, people)

    def by_person(self, z_scores: Array, pairs: Comparison) -> Array:
        """Return (probes, people) scores: Stouffer's sum over each person's best walks.

        What choosing the best would gain by luck is taken off. So walks that agree add up, and a
        stranger gains nothing from having many walks to be like.
        """
        best = self._to_each_walk(self._of_each_person(np.maximum, z_scores))
        weights = np.exp((z_scores - best) / self._calibration.temperature)
        weighted_sums = self._of_each_person(np.add, weights * z_scores)

        # The variance of such a sum is Σ wᵢ wⱼ rᵢⱼ, over all pairs of the person's walks.
        first, second = self._own_pairs
        covariances = weights[..., first] * weights[..., second] * self._correlations
        variances = np.add.reduceat(covariances, _starts_of_runs(self._counts**2), axis=-1)

        luck = gain_from_choosing(self._distinct_chances(pairs), people=len(self.classes_))
        scores: Array = weighted_sums / np.sqrt(variances) - luck
        return scores

    def handicaps(self, X: Array) -> Array:
        """Return (probes, people) z-scores to take off, as far as another's mean fits better.

        Among people with many distinct walks, their means tell them apart better than their best
        walks do. A handicap only ever lowers a score, so it can't let a stranger in.
        """
        vectors = vectors_of(np.asarray(X, np.float32))
        probes = _unit(self._whitening(vectors, ridge=_MEAN_RIDGE))
        cosines = probes @ self._means.T
        shortfall = cosines.max(axis=1, keepdims=True) - cosines

        # A mean of few walks is less like any probe, so both people must have many.
        distinct_walks = self._of_each_person(np.add, self._novelty)
        of_nearest = distinct_walks[cosines.argmax(axis=1), None]
        fewer = np.minimum(distinct_walks, of_nearest)
        handicaps: Array = _MEAN_WEIGHT * np.maximum(fewer - _FEW_WALKS, 0) * shortfall
        return handicaps

    def impostor_scores(self) -> Array:
        """Return what some enrolled walks score as strangers, as (walks, people).

        With their own person they score minus infinity.
        """
        chosen = evenly(_SELF_SEARCHES, len(self._labels))
        walkers = self._labels[chosen, None]
        pairs = compare(self._enrolled[chosen], self._enrolled)
        # A stranger has no walks of their own in the cohort.
        consulted = (walkers != self._labels[self._cohort]).astype(np.float32)
        scores = self.by_person(self.by_walk(pairs, consulted), pairs)
        is_own = walkers == np.arange(len(self.classes_))
        return np.where(is_own, -np.inf, scores)

    def _choose_cohort(self) -> None:
        """Take some enrolled walks as the cohort, and compare every enrolled walk with them."""
        self._cohort = evenly(_COHORT_WALKS, len(self._enrolled))
        cohort_labels = self._labels[self._cohort]
        self._same_person = (cohort_labels[:, None] == cohort_labels).astype(np.float32)
        self._with_cohort = compare(self._enrolled, self._enrolled[self._cohort])
        # An infinite gap leaves a person's own walks with no weight in their cohort.
        is_own = self._labels[:, None] == cohort_labels
        self._cohort_gaps = np.where(is_own, np.inf, self._with_cohort.condition_gap)

    def _relate_own_walks(self) -> None:
        """Find how far each person's walks repeat each other."""
        pairs = []
        pair_correlations = []
        novelty = []
        for columns in np.split(np.arange(len(self._enrolled)), self._starts[1:]):
            among_own = correlations(self._enrolled[columns])
            pairs.append(np.reshape(np.meshgrid(columns, columns), (2, -1)))
            pair_correlations.append(among_own.ravel())
            novelty.append(1 / np.sum(among_own**_REPEAT_POWER, axis=1))
        self._own_pairs = np.hstack(pairs)
        """(2, pairs) the columns of every ordered pair of one person's walks."""
        self._correlations = np.concatenate(pair_correlations)
        self._novelty = np.concatenate(novelty)
        """(walks,) 1 for a walk unlike its person's others, and 1/n for each of n equal ones."""

    def _distinct_chances(self, pairs: Comparison) -> Array:
        """(probes, people): how many distinct walks each has, for a stranger to be like by luck.

        Walks that repeat each other share one chance. Those in other conditions give little.
        """
        nearest = self._to_each_walk(self._of_each_person(np.minimum, pairs.condition_gap))
        nearness = np.exp(-(pairs.condition_gap - nearest) / _OTHER_CONDITIONS)
        chances: Array = np.maximum(self._of_each_person(np.add, nearness * self._novelty), 1)
        return chances

    def _of_each_person(self, combine: np.ufunc, by_walk: Array) -> Array:
        """Turn (..., walks) into (..., people)."""
        combined: Array = combine.reduceat(by_walk, self._starts, axis=-1)
        return combined

    def _to_each_walk(self, by_person: Array) -> Array:
        """Turn (..., people) into (..., walks)."""
        return by_person.repeat(self._counts, axis=-1)

    def _whitened(self, X: Array) -> Array:
        """Return embeddings whose parts are whitened, and have unit length again."""
        embeddings = np.array(X, np.float32)
        repeats = max(len(self._labels) - len(self.classes_), 1)
        ridge = _RIDGE * (1 + _SHRINKAGE / repeats)
        vectors = self._whitening(vectors_of(embeddings), ridge=ridge)
        parts = parts_of(embeddings)
        parts[:] = _unit(vectors.reshape(parts.shape))
        return embeddings

    def _excess(self, pairs: Comparison) -> Array:
        """How much more alike each pair is than its conditions alone would make it."""
        excess = pairs.likeness - self._calibration.prior_mean(pairs)
        limited: Array = np.clip(excess, *_EXCESS_RANGE)
        return limited


def _starts_of_runs(lengths: Array) -> Array:
    starts: Array = np.cumsum(lengths) - lengths
    return starts


def _unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled
