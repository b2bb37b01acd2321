"""Decide whose some walks are. Every name that gaitpipe gives is decided here, on arrays alone."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..errors import GaitpipeError
from ..models.calibration import TAIL_SLOPE, threshold
from ..models.chance import can_be_told, shipped_odds
from ..models.comparison import view_angles
from ..models.fusion import FusedMatcher
from ..models.recognizer import Array
from ..models.self_check import caution
from .clues import EnrolledClues, EvidenceKind
from .evidence import Evidence

DEFAULT_FALSE_MATCH_RATE = 0.01
_NEAR_MISS_RATE = 0.15
"""A miss is near if no more than this share of strangers score as high."""
_MARGIN = 1.0
"""By so much the best z-score must lead the next. That makes its chance about 9 in 10."""
_MOST_HELP = 1.5
"""What outfit and height together may add to a score. The gait must do the rest."""

_POOLING_TEMPERATURE = 0.5
_OTHER_VIEW = 25 / 90
"""Right angles from which two walks are said to be from different views."""
_PROBES_AT_ONCE = 16

Doubt = Literal[
    "poor_quality", "someone_else", "too_close", "other_view", "near_miss", "other_look"
]


@dataclass(frozen=True)
class Verdict:
    scores: Array
    """(subjects,) z-scores among impostors."""
    subject: int
    """The one who was asked about, or else the likest."""
    threshold: float
    doubt: Doubt | None
    """Why they can't be named. None for a match."""
    chances: Array | None
    """(subjects,) that it is each of them, if the walker is enrolled. None where that can't be told."""
    evidence: tuple[EvidenceKind, ...]
    """The kinds that counted for or against the `subject`."""


class OpenSetMatcher:
    """Some people's walks, and the question of whether another walk is one of theirs or a stranger's.

    Args:
        walks: Each with its walker's name.
        false_match_rate: The share of strangers' walks that may get a name: the FPIR of a search.
    """

    def __init__(
        self,
        walks: Iterable[tuple[str, Evidence]],
        false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    ) -> None:
        names, all_evidence = zip(*walks, strict=True)
        self.subjects: list[str] = sorted(set(names))
        self.labels = np.array([bisect_left(self.subjects, name) for name in names])
        """Each walk's place among the subjects."""
        samples = np.array([each.embedding for each in all_evidence])
        self._recognizer = FusedMatcher().fit(samples, self.labels)
        self._clues = EnrolledClues([each.clues for each in all_evidence], self.labels)
        self._conditions = samples[:, -1:].copy()
        self._rate = false_match_rate
        self.caution = caution(self._recognizer.impostor_scores())
        """The factor on every threshold. It is over 1 if the enrolled pass for each other too easily."""

    def threshold(self, *, claimed: bool = False, rate: float | None = None) -> float:
        usual = self.usual_threshold(claimed=claimed, rate=rate)
        return max(usual, self.caution * usual)

    def usual_threshold(self, *, claimed: bool = False, rate: float | None = None) -> float:
        """Without `caution`. A search gives a stranger a chance against everyone, and a claim only one."""
        return threshold(rate or self._rate, chances=1 if claimed else len(self.subjects))

    def scores(self, probes: Sequence[Evidence]) -> Array:
        """(probes, subjects) by gait alone."""
        samples = np.array([probe.embedding for probe in probes])
        batches = np.split(samples, range(_PROBES_AT_ONCE, len(samples), _PROBES_AT_ONCE))
        return finite(np.concatenate([self._recognizer.similarity(batch) for batch in batches]))

    def angles(self, probes: Sequence[Evidence]) -> Array:
        """(subjects,) right angles between the probes' views and the nearest that each is enrolled from."""
        samples = np.array([probe.embedding for probe in probes])
        nearest = np.full(len(self.subjects), np.inf)
        np.minimum.at(nearest, self.labels, view_angles(samples, self._conditions).min(axis=0))
        return nearest

    def decide(
        self, probes: Sequence[Evidence], subject: int | None = None, *, claimed: bool = False
    ) -> Verdict:
        """Are these walks, which are all one person's, the `subject`'s? By default that is the likest person.

        Args:
            claimed: Whether the subject was named beforehand, rather than found by a search of everyone.
        """
        ratios = [self._clues.ratios(probe.clues) for probe in probes]
        scores = _pooled(self.scores(probes) + np.array([_worth(each) for each in ratios]))
        subject = int(scores.argmax()) if subject is None else subject
        angles = self.angles(probes)

        doubt: Doubt | None = "poor_quality"
        chances = None
        if not all(probe.is_poor for probe in probes):
            doubt = self._doubt(scores, angles, subject, claimed)
            if can_be_told(scores, angles):
                chances = shipped_odds().chances(scores / self.caution, angles)
        counted = [
            kind for kind in ratios[0] if any(np.isfinite(each[kind][subject]) for each in ratios)
        ]
        return Verdict(
            scores, subject, self.threshold(claimed=claimed), doubt, chances, ("gait", *counted)
        )

    def _doubt(self, scores: Array, angles: Array, subject: int, claimed: bool) -> Doubt | None:
        score = scores[subject]
        rival = np.delete(scores, subject).max(initial=-np.inf)
        if score > self.threshold(claimed=claimed) or rival > self.threshold():
            if abs(score - rival) < _MARGIN:
                return "too_close"
            return None if score > rival else "someone_else"
        if angles[subject] > _OTHER_VIEW:
            return "other_view"
        return (
            "near_miss"
            if score > self.threshold(claimed=claimed, rate=_NEAR_MISS_RATE)
            else "other_look"
        )


def _worth(ratios: dict[EvidenceKind, Array]) -> Array:
    """(subjects,) what a probe's likelihood ratios add to its scores.

    A stranger's ratio is 1 on average. At this rate of exchange it multiplies their chance of passing the
    threshold, so as few strangers are named as without it.
    """
    log_ratios = np.nansum(np.log(list(ratios.values())), axis=0)
    worth: Array = np.minimum(log_ratios / TAIL_SLOPE, _MOST_HELP)
    return worth


def _pooled(scores: Array) -> Array:
    """A soft maximum lets one telling probe decide, yet gives a stranger little for trying often."""
    heated = np.logaddexp.reduce(scores / _POOLING_TEMPERATURE) - np.log(len(scores))
    pooled: Array = _POOLING_TEMPERATURE * heated
    return pooled


def finite(scores: Array) -> Array:
    """Refuse NaN, which fails every comparison and so would pass as not below the threshold."""
    if not np.isfinite(scores).all():
        raise GaitpipeError("The method gave scores that are not numbers. Check its parameters.")
    return scores
