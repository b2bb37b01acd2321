"""Find out whether a gallery's own people, taken as strangers to each other, score too high."""

import math

import numpy as np

from .calibration import threshold
from .recognizer import Array

_HIGHEST = 6
"""A gallery has too few walks to show which score one in a hundred passes. So it goes by the score
that this many of its walks pass."""
_MOST_CHECKED = 0.1
"""In a small gallery, it goes by the score that this share of them passes."""
_PLAINLY_THEM = 6.0
"""A higher score is a walk under the wrong name, or one person under two, and not a stranger's."""
_LUCK = 1.5
"""People may score too high just by being relatives. The share that is allowed for that is this,
divided by the root of the number of pairs of people."""


def caution(impostor_scores: Array) -> float:
    """The factor, from 1 up, by which thresholds must rise for the false match rate to hold.

    Args:
        impostor_scores: (walks, people) what enrolled walks score with all but their own person.
    """
    people = impostor_scores.shape[1]
    if people < 2:
        return 1
    best = np.max(impostor_scores, axis=1, initial=0, where=impostor_scores < _PLAINLY_THEM)
    rate = min(_HIGHEST / len(best), _MOST_CHECKED)
    seen = float(np.quantile(best, 1 - rate))
    expected = threshold(rate, chances=people - 1)
    allowance = 1 + _LUCK / math.sqrt(math.comb(people, 2))
    return max(seen / (expected * allowance), 1)
