"""Turn likeness into a z-score among impostors, so that it means the same in any conditions.

Walks that differ in view or clothes are all less alike, whoever's they are. Walks that share an odd
condition are all more alike, since it hides what tells people apart. So each pair is measured
against what an impostor would have scored in its place.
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
    """The settings of a model of impostors' likeness: its mean, and its spread.

    `training/calibration.py` chooses them. It tries many values at once, as arrays that broadcast.
    """

    # The mean before any cohort is consulted is linear in these five.
    offset: float
    probe_level: float
    """The weight of the probe's level, which is the network's guess at how alike strangers are."""
    enrolled_level: float
    """The weight of the enrolled walk's level."""
    view_drop: float
    """How much less alike a gap between the views makes two walks."""
    distrust: float
    """How much more alike a lack of trust makes them."""
    level_fading: float
    """How fast the enrolled walk's level stops mattering as the views draw apart."""

    # The cohort corrects that mean.
    relevance: float
    """How fast a cohort walk's weight falls as its conditions differ from the enrolled walk's."""
    probe_prior: float
    """For the probe (T-norm), the network's estimate counts as this many people of the cohort."""
    enrolled_prior: float
    """The same for the enrolled walk (Z-norm)."""
    z_norm: float
    """The weight of how typical the enrolled walk is."""
    fading: float
    """How fast that weight falls as the views draw apart. Whom a walk is like from one view says
    little of whom it is like from another."""

    # These give the spread.
    spread: float
    """The spread of impostors whose mean likeness reaches `ceiling`."""
    widening: float
    """How fast the spread grows with the mean, up to `ceiling`."""
    ceiling: float
    narrowing: float
    """How fast the spread falls with the gap between the views."""
    frontal: float
    """How fast it rises toward a view from the front."""
    trust_power: float
    """It rises with the trust to this power."""

    temperature: float
    """A person's walks that score within about this much of their best all count."""

    def z_scores(
        self,
        pairs: Comparison,
        of_probe: Array | float = 0,
        of_enrolled: Array | float = 0,
        people: Array | float = 0,
    ) -> Array:
        """Return how many standard deviations each pair's likeness lies above an impostor's.

        Args:
            of_probe: How far the probe's likeness to the cohort exceeds `prior_mean`.
            of_enrolled: The same for the enrolled walk.
            people: How many people the cohort is worth.
        """
        typicality = self.z_norm * of_enrolled * np.exp(-self.fading * pairs.view_gap)
        mean = self.prior_mean(pairs) + of_probe + typicality
        spread = self._impostor_spread(pairs, mean)
        # The mean is itself an estimate, and the fewer people it rests on, the more it may be off.
        uncertainty = np.sqrt(1 + 1 / (people + self.probe_prior))
        z_scores: Array = (pairs.likeness - mean) / (spread * uncertainty)
        return z_scores

    def prior_mean(self, pairs: Comparison) -> Array:
        """How alike two different people would be, by the conditions of their walks alone."""
        fading = np.exp(-self.level_fading * pairs.view_gap)
        of_probe = self.probe_level * pairs.probe_level
        of_enrolled = self.enrolled_level * pairs.enrolled_level * fading
        level = of_probe + of_enrolled
        view_cost = self.view_drop * pairs.view_gap
        distrust_gain = self.distrust * (1 - pairs.trust)
        mean: Array = self.offset + level - view_cost + distrust_gain
        return mean

    def _impostor_spread(self, pairs: Comparison, mean: Array) -> Array:
        below_ceiling = self.widening * np.minimum(mean - self.ceiling, 0)
        across_views = self.narrowing * pairs.view_gap
        toward_front = self.frontal * pairs.view**2
        log_factor = below_ceiling - across_views + toward_front + pairs.log_spread
        spread: Array = self.spread * np.exp(log_factor) * pairs.trust**self.trust_power
        return spread


def read_settings(table: str) -> dict[str, float]:
    return dict(tomllib.loads(FILE.read_text("utf-8"))[table])


@cache
def shipped() -> Calibration:
    return Calibration(**read_settings("scores"))


def threshold(rate: float, *, chances: int = 1) -> float:
    """The z-score that the best of `chances` impostors passes with probability `rate`."""
    # This is 1 - (1 - rate) ** (1 / chances), in a form that stays exact for small rates.
    rate_of_one = -np.expm1(np.log1p(-rate) / chances)
    return -NormalDist().inv_cdf(rate_of_one)


def gain_from_choosing(walks: Array, *, people: int) -> Array:
    """How much higher a stranger may score with the best of so many distinct `walks` than with one.

    Each walk is another chance, and each chance multiplies any error of the calibration. A large
    gallery would notice such an error in its own people. A small one can't, so it allows for more.
    """
    gain: Array = np.log(walks) / TAIL_SLOPE * (1 + _CAUTION / people)
    return gain
