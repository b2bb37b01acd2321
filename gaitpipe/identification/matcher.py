"""Score walks with the default method, and say what an impostor would have scored in their place."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..models.calibration import Impostors
from ..models.recognizer import Array
from .calibration import Cohort, Conditions, Norms, shared_deviation, shipped, view_gap
from .description import Description, default_method
from .enrolled import finite

_NORMS_WALKS = 32
"""The usual score between a gallery's people is measured on at most this many walks."""


class Matcher:
    """The default method fitted on some people's walks, with its calibration."""

    def __init__(self, walks: Sequence[tuple[str, Description]]) -> None:
        self.calibration = shipped()
        self.subjects = sorted({name for name, _ in walks})
        numbers = {name: number for number, name in enumerate(self.subjects)}
        self._labels = np.array([numbers[name] for name, _ in walks])
        self._samples = [walk.sample for _, walk in walks]
        self._conditions = self.calibration.conditions(np.array([walk.measures for _, walk in walks]))
        self._recognizer = default_method().fit(np.array(self._samples), self._labels)

    def scores(self, samples: Sequence[Array]) -> Array:
        """(samples, subjects)"""
        return finite(self._recognizer.similarity(np.array(samples)))

    def compare(self, probes: Sequence[Description]) -> "Comparison":
        """Compare one or more walks of one person with everyone."""
        measures = np.array([probe.measures for probe in probes])
        scores = self.calibration.pool(self.scores([probe.sample for probe in probes]))
        return Comparison(self, scores, measures, self.calibration.conditions(measures))

    @cached_property
    def norms(self) -> Norms:
        people = len(self.subjects)
        walks = np.argsort(self._labels, kind="stable")[:: -(-len(self._labels) // _NORMS_WALKS)]
        scores = self.scores([self._samples[walk] for walk in walks])
        totals = scores.sum(axis=1) - scores[np.arange(len(walks)), self._labels[walks]]
        # The median isn't moved by a few people in odd conditions.
        usual = float(np.median(totals)) / max(people - 1, 1)
        return self.calibration.norms(usual, self._conditions, people=people)

    def candidacy(self, comparison: "Comparison", subject: int) -> "Candidacy":
        """Set each probe against the subject's walk whose conditions are most like its own."""
        calibration, own = self.calibration, np.flatnonzero(self._labels == subject)
        differences = comparison.conditions.position[:, None] - self._conditions.position[own]
        walks = own[np.sum(differences**2, axis=2).argmin(axis=1)]
        probes, enrolled = comparison.conditions, self._conditions[walks]
        gaps, likeness = view_gap(probes, enrolled), self.scores([self._samples[walk] for walk in walks])
        weights = calibration.relevance(likeness, gaps, self.norms)
        weights[subject] = 0
        prior_mean = float(calibration.pool(calibration.prior_mean(probes, enrolled, self.norms)))
        deviation = float(shared_deviation(probes, enrolled, self.norms).mean())
        return Candidacy(comparison, prior_mean, weights, deviation, len(own), float(gaps.min()))


@dataclass(frozen=True)
class Comparison:
    """Of one person's walks, the probes, with a gallery."""

    matcher: Matcher
    gait_scores: Array
    """(subjects,) pooled over the probes."""
    measures: Array
    conditions: Conditions
    bonus: Array | float = 0
    """For evidence other than gait. It is left out of the cohort, so that it can't lower a threshold."""

    @property
    def scores(self) -> Array:
        return self.gait_scores + self.bonus

    def candidate(self, subject: int) -> "Candidacy":
        return self.matcher.candidacy(self, subject)


@dataclass(frozen=True)
class Candidacy:
    """What the calibration knows of some probes and one enrolled person, apart from their score."""

    comparison: Comparison
    prior_mean: float
    weights: Array
    """(subjects,) of everyone as this person's cohort."""
    deviation: float
    walks: int
    """How many this person has enrolled."""
    view_gap: float
    """From the probe to this person's likest walk. Of several probes, the least."""

    def impostors(self, without: Collection[int] = ()) -> Impostors:
        """How the probes would score against this person if they were not theirs."""
        matcher, left_out = self.comparison.matcher, np.array(list(without), int)
        scores, weights = (np.delete(each, left_out) for each in (self.comparison.gait_scores, self.weights))
        cohort = Cohort(scores, weights, self.deviation)
        return matcher.calibration.impostors(self.prior_mean, cohort, matcher.norms, walks=self.walks)
