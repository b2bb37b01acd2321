"""How likely a walk is to be each person's, given that it is one of theirs."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from .calibration import read_settings
from .recognizer import Array

_COMPARABLE = 0.55
"""The widest angle between two views that can be compared, in right angles as the network estimates
them. The side and the front lie further apart."""


@dataclass(frozen=True, kw_only=True)
class Odds:
    """A softmax of the scores. `training/calibration.py` chooses its settings."""

    sharpness: float
    """What a unit of score adds to the log odds, between walks from one view."""
    neutral: float
    """The score that speaks neither for a person nor against them."""
    blind: float
    blurring: float
    """A score says nothing of a person whose nearest view is `blind` right angles away.

    It says less and less over the last `blurring` before that. So nobody is ruled out for being
    enrolled from another side.
    """

    def chances(self, scores: Array, angles: Array) -> Array:
        """Return (..., people) chances that add up to 1.

        Args:
            scores: (..., people)
            angles: (..., people) between the probe's view and each person's nearest.
        """
        view_weight = np.clip((self.blind - angles) / self.blurring, 0, 1)
        log_odds = self.sharpness * view_weight * (scores - self.neutral)
        odds = np.exp(log_odds - log_odds.max(axis=-1, keepdims=True))
        chances: Array = odds / odds.sum(axis=-1, keepdims=True)
        return chances


@cache
def shipped_odds() -> Odds:
    return Odds(**read_settings("odds"))


def can_be_told(scores: Array, angles: Array) -> bool:
    """Whether the best scorer was ever seen from a view that can be compared with the probe's."""
    return bool(angles[scores.argmax()] < _COMPARABLE)
