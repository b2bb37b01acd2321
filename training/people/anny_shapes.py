"""Rest shapes from Anny (NAVER, Apache-2.0), in the MakeHuman topology that clothes are cut for."""

from collections import defaultdict
from fnmatch import fnmatchcase

import numpy as np
from numpy.random import Generator

from gaitpipe.simulator.skeleton import FORWARD, LIMBS, RIGHT, TRUNK, UP
from gaitpipe.stages.arrays import Floats

from .proportions import COLUMNS, Build
from .wardrobe import Indices

BONES = (*TRUNK, *(f"{limb}{side:+}" for side in (1, -1) for limb in LIMBS))
JOINTS = {"neck": "neck03"} | {
    f"{name}{side:+}": f"{bone}.{letter}"
    for side, letter in ((1, "R"), (-1, "L"))
    for name, bone in {
        "thigh": "upperleg01", "shank": "lowerleg01", "foot": "foot",
        "arm": "upperarm01", "forearm": "lowerarm01", "hand": "wrist",
    }.items()
}  # fmt: skip
"""Anny's bone that starts at each joint. In a shape, these points follow the mesh's vertices."""

_CARRIERS = {
    "upperleg": "thigh", "lowerleg": "shank", "foot": "foot", "toe": "foot",
    "upperarm": "arm", "lowerarm": "forearm", "wrist": "forearm", "finger": "forearm",
    "metacarpal": "forearm",
    "root": "pelvis", "pelvis": "pelvis", "spine05": "pelvis", "spine04": "back", "spine03": "back",
    "spine": "chest", "clavicle": "chest", "shoulder": "chest", "neck01": "chest", "": "head",
}  # fmt: skip
"""Which of our bones moves each of Anny's, by the first of these that its name starts with."""

_CHANGES = (
    "measure-upperleg-height", "measure-lowerleg-height", "measure-upperarm-length",
    "measure-lowerarm-length",
    "measure-thigh-circ", "measure-calf-circ", "measure-knee-circ", "measure-upperarm-circ",
    "measure-neck-circ", "measure-neck-height", "measure-shoulder-dist", "measure-waist-circ",
    "measure-hips-circ", "measure-bust-circ", "measure-napetowaist-dist", "measure-waisttohip-dist",
    "torso-scale-depth", "torso-scale-horiz", "torso-vshape", "torso-trans-forward",
    "torso-muscle-dorsi", "hip-scale-depth", "hip-scale-horiz", "hip-trans-forward",
    "buttocks-volume", "stomach-pregnant", "head-scale-depth", "head-scale-horiz",
    "head-scale-vert", "head-back-scale-depth", "head-fat", "neck-back-scale-depth", "neck-double",
    "chin-prominent", "chin-height", "forehead-trans-forward", "forehead-scale-vert",
    "nose-scale-depth", "foot-scale-depth", "hand-scale", "leg-valgus",
)  # fmt: skip
"""Anny's local changes that a silhouette can show."""
_ADULTS = {"age": (0.6, 0.95), "muscle": (0.15, 0.85), "height": (0.15, 0.5), "proportions": (0, 1)}
_BODIES_A_SEX = 64
_FROM_ANNY = np.array([[0, 0, -1], [-1, 0, 0], [0, 1, 0]])


class Shapes:
    bodies: Floats
    """(sex, body, points, 3), male first, from light to heavy. Soles are at 0, and crowns at 1."""
    weights: Floats
    """(points, bones): how much each of `BONES` moves each point."""

    def __init__(self) -> None:
        import anny
        import torch

        model = anny.Anny(topology="anny-full", local_changes="default", skinning_method="lbs")
        joints = [model.bone_labels.index(bone) for bone in JOINTS.values()]
        self.faces = faces = model.faces.numpy()
        bones = model.vertex_bone_indices.numpy()
        shares = model.vertex_bone_weights.numpy()
        hands = {}
        for side, letter in ((1, "R"), (-1, "L")):
            is_finger = np.array(
                [fnmatchcase(name, f"finger*{letter}") for name in model.bone_labels]
            )
            hands[joint(f"hand{side:+}")] = np.sum(is_finger[bones] * shares, axis=1)

        def rest(phenotype: dict[str, float], changes: dict[str, float]) -> Floats:
            with torch.no_grad():
                output = model(phenotype_kwargs=phenotype, local_changes_kwargs=changes)
            points = np.vstack([output["rest_vertices"][0], output["rest_bone_heads"][0, joints]])
            # Anny spreads its fingers, and a walker curls them.
            for wrist, fingers in hands.items():
                points[: len(fingers)] += (
                    0.3 * fingers[:, None] * (points[wrist] - points[: len(fingers)])
                )
            shape: Floats = (points @ _FROM_ANNY).astype(np.float32)
            return shape

        def adult(female: int, weight: float, rng: Generator) -> Floats:
            phenotype = {name: rng.uniform(*bounds) for name, bounds in _ADULTS.items()}
            shape = rest(
                phenotype | {"gender": abs(female - rng.uniform(0, 0.2)), "weight": weight}, {}
            )
            shape[:, UP] -= shape[faces, UP].min()
            return shape / shape[faces, UP].max()

        rng = np.random.default_rng(0)
        masses = np.linspace(0.1, 1, _BODIES_A_SEX).tolist()
        self.bodies = np.array(
            [[adult(female, weight, rng) for weight in masses] for female in (0, 1)]
        )
        both_sides = defaultdict(dict)
        for label in model.local_change_labels:
            both_sides[label.removeprefix("l-").removeprefix("r-").removesuffix("-incr")][label] = (
                1.0
            )
        plain = rest({"age": 0.7}, {})
        changed = [rest({"age": 0.7}, both_sides[name]) for name in _CHANGES]
        self._changes = (np.stack(changed) - plain) / np.ptp(plain[:, UP])

        carriers = np.array([_carrier(label) for label in model.bone_labels])[bones]
        self.weights = np.zeros((len(plain), len(BONES)), np.float32)
        np.add.at(self.weights, (np.arange(len(carriers))[:, None], carriers), shares)
        self._gauges = _gauges(self.bodies.mean(axis=(0, 1)), faces, self.weights)

    def someone(self, build: Build, rng: Generator) -> tuple[Floats, Floats]:
        """A shape, (points, 3), with this build's measures, and how much of each change it took."""
        bodies = self.bodies[int(build.female)]
        changes = self._changes
        ranks = np.interp(build.body_mass_index, (17, 32), (0, len(bodies))) + rng.normal(0, 8, 2)
        one, other = bodies[ranks.clip(0, len(bodies) - 1).astype(int)]
        shape = one + rng.random() * (other - one)
        amounts = rng.normal(0, 0.33, len(changes))

        # Least squares finds the smallest further changes that give the
        # measures, as shares of stature.
        first, second, axis = self._gauges.T
        now, effects, usual = (
            a[..., first, axis] - a[..., second, axis] for a in (shape, changes, bodies)
        )
        usual = usual[: 3 * len(usual) // 4].mean(axis=0)
        effects = effects / usual
        missing = np.append(build.measures_for_sex, 1) - now / usual
        missing -= amounts @ effects
        amounts += effects @ np.linalg.solve(
            effects.T @ effects + 2e-4 * np.eye(len(usual)), missing
        )
        amounts = amounts.clip(-1.3, 1.3).astype(np.float32)
        return shape + np.tensordot(amounts, changes, axes=1), amounts


def joint(name: str) -> int:
    """The index of a joint among a shape's points."""
    return list(JOINTS).index(name) - len(JOINTS)


def _carrier(label: str) -> int:
    bone = next(bone for prefix, bone in _CARRIERS.items() if label.startswith(prefix))
    return BONES.index(bone if bone in BONES else bone + ("+1" if label.endswith(".R") else "-1"))


def _gauges(body: Floats, faces: Indices, weights: Floats) -> Indices:
    """For each of the survey's measures, then stature: two points, and the axis to measure on."""
    skin = np.unique(faces)
    carrier = np.array(BONES)[weights[skin].argmax(axis=1)]

    def across(axis: int, *bones: str, level: float | None = None) -> tuple[int, int, int]:
        near = np.abs(body[skin, UP] - level) < 0.012 if level else True
        points = skin[np.isin(carrier, bones) & near]
        return points[body[points, axis].argmax()], points[body[points, axis].argmin()], axis

    trunk = ("pelvis", "back", "chest")
    hips = ("pelvis", "thigh+1", "thigh-1")
    crown, sole, _ = across(UP, *BONES)
    gauges = {
        "hip_height": (joint("thigh+1"), sole, UP),
        "knee_height": (joint("shank+1"), sole, UP),
        "foot_length": across(FORWARD, "foot+1"),
        "arm_length": (joint("arm+1"), joint("hand+1"), UP),
        "head_depth": across(FORWARD, "head", level=0.955),
        "head_width": across(RIGHT, "head", level=0.96),
        "head_height": across(UP, "head"),
        "neck_girth": across(RIGHT, "head", "chest", level=0.868),
        "shoulder_width": (joint("arm+1"), joint("arm-1"), RIGHT),
        "chest_depth": across(FORWARD, *trunk, level=0.73),
        "waist_depth": across(FORWARD, *trunk, level=0.61),
        "waist_width": across(RIGHT, *trunk, level=0.61),
        "hip_depth": across(FORWARD, *hips, level=0.52),
        "hip_width": across(RIGHT, *hips, level=0.51),
        "thigh_girth": across(FORWARD, "thigh+1", level=0.44),
        "calf_girth": across(FORWARD, "shank+1", level=0.2),
        "arm_girth": across(FORWARD, "arm+1", level=0.76),
    }
    return np.array([*(gauges[name] for name in COLUMNS), (crown, sole, UP)])
