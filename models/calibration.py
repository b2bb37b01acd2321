"""Turn likeness into a z-score among impostors, so that it means the same in any conditions.

Walks that differ in view or clothes are all less alike, whoever's they are. Walks that share an odd condition
are all more alike, since it hides what tells people apart. So each pair is measured against what an impostor
would have scored in its place.
"""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import NormalDist

import numpy as np

from .comparison import Comparison
from .recognizer import Array

FILE = Path(__file__).with_name("calibration.toml")

TAIL_SLOPE = 2.4
"""Near a threshold, each further unit of z makes real strangers about e to this power rarer."""
_CAUTION = 2
"""A gallery of this many people allows twice as much for each person's walks as the theory asks."""


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """`training/calibration.py` chooses these. It tries several values at once, as arrays that broadcast."""

    offset: float
    probe_level: float
    enrolled_level: float
    view_drop: float
    distrust: float
    """An impostor's likeness is linear in each walk's level, the view gap and the lack of trust."""
    level_fading: float
    """The enrolled walk's level says less and less of a probe from another view."""
    relevance: float
    """How fast a cohort walk's weight falls as its conditions differ from those of the enrolled walk."""
    probe_prior: float
    enrolled_prior: float
    """For the probe (T-norm) and the enrolled walk (Z-norm), the network's estimate of an impostor's likeness
    counts as much as this many people of the cohort."""
    z_norm: float
    """The weight of how typical the enrolled walk is."""
    fading: float
    """Whom a walk is like from one view says less and less of whom it is like from another."""
    spread: float
    widening: float
    ceiling: float
    """Impostors have this spread once their likeness reaches `ceiling`, and draw together below."""
    narrowing: float
    frontal: float
    trust_power: float
    """The spread falls with the gap between the views, and rises toward the front and with the trust."""
    temperature: float
    """A person's walks that score within about this much of their best all count."""

    def z_scores(
        self,
        pairs: Comparison,
        of_probe: Array | float = 0,
        of_enrolled: Array | float = 0,
        people: Array | float = 0,
    ) -> Array:
        """`of_probe` and `of_enrolled` say how far likeness to a cohort of `people` exceeds the prior."""
        typicality = self.z_norm * of_enrolled * np.exp(-self.fading * pairs.view_gap)
        mean = self.prior_mean(pairs) + of_probe + typicality
        logarithm = (
            self.widening * np.minimum(mean - self.ceiling, 0) - self.narrowing * pairs.view_gap
        )
        logarithm = logarithm + self.frontal * pairs.view**2
        spread = self.spread * np.exp(logarithm + pairs.log_spread) * pairs.trust**self.trust_power
        # The mean is itself an estimate, and the fewer people it rests on, the more it may be off.
        z_scores: Array = (pairs.likeness - mean) / (
            spread * np.sqrt(1 + 1 / (people + self.probe_prior))
        )
        return z_scores

    def prior_mean(self, pairs: Comparison) -> Array:
        """How alike two different people would be, by the conditions of their walks alone."""
        fading = np.exp(-self.level_fading * pairs.view_gap)
        level = (
            self.probe_level * pairs.probe_level
            + self.enrolled_level * pairs.enrolled_level * fading
        )
        mean: Array = (
            self.offset
            + level
            - self.view_drop * pairs.view_gap
            + self.distrust * (1 - pairs.trust)
        )
        return mean


def read_settings(table: str) -> dict[str, float]:
    return dict(tomllib.loads(FILE.read_text("utf-8"))[table])


@cache
def shipped() -> Calibration:
    return Calibration(**read_settings("scores"))


def threshold(rate: float, *, chances: int = 1) -> float:
    """The z-score that the best of `chances` impostors passes with probability `rate`."""
    return -NormalDist().inv_cdf(-np.expm1(np.log1p(-rate) / chances))


def gain_from_choosing(walks: Array, *, people: int) -> Array:
    """How much higher a stranger may score with the best of so many distinct `walks` than with one.

    Each walk is another chance, and each chance multiplies any error of the calibration. A large gallery
    would notice such an error in its own people. A small one can't, so it allows for more.
    """
    gain: Array = np.log(walks) / TAIL_SLOPE * (1 + _CAUTION / people)
    return gain
