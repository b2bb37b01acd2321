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
from scipy.special import expit, logsumexp

from ..models.calibration import Impostors
from ..models.recognizer import Array

FILE = Path(__file__).with_name("calibration.npz")

REAL_OFFSET = 3.0
"""How much higher real impostors score than synthetic ones."""
CAUTION = 1.4
"""Added while the gallery has too few like people to show that its impostors score lower."""
ORDINARY = 0.66
"""The oddness up to which a walk counts as ordinary."""
ODD_CAUTION = 3.5
"""Added for each unit of further oddness that two walks share. A shared odd condition hides what tells
people apart, by more than the fitted level can foresee. Less would name more people in such conditions."""
SAME_VIEW = 11.0
"""Estimates of one view differ by up to this much."""
FREEDOM = 200.0
"""Of the t distribution. Fewer degrees give a heavier tail, and so higher thresholds in large galleries."""
POOLING_TEMPERATURE = 1.0
"""Higher pools walks more nearly by their mean, which is safe but names no more people than one walk does."""

COHORT = 64
"""Only so many people, those most like the candidate, are consulted."""
USUAL_WEIGHT = 3.6
"""The expected score between enrolled people counts as much as this many people's measured scores."""
RELEVANCE_REACH = 2.25
"""A person whose score against the candidate is this far below the usual counts half in the cohort."""
RELEVANCE_SOFTNESS = 0.9
"""How gradually their weight falls around that point."""
REACH_BY_VIEW = 0.13
"""The reach grows by this much a degree between the probe and the candidate, who then share no odd view."""
VIEW_REACH = 57.0
"""A person enrolled this many degrees from the candidate's view counts as one spread less alike."""
MEAN_WEIGHT = 8.3
"""The prior mean counts as much as this many cohort scores."""
PRIOR_SPREAD = 0.77
"""It is under 1 because real impostor scores trail off slowly below their mean, but quickly above it."""
SPREAD_WEIGHT = 80.0
"""The prior spread counts as much as this many."""
NARROWING = 1.9
"""As a gap in conditions lowers all of a probe's scores, they also draw together: the logarithm of the
prior spread falls by this much for each spread that they drop."""


@dataclass(frozen=True)
class Conditions:
    """Of some walks. Each array has one number a walk."""

    view: Array
    """Degrees from the side view: 90 is from the front or the back."""
    oddness: Array
    """The logarithm of the squared Mahalanobis distance from ordinary walks, less its usual value."""
    level: Array
    """The mean score between different synthetic people who both walk in these conditions."""

    def __getitem__(self, chosen: object) -> "Conditions":
        return Conditions(*(values[chosen] for values in vars(self).values()))


@dataclass(frozen=True)
class Cohort:
    """Other enrolled people, whose scores show what an impostor's look like. One number each."""

    scores: Array
    """Of the probe against them."""
    weights: Array
    """From 0 to 1: how far each was enrolled in the candidate's conditions."""
    usual: float
    """The usual score between two people of the gallery."""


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
        return Conditions(view, odd, level_features(z_scores, odd) @ self.level_weights)

    def prior_mean(self, first: Conditions, second: Conditions) -> Array:
        """The mean impostor score for pairs of walks, by their conditions alone. Arrays broadcast."""
        shared_oddness = np.maximum(np.minimum(first.oddness, second.oddness) - ORDINARY, 0)
        margin = self.spread * (REAL_OFFSET + ODD_CAUTION * shared_oddness)
        mean: Array = (first.level + second.level) / 2 + margin - self.view_slope * view_gap(first, second)
        return mean

    def pool(self, scores: Array) -> Array:
        """Combine the scores of one person's walks, along the first axis, by a soft maximum.

        Averaging exponentials lets one telling walk count, yet gives an impostor little for trying often.
        """
        temperature = POOLING_TEMPERATURE * self.spread
        pooled: Array = temperature * (logsumexp(scores / temperature, axis=0) - np.log(len(scores)))
        return pooled

    def usual_score(self, measured: float, *, people: int) -> float:
        """The usual score between a gallery's people: as `measured`, once there are enough to measure it."""
        expected = self.ordinary_level + REAL_OFFSET * self.spread
        # Of two people, either could be the one in odd conditions, so only further people count.
        further = max(people - 2, 0)
        return expected + (measured - expected) * further / (further + USUAL_WEIGHT)

    def relevance(self, likeness: Array, *, views_apart: Array, probe_gap: float) -> Array:
        """The cohort's weights.

        Someone enrolled in other conditions than the candidate says nothing of how a stranger in the
        candidate's conditions scores. Such a person is unusually unlike the candidate.

        Args:
            likeness: Each person's score against the candidate's walk, less the usual score.
            views_apart: Degrees between each person's nearest view and the candidate's.
            probe_gap: The `view_gap` between the probe and the candidate.
        """
        reach = RELEVANCE_REACH + REACH_BY_VIEW * probe_gap
        shortfall = (views_apart / VIEW_REACH) ** 2 - likeness / self.spread
        weights: Array = expit((reach - shortfall) / RELEVANCE_SOFTNESS)
        return weights

    def impostors(self, prior_mean: float, cohort: Cohort) -> Impostors:
        """Shrink the cohort's weighted mean and spread toward the prior."""
        weights, count = cohort.weights, cohort.weights.sum()
        prior_mean += CAUTION * self.spread
        if not count:
            return Impostors(prior_mean, PRIOR_SPREAD * self.spread, FREEDOM)
        mean, relevance = weights @ cohort.scores / count, weights @ weights / count
        # Many half-relevant people share one error, so together they earn no more than half the trust.
        trust = relevance * count / (count + MEAN_WEIGHT)
        drop = trust * max(cohort.usual - mean, 0) / self.spread
        prior_spread = PRIOR_SPREAD * self.spread * np.exp(-NARROWING * drop)
        squares = SPREAD_WEIGHT * prior_spread**2 + weights @ (cohort.scores - mean) ** 2
        spread = np.sqrt(squares / (SPREAD_WEIGHT + count - relevance))
        return Impostors(float(prior_mean + trust * (mean - prior_mean)), float(spread), FREEDOM)


@cache
def shipped() -> Calibration:
    return Calibration.load(FILE)


def view_gap(first: Conditions, second: Conditions) -> Array:
    """Degrees between two walks' views, beyond the error of estimating them."""
    gap: Array = np.maximum(np.abs(first.view - second.view) - SAME_VIEW, 0)
    return gap


def oddness(z_scores: Array, whitening: Array) -> Array:
    logarithms: Array = np.log(np.sum((z_scores @ whitening) ** 2, axis=1))
    return logarithms


def view_features(z_scores: Array) -> Array:
    return np.column_stack([z_scores, np.ones(len(z_scores))])


def level_features(z_scores: Array, odd: Array) -> Array:
    return np.column_stack([odd, np.abs(z_scores), view_features(z_scores)])
