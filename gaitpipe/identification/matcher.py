"""Score walks against the enrolled people, and decide whether the best score earns a name.

This is the rule of the default method, and it also checks other methods' choices unless a
threshold is given. It works on `Evidence` alone, and knows nothing of galleries or files.
"""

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
from .evidence import Evidence, embeddings_of

DEFAULT_FALSE_MATCH_RATE = 0.01

_NEAR_MISS_RATE = 0.15
"""A miss is near if no more than this share of strangers score as high."""
_MARGIN = 1.0
"""How far the best z-score must lead the next. That makes its chance about 9 in 10."""
_MOST_CLUE_BONUS = 1.5
"""The most that outfit and height together may add to a score. The gait must do the rest."""
_OTHER_VIEW = 25 / 90
"""The angle, in right angles, beyond which two walks are said to be from different views."""
_POOLING_TEMPERATURE = 0.5
_PROBES_AT_ONCE = 16

Doubt = Literal[
    "poor_quality", "someone_else", "too_close", "other_view", "near_miss", "other_look"
]
"""Why a walk gets no name. `OpenSetMatcher._doubt` says when each applies."""


@dataclass(frozen=True)
class Verdict:
    scores: Array
    """(subjects,) z-scores among impostors."""
    subject: int
    """The index of the person who was asked about, or else of the one with the best score."""
    threshold: float
    doubt: Doubt | None
    """Why the subject can't be named. None for a match."""
    chances: Array | None
    """(subjects,) each one's probability, if the walker is enrolled. None if that is unknown."""
    evidence: tuple[EvidenceKind, ...]
    """The kinds that counted for or against the subject."""


class OpenSetMatcher:
    """Decides whether a walk, the *probe*, is one of the enrolled people's or a stranger's.

    A *search* asks who among them it is. A *claim* asks only about one person, who was named
    beforehand.

    Args:
        walks: The evidence of each enrolled walk, after its walker's name.
        false_match_rate: The share of strangers' walks that may get a name: the FPIR of a search.

    Attributes:
        subjects: The people's names, sorted. Scores are in this order.
        labels: For each enrolled walk, the index of its walker among the subjects.
        caution: The factor on every threshold. It is over 1 if the enrolled people pass for each
            other too easily.
    """

    def __init__(
        self,
        walks: Iterable[tuple[str, Evidence]],
        false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    ) -> None:
        walks = list(walks)
        names = [name for name, _ in walks]
        enrolled = [evidence for _, evidence in walks]
        self.subjects: list[str] = sorted(set(names))
        self.labels = np.array([bisect_left(self.subjects, name) for name in names])

        embeddings = embeddings_of(enrolled)
        self._recognizer = FusedMatcher().fit(embeddings, self.labels)
        self._clues = EnrolledClues([evidence.clues for evidence in enrolled], self.labels)
        # An embedding's last row holds its conditions, such as the view.
        self._conditions = embeddings[:, -1:].copy()
        self._rate = false_match_rate
        self.caution = caution(self._recognizer.impostor_scores())

    def decide(
        self, probes: Sequence[Evidence], subject: int | None = None, *, claimed: bool = False
    ) -> Verdict:
        """Decide whether these walks, which are all one person's, are a certain subject's.

        Args:
            subject: The index of the person to ask about. By default, whoever scores best.
            claimed: Whether the subject was named beforehand, rather than found by a search.
        """
        clue_ratios = [self._clues.ratios(probe.clues) for probe in probes]
        clue_bonuses = np.array([_clue_bonus(ratios) for ratios in clue_ratios])
        scores = _pool(self.scores(probes) + clue_bonuses)
        if subject is None:
            subject = int(scores.argmax())

        angles = self.angles(probes)
        is_poor = all(probe.is_poor for probe in probes)
        chances = None
        if not is_poor and can_be_told(scores, angles):
            chances = shipped_odds().chances(scores / self.caution, angles)
        return Verdict(
            scores=scores,
            subject=subject,
            threshold=self.threshold(claimed=claimed),
            doubt=self._doubt(scores, angles, subject, claimed=claimed, is_poor=is_poor),
            chances=chances,
            evidence=_kinds_that_counted(clue_ratios, subject),
        )

    def _doubt(
        self, scores: Array, angles: Array, subject: int, *, claimed: bool, is_poor: bool
    ) -> Doubt | None:
        """The rule itself: return why the subject can't be named, or None if they can."""
        if is_poor:
            return "poor_quality"

        score = scores[subject]
        best_rival = np.delete(scores, subject).max(initial=-np.inf)
        subject_passes = score > self.threshold(claimed=claimed)
        # Nobody claimed to be the rival, so they must pass the threshold of a search.
        rival_passes = best_rival > self.threshold()
        if subject_passes or rival_passes:
            if abs(score - best_rival) < _MARGIN:
                return "too_close"
            if best_rival > score:
                return "someone_else"
            return None

        # Nobody passes, so the walk is unknown. The rest only chooses the explanation.
        if angles[subject] > _OTHER_VIEW:
            return "other_view"
        if score > self.threshold(claimed=claimed, rate=_NEAR_MISS_RATE):
            return "near_miss"
        return "other_look"

    def threshold(self, *, claimed: bool = False, rate: float | None = None) -> float:
        """Return the score that a match must exceed, by default at the matcher's own rate."""
        usual = self.usual_threshold(claimed=claimed, rate=rate)
        return max(usual, self.caution * usual)

    def usual_threshold(self, *, claimed: bool = False, rate: float | None = None) -> float:
        """Return the threshold without `caution`.

        It is higher in a search, which gives a stranger a chance against everyone, than in a claim.
        """
        chances = 1 if claimed else len(self.subjects)
        return threshold(rate or self._rate, chances=chances)

    def scores(self, probes: Sequence[Evidence]) -> Array:
        """Return (probes, subjects) scores by gait alone."""
        embeddings = embeddings_of(probes)
        batches = np.split(embeddings, range(_PROBES_AT_ONCE, len(probes), _PROBES_AT_ONCE))
        scores = np.concatenate([self._recognizer.similarity(batch) for batch in batches])
        return require_finite(scores)

    def angles(self, probes: Sequence[Evidence]) -> Array:
        """Return (subjects,) the least angle between the probes' views and each person's own.

        The unit is a right angle.
        """
        by_walk = view_angles(embeddings_of(probes), self._conditions).min(axis=0)
        by_subject = np.full(len(self.subjects), np.inf)
        np.minimum.at(by_subject, self.labels, by_walk)
        return by_subject


def _clue_bonus(ratios: dict[EvidenceKind, Array]) -> Array:
    """Return (subjects,) what a probe's outfit and height add to its scores, or take from them.

    Dividing by `TAIL_SLOPE` makes a likelihood ratio multiply a stranger's chance of passing the
    threshold. Strangers' ratios are 1 on average, so as few of them are named as without clues.
    """
    log_ratios = np.nansum(np.log(list(ratios.values())), axis=0)
    bonus: Array = np.minimum(log_ratios / TAIL_SLOPE, _MOST_CLUE_BONUS)
    return bonus


def _pool(scores: Array) -> Array:
    """Turn (probes, subjects) scores into one for each subject, by a soft maximum.

    That lets one telling probe decide, yet gives a stranger little for trying often.
    """
    log_mean_exp = np.logaddexp.reduce(scores / _POOLING_TEMPERATURE) - np.log(len(scores))
    pooled: Array = _POOLING_TEMPERATURE * log_mean_exp
    return pooled


def _kinds_that_counted(
    clue_ratios: Sequence[dict[EvidenceKind, Array]], subject: int
) -> tuple[EvidenceKind, ...]:
    """Return gait, and each kind of clue by which any probe could be compared with the subject."""
    kinds: list[EvidenceKind] = ["gait"]
    for kind in clue_ratios[0]:
        if any(np.isfinite(ratios[kind][subject]) for ratios in clue_ratios):
            kinds.append(kind)
    return tuple(kinds)


def require_finite(scores: Array) -> Array:
    """Return the scores if they are all numbers.

    NaN fails every comparison, so it would pass for a score that is not below the threshold.
    """
    if not np.isfinite(scores).all():
        raise GaitpipeError("The method gave scores that are not numbers. Check its parameters.")
    return scores
