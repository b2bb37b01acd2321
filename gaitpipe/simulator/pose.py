"""Joint angles through the gait cycle. Phase 0 is the right heel's strike."""

from dataclasses import dataclass

import numpy as np

from ..stages.arrays import Floats
from .outfit import Outfit
from .person import Person

SIDES = np.array([1, -1])
"""Right, then left: the last axis of everything that comes in pairs."""

# Typical adult angles in degrees, at every twentieth of a cycle.
THIGH = (22, 21, 19, 15, 10, 4, -1, -6, -11, -15, -18, -17, -11, -1, 9, 17, 22, 25, 24, 22)
KNEE_SWING = (3, 3, 3, 3, 3, 3, 3, 3, 4, 7, 13, 24, 39, 54, 62, 61, 51, 35, 16, 4)
KNEE_YIELD = (1, 7, 13, 15, 13, 10, 7, 4, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
ANKLE = (0, -4, -3, 1, 4, 6, 8, 9, 10, 10, 7, -2, -14, -17, -11, -4, 0, 1, 1, 1)


@dataclass(frozen=True)
class Pose:
    """Degrees over n moments.

    Limbs are (n, 2), and swing forward when positive. The rest are (n,).
    """

    thigh: Floats
    knee: Floats
    ankle: Floats
    arm: Floats
    elbow: Floats
    lean: Floats
    nod: Floats
    roll: Floats
    twist: Floats
    """From -1 to 1: how far the right hip leads."""


def walking(person: Person, outfit: Outfit, phase: Floats, effort: Floats | float = 1.0) -> Pose:
    """The pose at each `phase`. An `effort` of 0 stands still, and 1 is in full stride."""
    effort = np.broadcast_to(effort, phase.shape)
    swing = effort[:, None]
    leg = phase[:, None] + [0, 0.5]
    leg = leg - person.stance_length * (1 - np.cos(2 * np.pi * leg)) / 2

    thigh = _curve(THIGH, leg) * person.thigh_swing * (1 + person.limp * SIDES)
    step_turn = 4 * np.pi * leg
    thigh += person.thigh_dwell * np.cos(step_turn) + person.thigh_snap * np.sin(step_turn)
    knee = _curve(KNEE_SWING, leg - person.knee_lag) * person.knee_swing
    knee += _curve(KNEE_YIELD, leg) * max(person.knee_yield, 0)
    ankle = _curve(ANKLE, leg - person.ankle_lag) * person.ankle_swing

    reach = max(person.arm_swing, 2) * (1 + person.arm_asymmetry * SIDES) * swing
    if outfit.bag in ("hand", "shoulder"):
        reach = reach * np.where(outfit.bag_side == SIDES, 0.35, 1)
    arm_offset = person.arm_offset
    elbow_bend = person.elbow_bend
    if outfit.hands_in_pockets:
        reach = reach * 0.1
        arm_offset -= 14
        elbow_bend += 35
    arm_turn = 2 * np.pi * (leg - person.arm_lag)
    elbow_turn = arm_turn - 2 * np.pi * person.elbow_lag
    elbow_swing = reach * person.elbow_swing * (0.4 - np.cos(elbow_turn))

    turn = 2 * np.pi * phase
    burden = 2.0 * outfit.bag_size if outfit.bag == "backpack" else 0
    return Pose(
        thigh=(thigh + person.thigh_offset) * swing,
        knee=np.maximum(knee + person.knee_offset, -3) * swing,
        ankle=(ankle + person.ankle_offset) * swing,
        arm=arm_offset - reach * np.cos(arm_turn),
        elbow=np.maximum(elbow_bend + elbow_swing, 2),
        lean=person.lean + burden + person.trunk_nod * np.sin(2 * turn) * effort,
        nod=person.head_pitch + person.head_nod * np.cos(2 * turn) * effort,
        roll=person.trunk_tilt + person.trunk_roll * np.sin(turn) * effort,
        twist=np.cos(turn) * effort,
    )


def pedalling(phase: Floats) -> Pose:
    crank = 2 * np.pi * (phase[:, None] + [0, 0.5])
    level = np.zeros_like(crank)
    return Pose(
        thigh=50 + 22 * np.cos(crank),
        knee=75 + 35 * np.cos(crank + 0.6),
        ankle=level,
        arm=level + 75,
        elbow=level + 20,
        lean=level[:, 0] + 28,
        nod=level[:, 0],
        roll=level[:, 0],
        twist=level[:, 0],
    )


def _curve(table: tuple[int, ...], phase: Floats) -> Floats:
    """Interpolate a periodic curve smoothly, through its first six harmonics."""
    harmonics = np.fft.rfft(table)[:7] / len(table) * [1, 2, 2, 2, 2, 2, 2]
    angles: Floats = (np.exp(2j * np.pi * phase[..., None] * np.arange(7)) @ harmonics).real
    return angles
