"""How high an impostor scores with the default method, given the conditions of both walks.

`training/calibration.py` fits the arrays on synthetic people. The settings below were chosen on real people,
who resemble each other more than synthetic ones do. Scores are given in spreads of impostor scores, and
angles in degrees, so that the settings keep their meaning under another embedding.
"""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import expit

from ..models.calibration import Impostors
from ..models.recognizer import Array

FILE = Path(__file__).with_name("calibration.npz")

# The prior: what two walks' conditions say.
REAL_OFFSET = 1.1
"""How much higher real impostors score than synthetic ones."""
ORDINARY = 0.75
"""The oddness up to which a walk counts as ordinary, where there is no gallery to compare it with."""
ODD_CAUTION = 2.3
"""Added for each unit of further oddness that two walks share. A shared odd condition hides what tells
people apart, by more than the fitted level can foresee. Less would name more people in such conditions."""
SAME_VIEW = 11.0
"""Estimates of one view differ by up to this much."""
CAUTION = 1.25
"""Added while the gallery has too few like people to show that its impostors score lower."""
FEW_WALKS = 1.0
"""Divided by the number of the candidate's walks, and added: one walk is more easily matched by chance."""
PRIOR_SPREAD = 0.76
"""It is under 1 because real impostor scores trail off slowly below their mean, but quickly above it."""
FREEDOM = 80.0
"""Of the t distribution. Fewer degrees give a heavier tail, and so higher thresholds in large galleries."""

# The gallery: what its other people say.
NORMS_WEIGHT = 10.0
"""What is expected of any gallery counts as much as this many of its people."""
GALLERY_ORDINARY = 0.3
"""In a gallery, caution for oddness begins this far below its median, since half its walks are odder."""
DEVIATION_RANGE, DEVIATION_CAUTION = (0.35, 1.1), 1.9
"""Two walks that depart from the gallery in the same way may share a condition too slight to count as odd.
Over this range of their `shared_deviation`, so much is added to the prior mean."""
LEAST_SCATTER = 1.5
"""Divided by the number of people, and added to their scatter, which a few of them understate."""
ALONE = 0.13
"""With a cohort of less than this, the candidate is as good as alone, and their deviation means nothing."""
RELEVANCE_REACH = 1.0
"""A person whose score against the candidate is this far below the usual counts half in the cohort."""
RELEVANCE_SOFTNESS = 0.2
"""How gradually their weight falls around that point."""
REACH_BY_VIEW = 0.09
"""The reach grows by this much a degree between the probe and the candidate, who then share no odd view."""
MEAN_WEIGHT = 6.3
"""The prior mean counts as much as this many cohort scores."""
SPREAD_WEIGHT = 85.0
"""The prior spread counts as much as this many."""
NARROWING = 1.05
"""As a gap in conditions lowers all of a probe's scores, they also draw together: the logarithm of the
prior spread falls by this much for each spread that they drop."""

POOLING_TEMPERATURE = 1.0
"""Higher pools walks more nearly by their mean, which is safe but names no more people than one walk does."""


@dataclass(frozen=True)
class Conditions:
    """Of some walks. Each array has one row a walk."""

    view: Array
    """Degrees from the side view: 90 is from the front or the back."""
    oddness: Array
    """The logarithm of the squared Mahalanobis distance from ordinary walks, less its usual value."""
    level: Array
    """The mean score between different synthetic people who both walk in these conditions."""
    position: Array
    """(walks, 33) the whitened measures, in which distances compare conditions."""

    def __getitem__(self, chosen: object) -> "Conditions":
        return Conditions(*(values[chosen] for values in vars(self).values()))


@dataclass(frozen=True)
class Norms:
    """What is usual in one gallery."""

    score: float
    """Between two of its people."""
    offset: float
    """How much higher its people score against each other than synthetic ones would."""
    oddness: float
    """The most that needs no caution."""
    centre: Array | float = 0
    scatter: float = 1
    """The median position of its walks, and their median squared distance from it."""


@dataclass(frozen=True)
class Cohort:
    """Other enrolled people, whose scores show what an impostor's look like."""

    scores: Array
    """Of the probe against them."""
    weights: Array
    """From 0 to 1: how far each was enrolled in the candidate's conditions."""
    deviation: float
    """The `shared_deviation` of the probe and the candidate from them."""


@dataclass(frozen=True, kw_only=True)
class Calibration:
    template: str
    """The `repr` of the template that it was fitted for, which names the network's weights."""
    centre: Array
    scale: Array
    """The mean and standard deviation of each measure over ordinary walks."""
    whitening: Array
    """Turns ordinary walks' z-scores into uncorrelated numbers whose squares sum to 1 on average."""
    view_weights: Array
    level_weights: Array
    """Linear regressions on `features`."""
    ordinary_level: float
    """The mean score between different synthetic people in the same ordinary conditions."""
    spread: float
    """The standard deviation of those scores."""
    view_slope: float
    """How far scores fall for each degree between two views."""

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(**{name: array if array.ndim else array.item() for name, array in arrays.items()})

    def save(self, path: Path) -> None:
        np.savez(path, **asdict(self))

    def z_scores(self, measures: Array) -> Array:
        z_scores: Array = (measures - self.centre) / self.scale
        return z_scores

    def conditions(self, measures: Array) -> Conditions:
        """Estimate the conditions of walks from their (n, 33) measures."""
        z_scores = self.z_scores(measures)
        odd = oddness(z_scores, self.whitening)
        view = view_features(z_scores) @ self.view_weights
        return Conditions(
            view, odd, level_features(z_scores, odd) @ self.level_weights, z_scores @ self.whitening
        )

    @property
    def expected_norms(self) -> Norms:
        offset = REAL_OFFSET * self.spread
        return Norms(self.ordinary_level + offset, offset, ORDINARY)

    def norms(self, score: float, enrolled: Conditions, *, people: int) -> Norms:
        """A gallery's norms, shrunk toward the expected. `score` is the usual one between its `people`."""
        expected = self.expected_norms
        # Scores between mixed conditions are low, so a gallery may raise the offset but never lower it.
        offset = max(score - np.median(enrolled.level), expected.offset)
        measured = np.array([score, offset, np.median(enrolled.oddness) - GALLERY_ORDINARY])
        # Of two people, either could be the one in odd conditions, so only further people count.
        weights = max(people - 2, 0), NORMS_WEIGHT
        prior = expected.score, expected.offset, expected.oddness
        score, offset, odd = np.average([measured, prior], axis=0, weights=weights).tolist()
        centre = np.median(enrolled.position, axis=0)
        scatter = np.median(np.sum((enrolled.position - centre) ** 2, axis=1)) + LEAST_SCATTER / people
        return Norms(score, offset, odd, centre, float(scatter))

    def prior_mean(self, first: Conditions, second: Conditions, norms: Norms) -> Array:
        """The mean impostor score for pairs of walks, by their conditions. Their arrays broadcast."""
        shared_oddness = np.maximum(np.minimum(first.oddness, second.oddness) - norms.oddness, 0)
        level = (first.level + second.level) / 2 + norms.offset + ODD_CAUTION * self.spread * shared_oddness
        mean: Array = level - self.view_slope * view_gap(first, second)
        return mean

    def relevance(self, scores: Array, gaps: Array, norms: Norms) -> Array:
        """Weigh people as a cohort, by their (walks, people) `scores` against the candidate's walks.

        Someone enrolled in other conditions than the candidate says nothing of how a stranger in the
        candidate's conditions scores, and such a person is unusually unlike the candidate. `gaps` holds the
        `view_gap` from each of those walks to its probe.
        """
        reach = RELEVANCE_REACH + REACH_BY_VIEW * gaps[:, None]
        weights: Array = expit((reach + (scores - norms.score) / self.spread) / RELEVANCE_SOFTNESS).mean(
            axis=0
        )
        return weights

    def impostors(self, prior_mean: float, cohort: Cohort, norms: Norms, *, walks: int) -> Impostors:
        """Shrink the cohort's mean and spread toward the prior. The candidate has so many `walks`."""
        mean, spread = prior_mean + CAUTION * self.spread, PRIOR_SPREAD * self.spread
        weights = cohort.weights
        if count := weights.sum():
            measured, relevance = weights @ cohort.scores / count, weights @ weights / count
            # Many half-relevant people share one error, so together they earn no more than half the trust.
            trust = relevance * count / (count + MEAN_WEIGHT)
            caution = np.interp(cohort.deviation, DEVIATION_RANGE, (0, DEVIATION_CAUTION))
            mean += self.spread * caution * count / (count + ALONE)
            mean += trust * (measured - mean)
            spread *= np.exp(-NARROWING * trust * max(norms.score - measured, 0) / self.spread)
            # Only the upper half of the scores bears on a threshold.
            squares = 2 * weights @ np.maximum(cohort.scores - measured, 0) ** 2
            spread = np.sqrt((SPREAD_WEIGHT * spread**2 + squares) / (SPREAD_WEIGHT + count - relevance))
        return Impostors(float(mean + FEW_WALKS * self.spread / walks), float(spread), FREEDOM)

    def pool(self, scores: Array) -> Array:
        """Combine the scores of one person's walks, along the first axis, by a soft maximum.

        Averaging exponentials lets one telling walk count, yet gives an impostor little for trying often.
        """
        temperature = POOLING_TEMPERATURE * self.spread
        pooled: Array = temperature * (np.logaddexp.reduce(scores / temperature) - np.log(len(scores)))
        return pooled


@cache
def shipped() -> Calibration:
    return Calibration.load(FILE)


def view_gap(first: Conditions, second: Conditions) -> Array:
    """Degrees between two walks' views, beyond the error of estimating them."""
    gap: Array = np.maximum(np.abs(first.view - second.view) - SAME_VIEW, 0)
    return gap


def shared_deviation(first: Conditions, second: Conditions, norms: Norms) -> Array:
    """How far pairs of walks depart from a gallery in one direction. A typical walk with itself gives 1."""
    products: Array = np.sum((first.position - norms.centre) * (second.position - norms.centre), axis=-1)
    return products / norms.scatter


def oddness(z_scores: Array, whitening: Array) -> Array:
    logarithms: Array = np.log(np.sum((z_scores @ whitening) ** 2, axis=1))
    return logarithms


def view_features(z_scores: Array) -> Array:
    return np.column_stack([z_scores, np.ones(len(z_scores))])


def level_features(z_scores: Array, odd: Array) -> Array:
    return np.column_stack([odd, np.abs(z_scores), view_features(z_scores)])
