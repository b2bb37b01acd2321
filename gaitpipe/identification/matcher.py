"""Decide whose some walks are. Every name that gaitpipe gives is decided here, on arrays alone."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..errors import GaitpipeError
from ..models.calibration import threshold
from ..models.comparison import view_gaps
from ..models.fusion import FusedMatcher
from ..models.recognizer import Array
from .description import Description

DEFAULT_FALSE_MATCH_RATE = 0.01
_NEAR_MISS_RATE = 0.15
"""A miss is near if no more than this share of strangers score as high."""
_STRANGER_RATE = 0.9
"""Even in other clothes, an enrolled person seldom scores so low that this share of strangers beat them."""
_MARGIN = 0.5
"""By so much the best z-score must lead the next."""

_POOLING_TEMPERATURE = 0.5
_OTHER_VIEW = 15 / 90
"""The view gap from which two walks are said to be from different views."""
_INCOMPARABLE_VIEW = 0.45
_SHARPNESS = 2.4
_PROBES_AT_ONCE = 16
_NEVER = -1e3
"""A z-score that counts for nothing beside any real one."""

Doubt = Literal[
    "poor_quality", "someone_else", "too_close", "other_view", "near_miss", "other_look", "stranger"
]
Evidence = Literal["gait", "outfit", "height"]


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
    evidence: tuple[Evidence, ...] = ("gait",)
    """The kinds that counted for or against the `subject`."""


class OpenSetMatcher:
    """Some people's walks, and the question of whether another walk is one of theirs or a stranger's.

    Args:
        walks: Each with its walker's name.
        false_match_rate: The share of strangers' walks that may get a name: the FPIR of a search.
    """

    def __init__(
        self, walks: Iterable[tuple[str, Description]], false_match_rate: float = DEFAULT_FALSE_MATCH_RATE
    ) -> None:
        names, descriptions = zip(*walks, strict=True)
        self.subjects: list[str] = sorted(set(names))
        self.labels = np.array([bisect_left(self.subjects, name) for name in names])
        """Each walk's place among the subjects."""
        samples = np.array([each.sample for each in descriptions])
        self._recognizer = FusedMatcher().fit(samples, self.labels)
        self._conditions = samples[:, -1:].copy()
        self._rate = false_match_rate

    def threshold(self, *, claimed: bool = False, rate: float | None = None) -> float:
        """A stranger has a chance against everyone in a search, but only one against a claim."""
        return threshold(rate or self._rate, chances=1 if claimed else len(self.subjects))

    def scores(self, probes: Sequence[Description]) -> Array:
        """(probes, subjects)"""
        return np.concatenate([self._recognizer.by_person(each) for each in self._by_walk(probes)])

    def left_out_scores(self, walks: Sequence[Description], numbers: Sequence[int]) -> Iterator[Array]:
        """The `scores` of each enrolled walk with these `numbers`, without its match to itself."""
        columns = np.argsort(self._recognizer.order_)[list(numbers)]
        batches = np.split(columns, range(_PROBES_AT_ONCE, len(columns), _PROBES_AT_ONCE))
        for own, by_walk in zip(batches, self._by_walk(walks), strict=True):
            by_walk[np.arange(len(own)), own] = _NEVER
            yield from self._recognizer.by_person(by_walk)

    def decide(
        self, probes: Sequence[Description], subject: int | None = None, *, claimed: bool = False
    ) -> Verdict:
        """Are these walks, which are all one person's, the `subject`'s? By default that is the likest person.

        Args:
            claimed: Whether the subject was named beforehand, rather than found by a search of everyone.
        """
        # A soft maximum lets one telling walk decide, yet gives a stranger little for trying often.
        heated = np.logaddexp.reduce(self.scores(probes) / _POOLING_TEMPERATURE) - np.log(len(probes))
        scores = _POOLING_TEMPERATURE * heated
        subject = int(scores.argmax()) if subject is None else subject
        doubt = self._doubt(probes, scores, subject, claimed)
        chances = None if doubt == "poor_quality" else self._chances(probes, scores)
        return Verdict(scores, subject, self.threshold(claimed=claimed), doubt, chances)

    def _chances(self, probes: Sequence[Description], scores: Array) -> Array | None:
        samples = np.array([probe.sample for probe in probes])
        if view_gaps(samples, self._conditions).min() > _INCOMPARABLE_VIEW:
            return None
        odds = np.exp(_SHARPNESS * (scores - scores.max()))
        chances: Array = odds / odds.sum()
        return chances

    def _doubt(
        self, probes: Sequence[Description], scores: Array, subject: int, claimed: bool
    ) -> Doubt | None:
        if all(probe.is_poor for probe in probes):
            return "poor_quality"
        score, rival = scores[subject], np.delete(scores, subject).max(initial=_NEVER)
        if score > self.threshold(claimed=claimed) or rival > self.threshold():
            if abs(score - rival) < _MARGIN:
                return "too_close"
            return None if score > rival else "someone_else"
        samples = np.array([probe.sample for probe in probes])
        if view_gaps(samples, self._conditions[self.labels == subject]).min() > _OTHER_VIEW:
            return "other_view"
        if score > self.threshold(claimed=claimed, rate=_NEAR_MISS_RATE):
            return "near_miss"
        return "other_look" if score > self.threshold(claimed=claimed, rate=_STRANGER_RATE) else "stranger"

    def _by_walk(self, probes: Sequence[Description]) -> Iterator[Array]:
        for first in range(0, len(probes), _PROBES_AT_ONCE):
            samples = np.array([probe.sample for probe in probes[first : first + _PROBES_AT_ONCE]])
            yield finite(self._recognizer.by_walk(self._recognizer.compare(samples)))


def finite(scores: Array) -> Array:
    """Refuse NaN, which fails every comparison and so would pass as not below the threshold."""
    if not np.isfinite(scores).all():
        raise GaitpipeError("The method gave scores that are not numbers. Check its parameters.")
    return scores
