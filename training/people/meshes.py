"""Anny's bodies in MakeHuman's clothes, skinned to the simulator's bones."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator

from gaitpipe.simulator import Outfit, Person
from gaitpipe.simulator.skeleton import FORWARD, RIGHT, UP, Bone, joints, rotation
from gaitpipe.stages.arrays import Floats

from .anny_shapes import BONES, JOINTS, Shapes, joint
from .motion import axes_along
from .proportions import Build
from .wardrobe import Indices, Surface

_CELL, _HEAD_CELL = 0.022, 0.014
"""The spacing of vertices, in shares of stature. A silhouette's pixel is 0.016."""
_LEGS = [bone.startswith(("pelvis", "thigh", "shank")) for bone in BONES]


class Mesh:
    """A dressed body."""

    def __init__(
        self, rest: dict[str, Bone], vertices: Floats, weights: Floats, faces: Indices
    ) -> None:
        """`rest` holds each bone, without a time axis, as the vertices were modelled."""
        self.faces, self.joints = faces, {}
        for name, (parent, _) in joints(Person()).items():
            if name in rest:
                self.joints[name] = (
                    parent,
                    (rest[name].origin - rest[parent].origin) @ rest[parent].axes,
                )
        # Each vertex in each bone's homogeneous coordinates, times that bone's weight.
        local = np.ones((len(vertices), len(BONES), 4), np.float32)
        for index, bone in enumerate(BONES):
            local[:, index, :3] = (vertices - rest[bone].origin) @ rest[bone].axes
        local *= (weights / weights.sum(axis=1, keepdims=True))[..., None]
        self._skinning = local.reshape(len(local), -1)

    def vertices(self, bones: dict[str, Bone]) -> Floats:
        """(n, vertices, 3)"""
        moves = [
            part for b in BONES for part in (bones[b].axes.swapaxes(1, 2), bones[b].origin[:, None])
        ]
        vertices: Floats = self._skinning @ np.concatenate(moves, axis=1, dtype=np.float32)
        return vertices


class Tailor:
    def __init__(self, makehuman: Path) -> None:
        self._shapes = shapes = Shapes()
        typical = shapes.bodies.mean(axis=(0, 1))
        cell = np.where(shapes.weights.argmax(axis=1) == BONES.index("head"), _HEAD_CELL, _CELL)

        def matching(*patterns: str) -> list[Surface]:
            paths = sorted(
                path for pattern in patterns for path in makehuman.glob(f"{pattern}/*.mhclo")
            )
            if not paths:
                raise SystemExit(f"{makehuman} holds no {patterns[0]}/*.mhclo")
            return [Surface.read(path, typical, cell=cell) for path in paths]

        self._skin = Surface.of_skin(shapes.faces, typical, cell=cell)
        self._shoes = matching("clothes/shoes*")
        self._hats = matching("clothes/fedora*")
        # These are by whether the wearer is female.
        suits = matching("clothes/male_*")
        short = matching("hair/short*")
        self._suits = {False: suits, True: suits + matching("clothes/female_*")}
        self._hair = {
            False: 4 * short + matching("hair/afro*", "hair/bob*"),
            True: matching("hair/*"),
        }

    def someone(
        self, build: Build, outfits: tuple[Outfit, ...], rng: Generator
    ) -> tuple[list[Mesh], Floats]:
        """A new body in each of the outfits, and the numbers that describe its shape."""
        shape, amounts = self._shapes.someone(build, rng)
        hair = _any(self._hair[build.female], rng)
        styled = (
            hair,
            hair.padded(shape, -0.002, np.random.default_rng(rng.integers(2**31)), bumps=0.004),
        )
        meshes = []
        for outfit in outfits:
            layers = [
                (self._skin, self._skin.blended(shape)),
                styled,
                *self._clothes(shape, build, outfit),
            ]
            vertices = [points for _, points in layers]
            weights = np.concatenate(
                [surface.blended(self._shapes.weights) for surface, _ in layers]
            ).clip(0)
            starts = np.cumsum([0, *map(len, vertices[:-1])])
            faces = [
                surface.faces + start for (surface, _), start in zip(layers, starts, strict=True)
            ]
            meshes.append(
                Mesh(_rest_bones(shape), np.concatenate(vertices), weights, np.concatenate(faces))
            )
        return meshes, amounts

    def _clothes(
        self, shape: Floats, build: Build, outfit: Outfit
    ) -> Iterator[tuple[Surface, Floats]]:
        """Each garment, with its vertices on this shape."""
        rng = np.random.default_rng(outfit.folds)
        suit = _any(self._suits[build.female], rng)
        legs = suit.blended(self._shapes.weights) @ _LEGS
        slack = legs * (outfit.trouser_slack * 0.7 - 0.003) + (1 - legs) * (
            outfit.top_slack * 0.55 - 0.003
        )
        yield suit, suit.padded(shape, slack, rng, bumps=0.003)
        shoes = self._shoes[round(outfit.shoe_bulk * 1e5) % len(self._shoes)]
        yield shoes, shoes.padded(shape, outfit.shoe_bulk / 2 - 0.002, rng, bumps=0.001)
        if outfit.hat:
            hat = _any(self._hats if outfit.hat == "cap" else self._hair[False], rng)
            yield hat, hat.padded(shape, 0.005 * (outfit.hat == "beanie"), rng, bumps=0.002)


def _any(surfaces: list[Surface], rng: Generator) -> Surface:
    return surfaces[rng.integers(len(surfaces))]


def _rest_bones(shape: Floats) -> dict[str, Bone]:
    at = {name: shape[joint(name)] for name in JOINTS}
    # Anny stands naturally, which the simulator would call a slight stoop.
    hips = (at["thigh+1"] + at["thigh-1"]) / 2
    level = np.eye(3)
    chest = hips + 0.55 * (at["neck"] - hips) * level[UP]
    bones = {
        "pelvis": Bone(hips, level),
        "back": Bone(hips, level),
        "head": Bone(at["neck"], level),
    }
    bones["chest"] = Bone(chest, rotation(RIGHT, -Person.stoop / 2))
    for side in ("+1", "-1"):
        bones["foot" + side] = Bone(at["foot" + side], level)
        hinge = np.cross(level[FORWARD], at["arm" + side] - at["forearm" + side])
        for limb, end in (
            ("thigh", "shank"),
            ("shank", "foot"),
            ("arm", "forearm"),
            ("forearm", "hand"),
        ):
            start = at[limb + side]
            right = hinge if limb.endswith("arm") else level[RIGHT]
            bones[limb + side] = Bone(start, axes_along(start - at[end + side], right))
    return bones
