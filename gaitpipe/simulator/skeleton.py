"""From joint angles to bones in space.

A walker's own axes are x forward, y up and z to their right, in fractions of stature.
"""

from typing import NamedTuple

import numpy as np

from ..stages.arrays import Floats
from .outfit import Outfit
from .person import Person
from .pose import SIDES, Pose, walking

ANKLE_HEIGHT = 0.04
FORWARD, UP, RIGHT = range(3)
TRUNK = ("pelvis", "back", "chest", "head")
LIMBS = ("thigh", "shank", "foot", "arm", "forearm")

Joints = dict[str, tuple[str, tuple[float, float, float]]]
"""Each bone's parent, which comes before it, and where in the parent's axes it starts."""


class Bone(NamedTuple):
    origin: Floats
    """(n, 3)"""
    axes: Floats
    """(n, 3, 3)"""

    def at(self, x: float = 0, y: float = 0, z: float = 0) -> Floats:
        point: Floats = self.origin + self.axes @ (x, y, z)
        return point


def rotation(axis: int, degrees: Floats | float) -> Floats:
    """(..., 3, 3). About RIGHT, a positive angle swings a hanging limb forward."""
    angle = np.radians(degrees)
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.zeros((*np.shape(angle), 3, 3))
    matrix[..., axis, axis] = 1
    matrix[..., first, first] = matrix[..., second, second] = np.cos(angle)
    matrix[..., second, first] = np.sin(angle)
    matrix[..., first, second] = -matrix[..., second, first]
    return matrix


def leg_lengths(person: Person) -> tuple[float, float]:
    """Of the thigh and the shank."""
    leg = person.hip_height - ANKLE_HEIGHT
    return leg * (1 - person.shank_share), leg * person.shank_share


def trunk_length(person: Person) -> float:
    return 1 - person.hip_height - person.head_height - person.neck_length


def skeleton(person: Person, pose: Pose) -> dict[str, Bone]:
    """Every bone, with the pelvis at the origin.

    Limbs are named like "thigh+1", which is the right one, and "thigh-1".
    """
    return jointed(joints(person), orientations(person, pose))


def orientations(person: Person, pose: Pose) -> dict[str, Floats]:
    """Each bone's axes, (n, 3, 3)."""
    back = rotation(FORWARD, pose.roll) @ rotation(RIGHT, -pose.lean)
    chest = rotation(UP, -person.shoulder_twist * pose.twist) @ rotation(RIGHT, -person.stoop)
    axes = {
        "pelvis": rotation(UP, person.hip_twist * pose.twist),
        "back": back,
        "chest": back @ chest,
        "head": rotation(RIGHT, -pose.nod - 0.3 * pose.lean),
    }
    for index, side in enumerate(SIDES):
        thigh = rotation(FORWARD, -side * person.step_width) @ rotation(RIGHT, pose.thigh[:, index])
        half_knee = rotation(RIGHT, -pose.knee[:, index] / 2)
        knee = thigh @ half_knee
        shank = knee @ half_knee
        ankle = rotation(RIGHT, pose.ankle[:, index]) @ rotation(UP, -side * person.toe_out)

        arm_swing = rotation(RIGHT, pose.arm[:, index] - pose.lean)
        arm = rotation(FORWARD, -side * person.arm_spread) @ arm_swing
        elbow_bend = rotation(RIGHT, pose.elbow[:, index])
        elbow = rotation(FORWARD, side * person.elbow_inward) @ elbow_bend

        axes[f"thigh{side:+}"] = thigh
        axes[f"shank{side:+}"] = shank
        axes[f"foot{side:+}"] = shank @ ankle
        axes[f"arm{side:+}"] = arm
        axes[f"forearm{side:+}"] = arm @ elbow
        axes[f"knee{side:+}"] = knee
    return axes


def joints(person: Person) -> Joints:
    trunk = trunk_length(person)
    thigh_length, shank_length = leg_lengths(person)
    starts: Joints = {
        "back": ("pelvis", (0, 0, 0)),
        "chest": ("back", (0, 0.62 * trunk, 0)),
        "head": ("chest", (person.head_forward, 0.38 * trunk + person.neck_length, 0)),
    }
    hip = person.hip_width - person.thigh_girth
    shoulder = person.shoulder_width - 0.008
    for side in SIDES:
        starts[f"thigh{side:+}"] = "pelvis", (0, 0, side * hip)
        starts[f"knee{side:+}"] = starts[f"shank{side:+}"] = f"thigh{side:+}", (0, -thigh_length, 0)
        starts[f"foot{side:+}"] = f"shank{side:+}", (0, -shank_length, 0)
        starts[f"arm{side:+}"] = "chest", (0, 0.38 * trunk - person.shoulder_slope, side * shoulder)
        starts[f"forearm{side:+}"] = f"arm{side:+}", (0, -0.53 * person.arm_length, 0)
    return starts


def jointed(starts: Joints, axes: dict[str, Floats]) -> dict[str, Bone]:
    """Join bones with these `axes` end to end, with the pelvis at the origin."""
    bones = {"pelvis": Bone(np.zeros((len(axes["pelvis"]), 3)), axes["pelvis"])}
    for name, (parent, offset) in starts.items():
        bones[name] = Bone(bones[parent].at(*offset), axes[name])
    return bones


def ground(person: Person, bones: dict[str, Bone]) -> Floats:
    """(n,) the height of the lowest heel or ball of a foot."""
    feet = bones["foot+1"], bones["foot-1"]
    soles = [
        foot.at(end * person.foot_length, -ANKLE_HEIGHT) for foot in feet for end in (-0.2, 0.6)
    ]
    heights: Floats = np.min(soles, axis=0)[:, UP]
    return heights


class Footing(NamedTuple):
    """How the pelvis must move for the feet to stay on the ground."""

    stride: float
    height: float
    bob: complex
    """The pelvis rises and falls once a step: this is that harmonic."""

    @classmethod
    def of(cls, person: Person) -> "Footing":
        phase = np.arange(20) / 20
        bones = skeleton(person, walking(person, Outfit(), phase))
        height = -ground(person, bones)
        foot = bones["foot+1"].origin
        # The right foot is flat on the ground from phase 0.1 to 0.4.
        stride = (foot[2, FORWARD] - foot[8, FORWARD]) / 0.3
        bob = (height * np.exp(-4j * np.pi * phase)).mean() - person.bounce * person.thigh_swing**2
        return cls(stride, height.mean(), bob)


def pelvis_path(
    person: Person, footing: Footing, phase: Floats, effort: Floats | float = 1.0
) -> Floats:
    """(n, 3): where the pelvis is above the spot on the ground that moves steadily along."""
    step = np.exp(4j * np.pi * phase)
    height = footing.height + (footing.bob * step).real
    standing = person.hip_height
    surge = 0.006 * step.imag
    sway = person.sway * np.sin(2 * np.pi * phase)
    up = standing + (height - standing) * effort
    return np.stack([surge * effort, up, sway * effort], axis=1)
