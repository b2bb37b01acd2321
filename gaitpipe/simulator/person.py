"""Who a synthetic walker is: a body and a way of walking.

Lengths are fractions of stature and angles are degrees. Each field's `trait` gives its spread over
the population and, where it has one, from one walk to the next.
"""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator


def trait(
    mean: float, spread: float, *, daily: float = 0, stout: float = 0, female: float = 0
) -> Any:
    """A normally distributed field.

    `stout` and `female` are its shifts along two factors that all of a person's traits share.
    """
    return field(
        default=mean, metadata={"spread": spread, "daily": daily, "factors": (stout, female)}
    )


@dataclass(frozen=True)
class Person:
    stature: float = trait(1.71, 0.065, female=-0.06)  # metres

    hip_height: float = trait(0.508, 0.017)
    shank_share: float = trait(0.5, 0.012)
    foot_length: float = trait(0.155, 0.007, female=-0.003)
    arm_length: float = trait(0.335, 0.012, female=-0.004)
    head_height: float = trait(0.135, 0.007)
    head_depth: float = trait(0.058, 0.004, stout=0.001)
    head_width: float = trait(0.048, 0.0025, stout=0.001)
    neck_length: float = trait(0.031, 0.009, stout=-0.002)
    neck_girth: float = trait(0.033, 0.002, stout=0.003, female=-0.002)
    shoulder_width: float = trait(0.101, 0.006, stout=0.004, female=-0.005)
    shoulder_slope: float = trait(0.047, 0.007)
    chest_depth: float = trait(0.066, 0.004, stout=0.007, female=0.001)
    waist_depth: float = trait(0.058, 0.004, stout=0.011, female=-0.003)
    waist_width: float = trait(0.082, 0.004, stout=0.010, female=-0.003)
    hip_depth: float = trait(0.066, 0.004, stout=0.007, female=0.002)
    hip_width: float = trait(0.098, 0.004, stout=0.007, female=0.005)
    thigh_girth: float = trait(0.048, 0.003, stout=0.005, female=0.001)
    calf_girth: float = trait(0.033, 0.002, stout=0.003)
    arm_girth: float = trait(0.026, 0.002, stout=0.003, female=-0.001)
    seat: float = trait(0.008, 0.005)
    jaw: float = trait(0.62, 0.13)  # how far forward the chin is, in head depths
    bow_legs: float = trait(0, 0.004)
    hair_volume: float = trait(0.005, 0.005, daily=0.001, female=0.002)
    hair_length: float = trait(0.0, 0.03, daily=0.004, female=0.04)

    lean: float = trait(2.5, 2.6, daily=0.6)
    stoop: float = trait(6, 5, daily=0.9)
    hollow_back: float = trait(0.008, 0.005)
    head_forward: float = trait(0.014, 0.009, daily=0.002)
    head_pitch: float = trait(4, 6, daily=3.5)

    cadence: float = trait(108, 7.5, daily=1.7, female=2.5)  # steps a minute
    # The next four are relative to the usual curves.
    thigh_swing: float = trait(1.1, 0.11, daily=0.02)
    knee_swing: float = trait(1.0, 0.07, daily=0.015)
    knee_yield: float = trait(0.9, 0.3, daily=0.05)
    ankle_swing: float = trait(1.0, 0.22, daily=0.05)
    thigh_offset: float = trait(0, 2.2, daily=0.4)
    knee_offset: float = trait(1, 3, daily=0.5)
    ankle_offset: float = trait(0, 3, daily=0.8)
    thigh_dwell: float = trait(0, 1.3, daily=0.25)  # lingering at the front of the swing, or back
    thigh_snap: float = trait(0, 1.3, daily=0.25)  # swinging forward quicker than back, or slower
    ankle_lag: float = trait(0, 0.02, daily=0.004)  # cycles
    knee_lag: float = trait(0, 0.013, daily=0.002)  # cycles
    stance_length: float = trait(0, 0.014, daily=0.003)  # cycles, beyond the usual
    limp: float = trait(0, 0.025, daily=0.007)
    step_width: float = trait(-1.5, 1.4, daily=0.3, stout=0.4, female=-0.4)
    toe_out: float = trait(8, 6, daily=1)
    bounce: float = trait(0.006, 0.0025, daily=0.0006)
    sway: float = trait(0.012, 0.004, daily=0.001)
    trunk_roll: float = trait(1.2, 1.1, daily=0.25, female=-0.3)
    trunk_tilt: float = trait(0, 1.0, daily=0.4)
    trunk_nod: float = trait(0.8, 0.6, daily=0.15)
    head_nod: float = trait(0.5, 1.5, daily=0.4)
    hip_twist: float = trait(5, 2, daily=0.5, female=0.7)
    shoulder_twist: float = trait(4, 2, daily=0.6)

    arm_swing: float = trait(13, 6.5, daily=1.8)
    arm_asymmetry: float = trait(0, 0.22, daily=0.07)
    arm_offset: float = trait(-6, 4.5, daily=1)
    arm_spread: float = trait(6, 2.3, daily=0.6, stout=1)
    arm_lag: float = trait(0.02, 0.025, daily=0.007)  # cycles
    elbow_bend: float = trait(19, 8, daily=2)
    elbow_lag: float = trait(0.05, 0.04, daily=0.01)  # cycles
    elbow_inward: float = trait(3, 5, daily=1)
    elbow_swing: float = trait(0.8, 0.35, daily=0.1)  # relative to the arm's

    @classmethod
    def random(cls, rng: Generator) -> Self:
        # Stoutness is skewed, with a mean of 0 and a spread of 1.
        stoutness = rng.gamma(6) / np.sqrt(6) - np.sqrt(6)
        femaleness = rng.choice([-1, -1, 1])
        factors = np.array([stoutness, femaleness])
        deviations = rng.normal(size=len(fields(cls))).clip(-2.5, 2.5)
        usual = cls()
        traits = {}
        for each, deviation in zip(fields(cls), deviations, strict=True):
            own = getattr(usual, each.name) + each.metadata["spread"] * deviation
            traits[each.name] = own + factors @ each.metadata["factors"]
        return cls(**traits)

    def on_another_walk(self, rng: Generator, *, variation: float = 1) -> Self:
        """Nobody walks twice in just the same way."""
        changes = {}
        for each in fields(self):
            if each.metadata["daily"]:
                change = variation * each.metadata["daily"] * rng.normal()
                changes[each.name] = getattr(self, each.name) + change
        return replace(self, **changes)

    def at_pace(self, pace: float) -> Self:
        """The same person at `pace` times their speed. Stride and cadence share the change."""
        share = pace**0.5
        return replace(
            self,
            cadence=self.cadence * share,
            thigh_swing=self.thigh_swing * share,
            knee_swing=self.knee_swing * pace**0.15,
            knee_yield=self.knee_yield * pace,
            arm_swing=self.arm_swing * pace,
            elbow_bend=self.elbow_bend * share,
            lean=self.lean + 4 * (pace - 1),
            stance_length=self.stance_length - 0.04 * (pace - 1),
        )

    @property
    def period(self) -> float:
        """Seconds a gait cycle."""
        return 120 / self.cadence
