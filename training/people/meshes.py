"""Anny's bodies in MakeHuman's clothes, skinned to the simulator's bones."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.random import Generator

from gaitpipe.simulator import Outfit, Person
from gaitpipe.simulator.skeleton import FORWARD, RIGHT, UP, Bone, rotation
from gaitpipe.stages.arrays import Floats

from .anny_shapes import BONES, Shapes, joint
from .motion import axes_along
from .proportions import Build
from .wardrobe import Indices, Surface, Wardrobe

_CELL, _HEAD_CELL = 0.022, 0.014
"""The spacing of vertices, in shares of stature. A silhouette's pixel is 0.016."""
_PARENTS = {"back": "pelvis", "chest": "back", "head": "chest", "thigh": "pelvis", "shank": "thigh"}
_PARENTS |= {"foot": "shank", "arm": "chest", "forearm": "arm"}
_LEGS = [bone.startswith(("pelvis", "thigh", "shank")) for bone in BONES]


@dataclass(frozen=True)
class Mesh:
    """A dressed body."""

    rest: dict[str, Bone]
    """Each bone, without a time axis, as the vertices were modelled."""
    skinning: Floats
    """(vertices, bones * 4): each vertex in each bone's homogeneous coordinates, times that bone's weight."""
    faces: Indices

    def jointed(self, axes: dict[str, Floats]) -> dict[str, Bone]:
        """Join bones with these (n, 3, 3) axes, with the pelvis at the origin."""
        bones = {"pelvis": Bone(np.zeros((len(axes["pelvis"]), 3)), axes["pelvis"])}
        for name in BONES[1:]:
            segment = name.rstrip("+-1")
            parent = _PARENTS[segment]
            parent = parent if parent in BONES else parent + name.removeprefix(segment)
            offset = (self.rest[name].origin - self.rest[parent].origin) @ self.rest[parent].axes
            bones[name] = Bone(bones[parent].at(*offset), axes[name])
        return bones

    def vertices(self, bones: dict[str, Bone]) -> Floats:
        """(n, vertices, 3)"""
        moves = [
            np.concatenate([bones[b].axes.swapaxes(1, 2), bones[b].origin[:, None]], axis=1) for b in BONES
        ]
        vertices: Floats = self.skinning @ np.concatenate(moves, axis=1, dtype=np.float32)
        return vertices


@dataclass(frozen=True)
class Tailor:
    shapes: Shapes
    skin: Surface
    wardrobe: Wardrobe

    @classmethod
    def read(cls, makehuman: Path) -> Self:
        shapes = Shapes.from_anny()
        typical = shapes.bodies.mean(axis=(0, 1))
        cell = np.where(shapes.weights.argmax(axis=1) == BONES.index("head"), _HEAD_CELL, _CELL)
        skin = Surface.of_skin(shapes.faces, typical, cell=cell)
        return cls(shapes, skin, Wardrobe.read(makehuman, typical, cell=cell))

    def someone(self, build: Build, outfits: tuple[Outfit, ...], rng: Generator) -> tuple[list[Mesh], Floats]:
        """A new body in each of the outfits, and the numbers that describe its shape."""
        shape, amounts = self.shapes.someone(build, rng)
        rest, wardrobe = _rest_bones(shape), self.wardrobe
        hair, hair_seed = _any(wardrobe.hair[build.female], rng), rng.integers(2**31)
        meshes = []
        for outfit in outfits:
            choices = np.random.default_rng(outfit.folds)
            suit = _any(wardrobe.suits[build.female], choices)
            legs = suit.blended(self.shapes.weights) @ _LEGS
            slack = legs * (outfit.trouser_slack * 0.7 - 0.003) + (1 - legs) * (
                outfit.top_slack * 0.55 - 0.003
            )
            shoes = wardrobe.shoes[round(outfit.shoe_bulk * 1e5) % len(wardrobe.shoes)]
            layers = [
                (self.skin, self.skin.blended(shape)),
                (suit, _padded(suit, shape, slack, choices, bumps=0.003)),
                (shoes, _padded(shoes, shape, outfit.shoe_bulk / 2 - 0.002, choices, bumps=0.001)),
                (hair, _padded(hair, shape, -0.002, np.random.default_rng(hair_seed), bumps=0.004)),
            ]
            if outfit.hat:
                hat = _any(wardrobe.hats if outfit.hat == "cap" else wardrobe.hair[False], choices)
                layers.append(
                    (hat, _padded(hat, shape, 0.005 * (outfit.hat == "beanie"), choices, bumps=0.002))
                )
            meshes.append(self._skinned(layers, rest))
        return meshes, amounts

    def _skinned(self, layers: list[tuple[Surface, Floats]], rest: dict[str, Bone]) -> Mesh:
        vertices = np.concatenate([points for _, points in layers])
        weights = np.concatenate([surface.blended(self.shapes.weights) for surface, _ in layers]).clip(0)
        local = np.ones((len(vertices), len(BONES), 4), np.float32)
        for index, bone in enumerate(BONES):
            local[:, index, :3] = (vertices - rest[bone].origin) @ rest[bone].axes
        local *= (weights / weights.sum(axis=1, keepdims=True))[..., None]
        starts = np.cumsum([0] + [len(points) for _, points in layers])
        faces = np.concatenate(
            [surface.faces + start for (surface, _), start in zip(layers, starts, strict=False)]
        )
        return Mesh(rest, local.reshape(len(local), -1), faces)


def _any(surfaces: list[Surface], rng: Generator) -> Surface:
    return surfaces[rng.integers(len(surfaces))]


def _padded(
    surface: Surface, shape: Floats, slack: Floats | float, rng: Generator, *, bumps: float
) -> Floats:
    """The surface's vertices on this shape, pushed out unevenly, so that a few garments stand for many."""
    points = surface.blended(shape) + surface.offsets
    waves = np.sin(points @ rng.normal(0, 22, (3, 4)) + rng.uniform(0, 2 * np.pi, 4)).sum(axis=1) / 2**0.5
    padded: Floats = points + surface.normals * (slack + bumps * waves)[:, None]
    return padded


def _rest_bones(shape: Floats) -> dict[str, Bone]:
    def at(name: str) -> Floats:
        point: Floats = shape[joint(name)]
        return point

    # Anny stands naturally, which the simulator would call a slight stoop.
    hips, neck, level = (at("thigh+1") + at("thigh-1")) / 2, at("neck"), np.eye(3)
    chest = hips + 0.55 * (neck - hips) * level[UP]
    bones = {"pelvis": Bone(hips, level), "back": Bone(hips, level), "head": Bone(neck, level)}
    bones["chest"] = Bone(chest, rotation(RIGHT, -Person.stoop / 2))
    for side in ("+1", "-1"):
        for limb, end in (("thigh", "shank"), ("shank", "foot")):
            bones[limb + side] = Bone(
                at(limb + side), axes_along(at(limb + side) - at(end + side), level[RIGHT])
            )
        bones["foot" + side] = Bone(at("foot" + side), level)
        upper, lower = at("arm" + side) - at("forearm" + side), at("forearm" + side) - at("hand" + side)
        hinge = np.cross(level[FORWARD], upper)
        bones["arm" + side] = Bone(at("arm" + side), axes_along(upper, hinge))
        bones["forearm" + side] = Bone(at("forearm" + side), axes_along(lower, hinge))
    return bones
