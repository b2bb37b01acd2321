"""Find out whether a gallery's own people, taken as strangers to each other, score too high."""

import math

import numpy as np

from .calibration import threshold
from .recognizer import Array

_HIGHEST, _MOST_CHECKED = 6, 0.1
"""A gallery has too few walks to show which score one in a hundred passes. So it goes by the score that its
few highest pass, or its highest tenth if that is fewer."""
_PLAINLY_THEM = 6.0
"""A higher score is a walk under the wrong name, or one person under two. It says nothing of strangers."""
_LUCK = 1.5
"""Over the root of the number of pairs of people: how much too high they may score by being relatives."""


def caution(impostor_scores: Array) -> float:
    """The factor, from 1 up, by which the gallery's thresholds must rise for the false match rate to hold.

    Args:
        impostor_scores: (walks, people) what enrolled walks score with everyone but their own person.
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
