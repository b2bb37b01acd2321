"""Learn how a method treats strangers, by leaving some of the enrolled out of its fit."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..errors import GaitpipeError
from ..models.calibration import Prior, Strangers, rare_surprise
from ..models.recognizer import Array
from .enrolled import Enrolled

FEWEST_PEOPLE = 8
_FOLDS = 4
_ENOUGH = 200
"""Walks."""


@dataclass(frozen=True)
class Lesson:
    """How far a score must stand out, by what the rehearsal showed."""

    least_surprise: float
    usual_spread: float
    least_score: float

    @classmethod
    def of(cls, rehearsed: Array, rate: float, *, people: int) -> Self:
        surprises, spreads, best = rehearsed.T
        # Anyone stands out as the only person enrolled from their view, but scores no higher for it.
        least_score = float(np.quantile(best, 1 - rate))
        return cls(rare_surprise(surprises, rate, people=people), float(np.median(spreads)), least_score)

    def threshold(self, strangers: Strangers) -> float:
        # A probe far from everyone can get nearly equal scores, among which any would stand out.
        spread = max(strangers.spread, self.usual_spread)
        return max(strangers.mean + self.least_surprise * spread, self.least_score)


def rehearse(enrolled: Enrolled) -> Array:
    """(walks, 3): how far each stand-in's best score stood out, the spread of their others, and that score.

    It is empty if too few are enrolled.
    """
    subjects = enrolled.subjects()
    seen: list[tuple[float, float, float]] = []
    for fold in range(_FOLDS if len(subjects) >= FEWEST_PEOPLE else 0):
        absent = set(subjects[fold::_FOLDS])
        try:
            fitted = enrolled.only(entry.name not in absent for entry, _ in enrolled.walks).fit()
        except GaitpipeError:
            return np.empty(0)
        for samples in [samples for entry, samples in enrolled.walks if entry.name in absent][:_ENOUGH]:
            scores = np.sort(fitted.scores(samples))
            strangers = Strangers.of(scores[:-1], Prior())
            seen.append((strangers.surprise(scores[-1]), strangers.spread, scores[-1]))
        if len(seen) >= _ENOUGH:
            break
    return np.array(seen)
