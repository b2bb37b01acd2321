"""From joint angles to bones in space.

A walker's own axes are x forward, y up and z to their right, in fractions of stature.
"""

from dataclasses import dataclass

import numpy as np

from ..stages.arrays import Floats
from .outfit import Outfit
from .person import Person
from .pose import SIDES, Pose, walking

ANKLE_HEIGHT = 0.04
FORWARD, UP, RIGHT = range(3)


@dataclass(frozen=True)
class Bone:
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
    """Every bone, with the pelvis at the origin. Limbs are named like "thigh+1" (right) and "thigh-1"."""
    return jointed(person, orientations(person, pose))


def orientations(person: Person, pose: Pose) -> dict[str, Floats]:
    """Each bone's axes, (n, 3, 3)."""
    back = rotation(FORWARD, pose.roll) @ rotation(RIGHT, -pose.lean)
    axes = {
        "pelvis": rotation(UP, person.hip_twist * pose.twist),
        "back": back,
        "chest": back @ (rotation(UP, -person.shoulder_twist * pose.twist) @ rotation(RIGHT, -person.stoop)),
        "head": rotation(RIGHT, -pose.nod - 0.3 * pose.lean),
    }
    for index, side in enumerate(SIDES):
        thigh = rotation(FORWARD, -side * person.step_width) @ rotation(RIGHT, pose.thigh[:, index])
        half_knee = rotation(RIGHT, -pose.knee[:, index] / 2)
        knee = thigh @ half_knee
        shank = knee @ half_knee
        foot = shank @ (rotation(RIGHT, pose.ankle[:, index]) @ rotation(UP, -side * person.toe_out))

        arm = rotation(FORWARD, -side * person.arm_spread) @ rotation(RIGHT, pose.arm[:, index] - pose.lean)
        elbow = rotation(FORWARD, side * person.elbow_inward) @ rotation(RIGHT, pose.elbow[:, index])
        limbs = {
            "thigh": thigh,
            "knee": knee,
            "shank": shank,
            "foot": foot,
            "arm": arm,
            "forearm": arm @ elbow,
        }
        axes |= {f"{name}{side:+}": limb for name, limb in limbs.items()}
    return axes


def jointed(person: Person, axes: dict[str, Floats]) -> dict[str, Bone]:
    """Join bones with these `axes` end to end, at the person's lengths."""
    trunk, (thigh_length, shank_length) = trunk_length(person), leg_lengths(person)
    bones = {name: Bone(np.zeros((len(axes[name]), 3)), axes[name]) for name in ("pelvis", "back")}

    def join(name: str, parent: str, x: float = 0, y: float = 0, z: float = 0) -> None:
        bones[name] = Bone(bones[parent].at(x, y, z), axes[name])

    join("chest", "back", y=0.62 * trunk)
    join("head", "chest", x=person.head_forward, y=0.38 * trunk + person.neck_length)
    for side in SIDES:
        thigh, arm = f"thigh{side:+}", f"arm{side:+}"
        join(thigh, "pelvis", z=side * (person.hip_width - person.thigh_girth))
        join(f"knee{side:+}", thigh, y=-thigh_length)
        join(f"shank{side:+}", thigh, y=-thigh_length)
        join(f"foot{side:+}", f"shank{side:+}", y=-shank_length)
        join(arm, "chest", y=0.38 * trunk - person.shoulder_slope, z=side * (person.shoulder_width - 0.008))
        join(f"forearm{side:+}", arm, y=-0.53 * person.arm_length)
    return bones


@dataclass(frozen=True)
class Footing:
    """How the pelvis must move for the feet to stay on the ground."""

    stride: float
    height: float
    bob: complex
    """The pelvis rises and falls once a step: this is that harmonic."""

    @classmethod
    def of(cls, person: Person) -> "Footing":
        phase = np.arange(20) / 20
        bones = skeleton(person, walking(person, Outfit(), phase))
        feet = bones["foot+1"], bones["foot-1"]
        soles = [foot.at(end * person.foot_length, -ANKLE_HEIGHT) for foot in feet for end in (-0.2, 0.6)]
        height = -np.min(soles, axis=0)[:, UP]
        # The right foot is flat on the ground from phase 0.1 to 0.4.
        stride = (feet[0].origin[2, FORWARD] - feet[0].origin[8, FORWARD]) / 0.3
        bob = (height * np.exp(-4j * np.pi * phase)).mean() - person.bounce * person.thigh_swing**2
        return cls(stride, height.mean(), bob)


def pelvis_path(person: Person, footing: Footing, phase: Floats, effort: Floats | float = 1.0) -> Floats:
    """(n, 3): where the pelvis is above the spot on the ground that moves steadily along."""
    step = np.exp(4j * np.pi * phase)
    height = footing.height + (footing.bob * step).real
    standing = person.hip_height
    surge, sway = 0.006 * step.imag, person.sway * np.sin(2 * np.pi * phase)
    return np.stack([surge * effort, standing + (height - standing) * effort, sway * effort], axis=1)
