"""A way of walking, as a Fourier series of each body segment's angles.

The simulator's curves and recordings of real people both take this form, so either can move any
body.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from gaitpipe.simulator import Outfit, Person
from gaitpipe.simulator.pose import walking
from gaitpipe.simulator.skeleton import FORWARD, LIMBS, RIGHT, TRUNK, UP, orientations, rotation
from gaitpipe.stages.arrays import Floats

SEGMENTS = TRUNK + LIMBS
PELVIS, BACK, CHEST, HEAD, THIGH, SHANK, FOOT, ARM, FOREARM = range(len(SEGMENTS))
PITCH, ROLL, YAW = range(3)
HARMONICS = 5
"""Higher ones move a joint by less than a pixel."""

_SIDES = ((1, 0, 1), (-1, 0.5, np.array([1, -1, -1])))
"""For the right and the left: the side's number, its shift in phase and its angles' signs."""


def fourier(phase: Floats) -> Floats:
    """(n, 1 + 2 * HARMONICS): a constant, then the cosine and sine of each harmonic."""
    angles = 2 * np.pi * np.outer(phase, np.arange(1, HARMONICS + 1))
    waves = np.stack([np.cos(angles), np.sin(angles)], axis=-1).reshape(len(phase), -1)
    return np.column_stack([np.ones(len(phase)), waves])


def euler_angles(axes: Floats) -> Floats:
    """(..., 3) pitch, roll and yaw in degrees, from (..., 3, 3) axes."""
    pitch = np.arctan2(-axes[..., FORWARD, UP], axes[..., UP, UP])
    yaw = np.arctan2(-axes[..., RIGHT, FORWARD], axes[..., RIGHT, RIGHT])
    degrees: Floats = np.degrees(np.stack([pitch, np.arcsin(axes[..., RIGHT, UP]), yaw], axis=-1))
    return degrees


def axes_along(up: Floats, right: Floats) -> Floats:
    """(..., 3, 3) axes. The second points along `up`, and the third as near `right` as it can."""
    forward = np.cross(up, right)
    axes = np.stack([forward, up, np.cross(forward, up)], axis=-1)
    unit: Floats = axes / np.linalg.norm(axes, axis=-2, keepdims=True)
    return unit


@dataclass(frozen=True)
class Motion:
    series: Floats
    """(side, segment, angle, term), in degrees. The left side is mirrored and half a cycle on, so
    that the two sides of a symmetric gait are equal. The trunk moves as the right side has it."""

    @classmethod
    def fitted(cls, axes: dict[str, Floats], phase: Floats) -> Self:
        """From each bone's (n, 3, 3) axes at n phases, which cover a cycle or more."""
        sides = []
        for side, shift, mirror in _SIDES:
            angles = euler_angles(np.stack([axes[name] for name in _names(side)], axis=1)) * mirror
            terms = np.linalg.lstsq(fourier(phase + shift), angles.reshape(len(phase), -1))[0]
            sides.append(terms.T.reshape(len(SEGMENTS), 3, -1))
        return cls(np.stack(sides))

    @classmethod
    def simulated(cls, person: Person) -> Self:
        phase = np.arange(16) / 16
        return cls.fitted(orientations(person, walking(person, Outfit(), phase)), phase)

    def axes(self, phase: Floats) -> dict[str, Floats]:
        """Each bone's (n, 3, 3) axes, named as the simulator's skeleton has them."""
        axes: dict[str, Floats] = {}
        for series, (side, shift, mirror) in zip(self.series, _SIDES, strict=True):
            angles = (series @ fourier(phase + shift).T).swapaxes(1, 2) * mirror
            knee = (angles[THIGH] + angles[SHANK]) / 2
            pitch, roll, yaw = np.moveaxis(np.concatenate([angles, knee[None]]), -1, 0)
            turns = rotation(RIGHT, pitch) @ rotation(FORWARD, roll) @ rotation(UP, yaw)
            # Both sides name the trunk, and the right side's comes first and is kept.
            for name, turn in zip([*_names(side), f"knee{side:+}"], turns, strict=True):
                axes.setdefault(name, turn)
        return axes

    def burdened(self, outfit: Outfit, rng: Generator) -> "Motion":
        """The same gait under a load, with hands in pockets, or holding a strap or a phone."""
        series = self.series.copy()

        def hold(side: int | slice, *, swing: float, arm: float, forearm: float) -> None:
            """Damp an arm's swing, and set the mean pitch of its two segments."""
            series[side, ARM:, :, 1:] *= swing
            series[side, ARM:, PITCH, 0] = arm, forearm

        if outfit.bag == "backpack":
            series[:, BACK:HEAD, PITCH, 0] -= rng.uniform(0, 3) * outfit.bag_size
            series[:, ARM:, :, 1:] *= rng.uniform(0.7, 1)
        elif outfit.bag:
            laden_side = 1 if outfit.bag_side < 0 else 0
            series[laden_side, ARM:, :, 1:] *= rng.uniform(0.15, 0.8)
        if outfit.hands_in_pockets:
            hold(slice(None), swing=0.15, arm=rng.normal(-18, 4), forearm=rng.normal(35, 10))
        elif rng.random() < (0.2 if outfit.bag else 0.02):
            side = int(rng.integers(2))
            hold(side, swing=0.15, arm=rng.normal(0, 8), forearm=rng.uniform(70, 150))
        return Motion(series)

    def traits(self) -> Floats:
        """The main terms of the series, chosen so that a mirrored walk has the same ones."""
        both = self.series.mean(axis=0)
        swings = np.linalg.norm(self.series[:, ARM:, PITCH, 1:3], axis=-1)
        lopsided = np.abs(swings[0] - swings[1])
        trunk = [both[BACK:THIGH, PITCH, [0, 3, 4]], both[:HEAD, ROLL:, 1:3]]
        limbs = [both[THIGH:ARM, PITCH, :7], both[ARM:, PITCH, :5], both[THIGH:, ROLL, :3]]
        return np.concatenate([*trunk, *limbs, both[FOOT, YAW, 0], lopsided], axis=None)


def _names(side: int) -> list[str]:
    return [*TRUNK, *(f"{limb}{side:+}" for limb in LIMBS)]
