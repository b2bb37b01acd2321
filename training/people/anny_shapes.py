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


class _Anny:
    """Anny's model, which gives shapes in a walker's axes."""

    def __init__(self) -> None:
        import anny

        model = anny.Anny(topology="anny-full", local_changes="default", skinning_method="lbs")
        self._model = model
        self.faces = model.faces.numpy()
        self._joints = [model.bone_labels.index(bone) for bone in JOINTS.values()]
        # These give the few bones that move each vertex, and the share of each.
        self._bones = model.vertex_bone_indices.numpy()
        self._shares = model.vertex_bone_weights.numpy()
        # For each wrist, this gives how much of each vertex belongs to that hand's fingers.
        self._fingers = {}
        for side, letter in ((1, "R"), (-1, "L")):
            pattern = f"finger*{letter}"
            is_finger = np.array([fnmatchcase(name, pattern) for name in model.bone_labels])
            wrist = joint(f"hand{side:+}")
            self._fingers[wrist] = np.sum(is_finger[self._bones] * self._shares, axis=1)

    def rest(self, phenotype: dict[str, float], changes: dict[str, float]) -> Floats:
        """The (points, 3) of a body at rest: its vertices, and then its `JOINTS`."""
        import torch

        with torch.no_grad():
            output = self._model(phenotype_kwargs=phenotype, local_changes_kwargs=changes)
        points = np.vstack([output["rest_vertices"][0], output["rest_bone_heads"][0, self._joints]])
        # Anny spreads its fingers, and a walker curls them.
        for wrist, fingers in self._fingers.items():
            vertices = points[: len(fingers)]
            vertices += 0.3 * fingers[:, None] * (points[wrist] - vertices)
        shape: Floats = (points @ _FROM_ANNY).astype(np.float32)
        return shape

    def adult(self, female: int, weight: float, rng: Generator) -> Floats:
        """A random adult's shape, with its soles at 0 and its crown at 1."""
        phenotype = {name: rng.uniform(*bounds) for name, bounds in _ADULTS.items()}
        phenotype["gender"] = abs(female - rng.uniform(0, 0.2))
        phenotype["weight"] = weight
        shape = self.rest(phenotype, {})
        shape[:, UP] -= shape[self.faces, UP].min()
        return shape / shape[self.faces, UP].max()

    def changes(self) -> Floats:
        """(changes, points, 3): how each of `_CHANGES` moves each point, in shares of stature."""
        both_sides: dict[str, dict[str, float]] = defaultdict(dict)
        for label in self._model.local_change_labels:
            name = label.removeprefix("l-").removeprefix("r-").removesuffix("-incr")
            both_sides[name][label] = 1.0
        plain = self.rest({"age": 0.7}, {})
        changed = [self.rest({"age": 0.7}, both_sides[name]) for name in _CHANGES]
        moves: Floats = (np.stack(changed) - plain) / np.ptp(plain[:, UP])
        return moves

    def weights(self) -> Floats:
        """(points, bones): Anny's skinning weights, added up for each of `BONES`."""
        carriers = np.array([_carrier(label) for label in self._model.bone_labels])[self._bones]
        vertices = np.arange(len(carriers))
        weights = np.zeros((len(vertices) + len(JOINTS), len(BONES)), np.float32)
        np.add.at(weights, (vertices[:, None], carriers), self._shares)
        return weights


class Shapes:
    """Some of Anny's bodies, from which any number of new ones are blended."""

    bodies: Floats
    """(sex, body, points, 3), male first, from light to heavy. Soles are at 0, and crowns at 1."""
    weights: Floats
    """(points, bones): how much each of `BONES` moves each point."""

    def __init__(self) -> None:
        anny = _Anny()
        rng = np.random.default_rng(0)
        masses = np.linspace(0.1, 1, _BODIES_A_SEX).tolist()
        men = [anny.adult(0, mass, rng) for mass in masses]
        women = [anny.adult(1, mass, rng) for mass in masses]
        self.bodies = np.array([men, women])
        self.faces = anny.faces
        self.weights = anny.weights()
        self._changes = anny.changes()
        self._gauges = _gauges(self.bodies.mean(axis=(0, 1)), self.faces, self.weights)

    def someone(self, build: Build, rng: Generator) -> tuple[Floats, Floats]:
        """A shape, (points, 3), with this build's measures, and how much of each change it took."""
        bodies = self.bodies[int(build.female)]
        changes = self._changes
        ranks = np.interp(build.body_mass_index, (17, 32), (0, len(bodies))) + rng.normal(0, 8, 2)
        one, other = bodies[ranks.clip(0, len(bodies) - 1).astype(int)]
        shape = one + rng.random() * (other - one)
        amounts = rng.normal(0, 0.33, len(changes))

        # Least squares finds the smallest further changes that give the build's measures. Each is
        # taken relative to its mean among all but the heaviest bodies.
        usual = self._measures(bodies)[: 3 * len(bodies) // 4].mean(axis=0)
        effects = self._measures(changes) / usual
        wanted = np.append(build.measures_for_sex, 1)  # the last measure is stature
        missing = wanted - self._measures(shape) / usual
        missing -= amounts @ effects
        ridge = 2e-4 * np.eye(len(usual))
        amounts += effects @ np.linalg.solve(effects.T @ effects + ridge, missing)
        amounts = amounts.clip(-1.3, 1.3).astype(np.float32)
        return shape + np.tensordot(amounts, changes, axes=1), amounts

    def _measures(self, shapes: Floats) -> Floats:
        """The survey's measures and then stature, of shapes that are (..., points, 3)."""
        first, second, axis = self._gauges.T
        measures: Floats = shapes[..., first, axis] - shapes[..., second, axis]
        return measures


def joint(name: str) -> int:
    """The index of a joint among a shape's points. It is negative, since the joints come last."""
    return list(JOINTS).index(name) - len(JOINTS)


def _carrier(label: str) -> int:
    """The index in `BONES` of the bone that moves this one of Anny's."""
    bone = next(bone for prefix, bone in _CARRIERS.items() if label.startswith(prefix))
    if bone not in BONES:
        bone += "+1" if label.endswith(".R") else "-1"
    return BONES.index(bone)


def _gauges(body: Floats, faces: Indices, weights: Floats) -> Indices:
    """For each of the survey's measures, then stature: two points, and the axis to measure on."""
    skin = np.unique(faces)
    carrier = np.array(BONES)[weights[skin].argmax(axis=1)]

    def across(axis: int, *bones: str, level: float | None = None) -> tuple[int, int, int]:
        """The two furthest points of these bones along `axis`, at about this height if given."""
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
