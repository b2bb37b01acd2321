"""Flesh and clothes on a skeleton.

A figure is made of convex pieces, each stretched over a few elliptical rings.
"""

from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..stages.arrays import Floats
from .outfit import Outfit
from .person import Person
from .skeleton import ANKLE_HEIGHT, Bone, leg_lengths, trunk_length

_AROUND = np.linspace(0, 2 * np.pi, 10, endpoint=False)
POINTS_A_PIECE = 3 * len(_AROUND)


class Material(IntEnum):
    SKIN = 0
    HAIR = 1
    TOP = 2
    SLEEVE = 3
    TROUSERS = 4
    SHOES = 5
    GEAR = 6


class Ring(NamedTuple):
    """A level ellipse around a bone."""

    bone: str
    y: float
    depth: float
    width: float
    x: float = 0
    z: float = 0


def hulls(rings: Sequence[Ring], bones: dict[str, Bone]) -> Floats:
    """(n, pieces, points, 3). Each three rings in turn give the points of one convex piece."""
    measures = np.reshape([(r.x, r.y, r.z, r.depth, r.width) for r in rings], (-1, 5))
    x, y, z, depth, width = measures.T[..., None]
    forward = x + depth * np.cos(_AROUND)
    up = np.broadcast_to(y, forward.shape)
    right = z + width * np.sin(_AROUND)
    on_the_bone = np.stack([forward, up, right], axis=-1)

    names = list(bones)
    carriers = [names.index(ring.bone) for ring in rings]
    origins = np.stack([bone.origin for bone in bones.values()], axis=1)[:, carriers]
    axes = np.stack([bone.axes for bone in bones.values()], axis=1)[:, carriers]
    points: Floats = on_the_bone @ axes.swapaxes(2, 3) + origins[:, :, None]
    return points.reshape(len(points), -1, POINTS_A_PIECE, 3)


class Figure:
    def __init__(self, person: Person, outfit: Outfit) -> None:
        self._person = person
        self._outfit = outfit
        self.rings: list[Ring] = []
        self.materials: list[Material] = []
        self._trunk()
        self._head()
        for side in (1, -1):
            self._leg(side)
            self._arm(side)
        self._bag()

    def _span(self, material: Material, a: Ring, b: Ring, c: Ring) -> None:
        self.rings += a, b, c
        self.materials.append(material)

    def _loft(self, material: Material, *rings: Ring) -> None:
        """Span each ring and the next. Cloth has folds."""
        if material in (Material.TOP, Material.SLEEVE, Material.TROUSERS):
            rng = np.random.default_rng([self._outfit.folds, material])
            folds = rng.normal(0, 0.0022, (len(rings), 3))
            rings = tuple(
                ring._replace(depth=ring.depth + depth, width=ring.width + width, x=ring.x + x)
                for ring, (depth, width, x) in zip(rings, folds.tolist(), strict=True)
            )
        for a, b in pairwise(rings):
            self._span(material, a, b, b)

    def _trunk(self) -> None:
        person = self._person
        outfit = self._outfit
        trunk = trunk_length(person)
        slack = outfit.top_slack
        neck = 0.38 * trunk
        shoulders = neck - person.shoulder_slope
        chest_width = person.shoulder_width - 0.012
        # A top that drapes fills in the hollow between the chest and the hips.
        hollow_depth = max((person.chest_depth + person.hip_depth) / 2 - person.waist_depth, 0)
        hollow_width = max((chest_width + person.hip_width) / 2 - person.waist_width, 0)
        waist_depth = person.waist_depth + outfit.drape * hollow_depth
        waist_width = person.waist_width + outfit.drape * hollow_width
        waist_x = person.hollow_back * (1 - 0.7 * outfit.drape) + 0.4 * (person.waist_depth - 0.058)
        collar = person.neck_girth + 0.003 + 0.7 * outfit.collar
        hips = Ring(
            "pelvis",
            max(-outfit.hem, 0.01),
            person.hip_depth + slack,
            person.hip_width + slack,
            x=-0.75 * person.seat,
        )
        self._loft(
            Material.TOP,
            hips,
            Ring("back", 0.33 * trunk, waist_depth + slack, waist_width + slack, x=waist_x),
            Ring("chest", 0.01, person.chest_depth + slack, chest_width + slack, x=0.004),
            Ring("chest", shoulders - 0.02, 0.86 * person.chest_depth + slack, chest_width + slack),
            Ring(
                "chest", shoulders + 0.016, 0.66 * person.chest_depth + slack, person.shoulder_width
            ),
            Ring("chest", neck + 0.006 + outfit.collar, collar, collar, x=-0.002),
        )
        self._loft(
            Material.TROUSERS,
            Ring("pelvis", 0.045, 0.9 * person.hip_depth, 0.92 * person.hip_width),
            Ring("pelvis", -0.005, person.hip_depth, person.hip_width, x=-person.seat),
            Ring("pelvis", -0.05, 0.75 * person.hip_depth, 0.92 * person.hip_width, x=-0.004),
        )
        if outfit.hem > 0:
            girth = person.thigh_girth + slack + outfit.flare + 0.005
            hems = (
                Ring(f"thigh{side:+}", -outfit.hem, girth, girth, x=-0.1 * outfit.hem)
                for side in (1, -1)
            )
            self._span(Material.TOP, hips, *hems)
        if outfit.hood:
            behind = -0.45 * person.chest_depth - outfit.hood / 2
            self._span(
                Material.TOP,
                Ring("chest", neck + 0.025, 0.7 * outfit.hood, 0.04, x=behind),
                Ring("chest", neck - 0.005, outfit.hood + 0.012, 0.06, x=behind),
                Ring("chest", neck - 0.08, 0.02, 0.04, x=-0.8 * person.chest_depth),
            )

    def _head(self) -> None:
        person = self._person
        hat = self._outfit.hat
        height = person.head_height
        depth = person.head_depth
        width = person.head_width
        hair = max(person.hair_volume, 0)
        self._loft(
            Material.SKIN,
            Ring("chest", 0.38 * trunk_length(person) - 0.01, person.neck_girth, person.neck_girth),
            Ring("head", 0.3 * height, person.neck_girth, person.neck_girth, x=-0.004),
        )
        self._span(
            Material.SKIN,
            Ring("head", 0, 0.35 * depth, 0.4 * width, x=person.jaw * depth),
            Ring("head", 0.33 * height, 0.93 * depth, 0.9 * width, x=0.2 * depth),
            Ring("head", 0.65 * height, depth, width, x=0.08 * depth),
        )
        crown = hair + {None: 0, "cap": 0.003, "beanie": 0.012}[hat]
        self._loft(
            Material.GEAR if hat else Material.HAIR,
            Ring("head", 0.3 * height, 0.6 * depth + hair, 0.75 * width + hair, x=-0.15 * depth),
            Ring("head", 0.62 * height, depth + hair, width + hair, x=0.03 * depth),
            Ring(
                "head",
                0.86 * height + crown / 2,
                0.84 * depth + hair,
                0.84 * width + hair,
                x=0.06 * depth,
            ),
            Ring("head", height + crown, 0.4 * depth, 0.4 * width),
        )
        if person.hair_length > 0.01:
            self._loft(
                Material.HAIR,
                Ring("head", 0.6 * height, 0.7 * depth + hair, width + hair, x=-0.3 * depth),
                Ring(
                    "head",
                    0.3 * height - person.hair_length,
                    0.5 * depth,
                    width + hair,
                    x=-0.65 * depth,
                ),
            )
        if hat == "cap":
            brim = Ring("head", 0.66 * height, 0.7 * depth, 0.8 * width, x=depth)
            self._loft(Material.GEAR, brim, brim._replace(y=0.76 * height, x=0.5 * depth))

    def _leg(self, side: int) -> None:
        person = self._person
        outfit = self._outfit
        thigh, knee, shank, foot = (
            f"{name}{side:+}" for name in ("thigh", "knee", "shank", "foot")
        )
        thigh_length, shank_length = leg_lengths(person)
        top = person.thigh_girth + outfit.trouser_slack / 2
        middle = max(0.96 * person.calf_girth + outfit.trouser_slack, outfit.trouser_cuff)
        calf = max(person.calf_girth + outfit.trouser_slack / 2, outfit.trouser_cuff)
        self._loft(
            Material.TROUSERS,
            Ring(thigh, 0, 1.12 * top, top),
            Ring(thigh, -0.4 * thigh_length, top, 0.94 * top, x=0.002),
            Ring(knee, 0, 1.04 * middle, middle, z=side * person.bow_legs),
            Ring(shank, -0.32 * shank_length, 1.04 * calf, calf, x=-0.005),
            Ring(shank, -shank_length + 0.008, outfit.trouser_cuff, 0.85 * outfit.trouser_cuff),
        )
        half = person.foot_length / 2
        bulk = outfit.shoe_bulk
        self._loft(
            Material.SHOES,
            Ring(foot, 0.015, 0.022 + bulk / 2, 0.019 + bulk / 2),
            Ring(foot, -0.016 + bulk / 2, 0.9 * half + bulk / 2, 0.026 + bulk / 2, x=0.46 * half),
            Ring(foot, -ANKLE_HEIGHT, half + bulk / 2, 0.027 + bulk / 2, x=0.52 * half),
        )

    def _arm(self, side: int) -> None:
        person = self._person
        arm, forearm = f"arm{side:+}", f"forearm{side:+}"
        girth = person.arm_girth + 0.55 * self._outfit.top_slack
        wrist = -0.47 * person.arm_length
        self._loft(
            Material.SLEEVE,
            Ring(arm, 0.016, 0.6 * girth, 0.6 * girth),
            Ring(arm, -0.025, 1.15 * girth, 1.05 * girth),
            Ring(forearm, 0, 0.95 * girth, 0.9 * girth),
            Ring(forearm, wrist, 0.66 * girth, 0.62 * girth),
        )
        if not self._outfit.hands_in_pockets:
            self._span(
                Material.SKIN,
                Ring(forearm, wrist, 0.014, 0.011),
                Ring(forearm, wrist - 0.045, 0.023, 0.014),
                Ring(forearm, wrist - 0.085, 0.01, 0.008, x=0.004),
            )

    def _bag(self) -> None:
        person = self._person
        outfit = self._outfit
        size = outfit.bag_size
        if outfit.bag == "backpack":
            depth = 0.05 * size
            top = 0.27 + 0.025 * outfit.bag_shift
            x = -person.chest_depth - 0.75 * depth
            self._span(
                Material.GEAR,
                Ring("back", top, 0.6 * depth, 0.06, x=x + 0.03),
                Ring("back", top - 0.1 * size, 1.1 * depth, 0.085, x=x),
                Ring("back", top - 0.22 * size, depth, 0.085, x=x),
            )
        elif outfit.bag == "shoulder":
            x = 0.07 * outfit.bag_shift
            z = outfit.bag_side * (person.hip_width + 0.025)
            mouth = Ring("pelvis", 0.07 * size, 0.09 * size, 0.035, x, z)
            self._loft(Material.GEAR, mouth, mouth._replace(y=-0.06 * size))
        elif outfit.bag == "hand":
            hand = f"forearm{outfit.bag_side:+}"
            grip = -0.47 * person.arm_length - 0.07
            ends = (
                Ring(hand, grip - drop, 0.1 * size, 0.03, x=-0.3 * drop)
                for drop in (0, 0.17 * size)
            )
            self._loft(Material.GEAR, *ends)
