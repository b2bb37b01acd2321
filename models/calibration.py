"""How high a score must be before it is unlikely to be a stranger's.

A probe is a stranger to all but one of the enrolled, so its other scores show what a stranger's look like
under its own view, clothes and lighting. The best score must stand out from them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from .recognizer import Array

_TAIL = 25
"""In a large gallery, this many of the highest scores show how fast high scores thin out."""
_ALONE = 2
"""How many spreads below a usual stranger's score a person must lie from the others to count as alone."""


@dataclass(frozen=True)
class Prior:
    """What strangers' scores are expected to be. A weight is how many seen scores that belief is worth."""

    mean: float = 0
    mean_weight: float = 0
    spread: float = 0
    spread_weight: float = 0

    def for_outsider(self, threshold: float, rate: float, *, kinship: float) -> float:
        """Raise the `threshold` of a person whose `kinship` with the other people is below the usual, 0.

        Someone enrolled from another view or camera is unlike all the others, and so is every stranger seen
        in that way. The others' scores then say nothing, and the person is as good as alone in the gallery.
        """
        alone = Strangers.of(np.empty(0), self).threshold(rate, chances=1)
        apart = float(np.clip(-kinship / (_ALONE * self.spread), 0, 1))
        return threshold + apart * max(alone - threshold, 0)


@dataclass(frozen=True)
class Strangers:
    """The distribution of one probe's scores against people it is not: Student's t, as it is estimated."""

    mean: float
    spread: float
    freedom: float
    highest: Array

    @classmethod
    def of(cls, scores: Array, prior: Prior) -> "Strangers":
        count = len(scores)
        weight = prior.mean_weight + count
        mean = (prior.mean_weight * prior.mean + scores.sum()) / weight
        squares = prior.spread_weight * prior.spread**2 + np.sum((scores - mean) ** 2)
        squares += prior.mean_weight * (prior.mean - mean) ** 2
        freedom = prior.spread_weight + count - (not prior.mean_weight)
        highest = np.sort(scores)[: -_TAIL - 2 : -1] if count >= 2 * _TAIL else scores[:0]
        spread = np.sqrt(squares / freedom * (1 + 1 / weight))
        return cls(float(mean), max(float(spread), 1e-9), freedom, highest)

    def threshold(self, rate: float, *, chances: int) -> float:
        """The score that a stranger's best of `chances` scores passes with probability `rate`."""
        each = -np.expm1(np.log1p(-rate) / chances)
        threshold = self.mean - self.spread * float(stdtrit(self.freedom, each))
        if len(self.highest) and chances > 1:
            # Far out, the tail may be heavier than the bulk suggests. If it is exponential, the gap below
            # the i-th highest score is, times i, a draw from one exponential distribution.
            gaps = -np.diff(self.highest) * np.arange(2, _TAIL + 2)
            threshold = max(threshold, self.highest[0] + gaps.sum() * (rate ** (-1 / _TAIL) - 1))
        return float(threshold)

    def surprise(self, score: float) -> float:
        """How many spreads `score` lies above the mean."""
        return (score - self.mean) / self.spread


def rare_surprise(surprises: Array, rate: float, *, people: int) -> float:
    """The level that surprises like these, from the walks of so many `people`, pass at `rate`.

    They are maxima, so they follow Gumbel's law. The estimate is raised by its own standard error.
    """
    factor = -np.sqrt(6) / np.pi * (np.euler_gamma + np.log(-np.log1p(-rate)))
    error = np.sqrt((1 + 1.14 * factor + 1.1 * factor**2) / people)
    return float(surprises.mean() + (factor + error) * surprises.std())
