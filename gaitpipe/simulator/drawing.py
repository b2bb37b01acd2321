"""Rasterise convex pieces that a camera has projected, and their shadows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from ..stages.arrays import Floats, Gray
from .camera import Camera
from .figure import Material
from .scenery import mottle

_FRACTION_BITS = 4


def fill(pieces: Floats, size: tuple[int, int], values: Sequence[int] | None = None) -> Gray:
    """Draw (pieces, points, 2) in order on a black picture, whose `size` is (width, height).

    Each piece gets its own value, or else 255.
    """
    canvas = np.zeros(size[::-1], np.uint8)
    points = np.round((pieces[..., :2] - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
    for piece, value in zip(points, values or [255] * len(points), strict=True):
        cv2.fillConvexPoly(canvas, cv2.convexHull(piece), value, cv2.LINE_8, _FRACTION_BITS)
    return canvas


def _bounds(pieces: Floats, picture: Gray, margin: int = 2) -> tuple[slice, slice] | None:
    """The rows and columns of a picture that the pieces reach into, if any."""
    points = pieces[..., :2].reshape(-1, 2)
    left, top = np.maximum(np.floor(points.min(axis=0)) - margin, 0).astype(int)
    size = (picture.shape[1], picture.shape[0])
    right, bottom = np.minimum(np.ceil(points.max(axis=0)) + margin, size).astype(int)
    if left >= right or top >= bottom:
        return None
    return slice(top, bottom), slice(left, right)


def _oversampling(height: int) -> int:
    """A small figure is drawn larger and then shrunk, which gives it soft edges."""
    if height < 150:
        return 3
    return 2 if height < 400 else 1


@dataclass(frozen=True)
class Look:
    """The greys and the weave of an actor's surfaces."""

    tones: Floats
    """By material, from 0 to 255."""
    weaves: Floats
    """By material: how strongly `cloth` shows, in grey levels."""
    cloth: Floats
    rounding: float
    """How much darker the outline is than the middle."""
    tints: Floats | None = None
    """By material: the factors for red, green and blue. Only a picture in colour needs them."""

    @classmethod
    def random(cls, rng: Generator, *, tones: Floats | None = None) -> Self:
        if tones is None:
            tones = rng.uniform(15, 75, len(Material))
            tones[Material.SKIN] = rng.uniform(60, 190)
            tones[Material.SLEEVE] = 0.85 * tones[Material.TOP]
        roughness = rng.uniform(0.3, 1.2)
        stretch = np.exp(rng.normal(0, 0.8))
        cloth = mottle(rng, (48, 96), roughness=roughness, stretch=stretch)
        if rng.random() < 0.4:
            # Hard edges stand for prints, patches and open jackets.
            cloth = np.tanh(4 * (cloth - rng.uniform(0, 1.5)))
            cloth = (cloth - cloth.mean()) * rng.choice([-2, 2])
        weaves = rng.exponential(0.06, len(Material)) * (tones + 40)
        return cls(tones, weaves, cloth, rounding=rng.uniform(-0.1, 0.35))


def paint(picture: Gray, pieces: Floats, materials: Sequence[Material], look: Look) -> Gray:
    """Paint projected (pieces, points, 3) onto `picture`, and return their soft mask."""
    mask = np.zeros(picture.shape[:2], np.uint8)
    window = _bounds(pieces, picture)
    if window is None:
        return mask
    rows, columns = window
    height, width = mask[window].shape
    fine = _oversampling(height)
    depth = pieces[..., 2].mean(axis=1)
    far_to_near = np.argsort(-depth)
    local = (pieces[far_to_near, :, :2] - (columns.start, rows.start)) * fine
    labels = fill(local, (width * fine, height * fine), (far_to_near + 1).tolist())

    def by_pixel(by_piece: Floats) -> Floats:
        table = np.zeros(256, np.float32)
        table[1 : len(by_piece) + 1] = by_piece
        return cv2.resize(cv2.LUT(labels, table), (width, height), interpolation=cv2.INTER_AREA)

    # The far limbs are darker.
    shade = 1 - 0.4 * np.clip(depth - np.median(depth), -0.3, 0.3)
    cover = by_pixel(np.ones(len(pieces)))
    tones = look.tones[list(materials)] * shade
    surface = by_pixel(tones)
    surface += by_pixel(look.weaves[list(materials)]) * cv2.resize(look.cloth, (width, height))
    spread = 1 + height // 14
    surface *= 1 - 2 * look.rounding * (1 - cv2.blur(cover, (spread, spread)))
    mask[window] = cover * 255 + 0.5
    if picture.ndim == 3:
        assert look.tints is not None
        tints = look.tints[list(materials)]
        colours = np.dstack([by_pixel(tones * channel) for channel in tints.T])
        surface = colours * (surface / np.maximum(by_pixel(tones), 1e-3))[..., None]
        cover = cover[..., None]
    picture[window] = np.clip(picture[window] * (1 - cover) + surface + 0.5, 0, 255)
    return mask


@dataclass(frozen=True)
class Lamp:
    """A distant light. Its shadows lie on the ground, and climb the wall where they reach it."""

    slant: tuple[float, float] = (0.6, -0.5)
    """The shadow's reach along x and z for each metre of height."""
    strength: float = 0.3
    softness: float = 0.03
    """Metres."""
    tint: tuple[float, float, float] = (1, 1, 1)
    """The light's own, which its shadows lack."""

    def cast(self, picture: Gray, pieces: Floats, camera: Camera, *, wall: float) -> None:
        """Darken `picture` with the shadow of (pieces, points, 3). The wall is at z = `wall`."""
        slant_x, slant_z = self.slant
        # Each point's ray falls until it meets the ground, or sooner the wall.
        fall = pieces[..., 1]
        if slant_z < 0:
            to_the_wall = np.maximum(pieces[..., 2] - wall, 0)
            fall = np.minimum(fall, to_the_wall / -slant_z)
        landed = pieces + fall[..., None] * (slant_x, -1, slant_z)
        shadow = camera.project(landed)[..., :2]

        blur = self.softness * camera.size[1] / camera.coverage
        window = _bounds(shadow, picture, margin=round(3 * blur) + 2)
        if window is None:
            return
        rows, columns = window
        height, width = picture[window].shape[:2]
        shade = fill(shadow - (columns.start, rows.start), (width, height))
        kernel = 2 * round(2 * blur) + 1
        dimming = np.float32(self.strength / 255) * cv2.stackBlur(shade, (kernel, kernel))
        if picture.ndim == 3:
            dimming = dimming[..., None] * np.array(self.tint, np.float32)
        picture[window] = np.clip(picture[window] * (1 - dimming) + 0.5, 0, 255)
