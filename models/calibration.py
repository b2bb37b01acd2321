"""The impostor distribution: how one walk scores against people whom it does not belong to."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

from .recognizer import Array


@dataclass(frozen=True)
class Impostors:
    """Student's t distribution of impostor scores."""

    mean: float
    spread: float
    freedom: float

    @classmethod
    def of(cls, cohort: Array) -> Self:
        """Predict one more impostor score from a `cohort` of two or more, knowing nothing else."""
        spread = float(cohort.std(ddof=1) * np.sqrt(1 + 1 / len(cohort)))
        return cls(float(cohort.mean()), max(spread, float(np.finfo(np.float32).tiny)), len(cohort) - 1)

    def threshold(self, rate: float, *, chances: int) -> float:
        """The score that the best of `chances` impostor scores passes with probability `rate`."""
        each = -np.expm1(np.log1p(-rate) / chances)
        return self.mean - self.spread * float(stdtrit(self.freedom, each))


def rarity(z_scores: Array, freedom: float) -> Array:
    """Minus the base-10 logarithm of the chance that an impostor reaches each z-score: 2 is 1 in 100."""
    rarities: Array = -np.log10(np.maximum(stdtr(freedom, -z_scores), np.finfo(float).tiny))
    return rarities
