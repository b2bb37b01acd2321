"""Anny's bodies in MakeHuman's clothes, skinned to the simulator's bones."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gaitpipe.simulator import Outfit, Person
from gaitpipe.simulator.skeleton import FORWARD, RIGHT, UP, Bone, joints, rotation
from gaitpipe.stages.arrays import Floats

from .anny_shapes import BONES, JOINTS, Shapes, joint
from .motion import axes_along
from .proportions import Build
from .wardrobe import Indices, Surface

_CELL = 0.022
"""The spacing of vertices, in shares of stature. A silhouette's pixel is 0.016."""
_HEAD_CELL = 0.014
_LEGS = [bone.startswith(("pelvis", "thigh", "shank")) for bone in BONES]
_LIMB_ENDS = {"thigh": "shank", "shank": "foot", "arm": "forearm", "forearm": "hand"}
"""The joint at which each limb ends."""


class _Layer(NamedTuple):
    """The skin, the hair or a garment, with its vertices on one body."""

    surface: Surface
    vertices: Floats


class Mesh:
    """A dressed body."""

    def __init__(
        self, rest: dict[str, Bone], vertices: Floats, weights: Floats, faces: Indices
    ) -> None:
        """`rest` holds each bone, without a time axis, as the vertices were modelled."""
        self.faces = faces
        self.joints = {}
        for name, (parent, _) in joints(Person()).items():
            if name in rest:
                offset = (rest[name].origin - rest[parent].origin) @ rest[parent].axes
                self.joints[name] = (parent, offset)
        # Each vertex in each bone's homogeneous coordinates, times that bone's weight.
        local = np.ones((len(vertices), len(BONES), 4), np.float32)
        for index, bone in enumerate(BONES):
            local[:, index, :3] = (vertices - rest[bone].origin) @ rest[bone].axes
        local *= (weights / weights.sum(axis=1, keepdims=True))[..., None]
        self._skinning = local.reshape(len(local), -1)

    def vertices(self, bones: dict[str, Bone]) -> Floats:
        """The (n, vertices, 3) of the body in the n poses of these bones."""
        moves = []
        for name in BONES:
            bone = bones[name]
            moves += [bone.axes.swapaxes(1, 2), bone.origin[:, None]]
        vertices: Floats = self._skinning @ np.concatenate(moves, axis=1, dtype=np.float32)
        return vertices


class Tailor:
    """Makes dressed bodies, from a folder of MakeHuman's clothes and hair."""

    def __init__(self, makehuman: Path) -> None:
        shapes = Shapes()
        self._shapes = shapes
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
        suits = matching("clothes/male_*")
        short = matching("hair/short*")
        # The key is whether the wearer is female. Most men's hair is short.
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
        styling = np.random.default_rng(rng.integers(2**31))
        undressed = [
            _Layer(self._skin, self._skin.blended(shape)),
            _Layer(hair, hair.padded(shape, -0.002, styling, bumps=0.004)),
        ]
        meshes = []
        for outfit in outfits:
            layers = [*undressed, *self._clothes(shape, build, outfit)]
            meshes.append(self._joined(layers, shape))
        return meshes, amounts

    def _joined(self, layers: list[_Layer], shape: Floats) -> Mesh:
        faces = []
        first_vertex = 0
        for layer in layers:
            faces.append(layer.surface.faces + first_vertex)
            first_vertex += len(layer.vertices)
        vertices = np.concatenate([layer.vertices for layer in layers])
        weights = np.concatenate([layer.surface.blended(self._shapes.weights) for layer in layers])
        return Mesh(_rest_bones(shape), vertices, weights.clip(0), np.concatenate(faces))

    def _clothes(self, shape: Floats, build: Build, outfit: Outfit) -> Iterator[_Layer]:
        """Each garment on this shape. The outfit seeds the choices, so they hold for every walk."""
        rng = np.random.default_rng(outfit.folds)
        suit = _any(self._suits[build.female], rng)
        on_legs = suit.blended(self._shapes.weights) @ _LEGS
        trouser_slack = outfit.trouser_slack * 0.7 - 0.003
        top_slack = outfit.top_slack * 0.55 - 0.003
        slack = on_legs * trouser_slack + (1 - on_legs) * top_slack
        yield _Layer(suit, suit.padded(shape, slack, rng, bumps=0.003))

        # The last digits of their bulk choose the shoes, so outfits that share it share them.
        shoes = self._shoes[round(outfit.shoe_bulk * 1e5) % len(self._shoes)]
        yield _Layer(shoes, shoes.padded(shape, outfit.shoe_bulk / 2 - 0.002, rng, bumps=0.001))

        if outfit.hat:
            # A man's hair stands in for any hat without a brim.
            hat = _any(self._hats if outfit.hat == "cap" else self._hair[False], rng)
            thickness = 0.005 if outfit.hat == "beanie" else 0
            yield _Layer(hat, hat.padded(shape, thickness, rng, bumps=0.002))


def _any(surfaces: list[Surface], rng: Generator) -> Surface:
    return surfaces[rng.integers(len(surfaces))]


def _rest_bones(shape: Floats) -> dict[str, Bone]:
    at = {name: shape[joint(name)] for name in JOINTS}
    hips = (at["thigh+1"] + at["thigh-1"]) / 2
    level = np.eye(3)
    chest = hips + 0.55 * (at["neck"] - hips) * level[UP]
    bones = {
        "pelvis": Bone(hips, level),
        "back": Bone(hips, level),
        "head": Bone(at["neck"], level),
    }
    # Anny stands naturally, which the simulator would call a slight stoop.
    bones["chest"] = Bone(chest, rotation(RIGHT, -Person.stoop / 2))
    for side in ("+1", "-1"):
        bones["foot" + side] = Bone(at["foot" + side], level)
        hinge = np.cross(level[FORWARD], at["arm" + side] - at["forearm" + side])
        for limb, end in _LIMB_ENDS.items():
            start = at[limb + side]
            right = hinge if limb.endswith("arm") else level[RIGHT]
            bones[limb + side] = Bone(start, axes_along(start - at[end + side], right))
    return bones
