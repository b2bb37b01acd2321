"""Score walks with the default method, and say what an impostor would have scored in their place."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..models.calibration import Impostors
from ..models.recognizer import Array
from .calibration import COHORT, Cohort, Conditions, shipped, view_gap
from .description import Description, default_method
from .enrolled import finite

_USUAL_WALKS = 32
"""The usual score between a gallery's people is measured on at most this many walks."""


class Matcher:
    """The default method fitted on some people's walks, with its calibration."""

    def __init__(self, walks: Sequence[tuple[str, Description]]) -> None:
        self.calibration = shipped()
        walks = sorted(walks, key=lambda walk: walk[0])
        self.subjects = sorted({name for name, _ in walks})
        numbers = {name: number for number, name in enumerate(self.subjects)}
        self._labels = np.array([numbers[name] for name, _ in walks])
        self._bounds = np.searchsorted(self._labels, np.arange(len(self.subjects) + 1))
        self._samples = [walk.sample for _, walk in walks]
        self._measures = np.array([walk.measures for _, walk in walks])
        self.conditions = self.calibration.conditions(self._measures)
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
    def usual_score(self) -> float:
        """Between two of the enrolled. It is a median, so that a few in odd conditions don't move it."""
        people = len(self.subjects)
        walks = np.arange(0, len(self._samples), -(-len(self._samples) // _USUAL_WALKS))
        scores = self.scores([self._samples[walk] for walk in walks])
        totals = scores.sum(axis=1) - scores[np.arange(len(walks)), self._labels[walks]]
        return self.calibration.usual_score(float(np.median(totals)) / max(people - 1, 1), people=people)

    def nearest_walks(self, subject: int, measures: Array) -> Array:
        """For each row of `measures`, the number of the subject's walk whose conditions are most like it."""
        first, last = self._bounds[subject : subject + 2]
        gaps = (measures[:, None] - self._measures[first:last]) / self.calibration.scale
        nearest: Array = first + np.sum((gaps @ self.calibration.whitening) ** 2, axis=2).argmin(axis=1)
        return nearest

    def likeness(self, walks: Array) -> Array:
        """(walks, subjects): how far above the usual these enrolled walks score against each person."""
        return self.scores([self._samples[walk] for walk in walks]) - self.usual_score

    def views_apart(self, view: float) -> Array:
        """(subjects,) degrees from a view to the nearest that each person is enrolled from."""
        apart: Array = np.minimum.reduceat(np.abs(self.conditions.view - view), self._bounds[:-1])
        return apart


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
        """Weigh everyone as a cohort for `subject`."""
        matcher, calibration = self.matcher, self.matcher.calibration
        walks = matcher.nearest_walks(subject, self.measures)
        enrolled = matcher.conditions[walks]
        likeness, gaps = matcher.likeness(walks), view_gap(self.conditions, enrolled)
        weights = [
            calibration.relevance(row, views_apart=matcher.views_apart(view), probe_gap=gap)
            for row, view, gap in zip(likeness, enrolled.view, gaps, strict=True)
        ]
        likest = np.argsort(-likeness.mean(axis=0), kind="stable")
        people = likest[likest != subject][:COHORT]
        prior_mean = float(calibration.pool(calibration.prior_mean(self.conditions, enrolled)))
        return Candidacy(self, prior_mean, people, np.mean(weights, axis=0)[people], float(gaps.min()))


@dataclass(frozen=True)
class Candidacy:
    """What the calibration knows of a probe and one enrolled person, apart from their score."""

    comparison: Comparison
    prior_mean: float
    people: Array
    """The subjects in the cohort."""
    weights: Array
    view_gap: float
    """From the probe to this person's likest walk. Of several probes, the least."""

    def impostors(self, without: Collection[int] = ()) -> Impostors:
        """How the probe would score against this person if it were not theirs."""
        matcher, kept = self.comparison.matcher, ~np.isin(self.people, list(without))
        scores = self.comparison.gait_scores[self.people[kept]]
        cohort = Cohort(scores, self.weights[kept], matcher.usual_score)
        return matcher.calibration.impostors(self.prior_mean, cohort)
