"""Synthetic walks for the calibration: different people at one site, in ordinary and in odd conditions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from gaitpipe.simulator import Camera, Outfit, Person, Walker
from gaitpipe.simulator.drawing import fill
from gaitpipe.stages.arrays import Gray
from gaitpipe.stages.walk import Walk

FRAMES = 12
WIDTH, HEIGHT = CANVAS = (96, 104)
BODY = 88
"""Pixels on the canvas."""

Alteration = Callable[[Walk], Walk]


@dataclass(frozen=True)
class Site:
    """A camera, the direction in which people pass it, and the faults of its masks."""

    facing: float = 0
    """Degrees from the side view."""
    distance: float = 7
    height: float = 1.3
    stretch: float = 1
    blur: float = 1
    cut: float = 0.5
    """The level at which the blurred mask is cut: higher gives thinner bodies."""
    raggedness: float = 0.07

    @classmethod
    def random(cls, rng: Generator) -> Self:
        distance = np.exp(rng.uniform(np.log(4), np.log(14)))
        return cls(
            facing=rng.choice([0, rng.uniform(20, 70), 90], p=(0.55, 0.3, 0.15)) * rng.choice((-1, 1)),
            distance=distance,
            height=rng.uniform(1, 2) + distance * rng.uniform(0, 0.3) * (rng.random() < 0.3),
            stretch=rng.normal(1.02, 0.04),
            blur=rng.uniform(0.7, 1.6),
            cut=rng.normal(0.5, 0.08),
            raggedness=rng.uniform(0, 0.15),
        )

    def film(self, rng: Generator, person: Person, outfit: Outfit) -> Walk:
        """One cycle of one pass."""
        facing = np.radians(self.facing + rng.normal(0, 4))
        x, z = np.cos(facing), -np.sin(facing)
        person = person.on_another_walk(rng).at_pace(np.exp(rng.normal(0, 0.04)))
        walker = Walker(
            person, [(-0.7 * x, -0.7 * z), (3 * x, 3 * z)], outfit=outfit, first_phase=rng.random()
        )
        times = np.arange(FRAMES) / FRAMES * person.period
        points = Camera(distance=self.distance, height=self.height).project(walker.pieces(times))[..., :2]
        low, high = points.min(axis=(1, 2), keepdims=True), points.max(axis=(1, 2), keepdims=True)
        points = (points - (low + high) / 2) * BODY / (high - low)[..., 1:] * (self.stretch, 1)
        masks = self._spoilt(
            rng, np.concatenate([fill(each + np.divide(CANVAS, 2), CANVAS) for each in points])
        )
        return Walk(
            times=times,
            boxes=np.tile((0, 0, *CANVAS), (FRAMES, 1)),
            masks=tuple(masks.reshape(FRAMES, HEIGHT, WIDTH)),
            phase=walker.phase(times),
            heading="sideways" if abs(self.facing) < 60 else "away" if self.facing > 0 else "toward",
            mirrored=False,
            quality=1,
        )

    def _spoilt(self, rng: Generator, strip: Gray) -> Gray:
        soft = cv2.GaussianBlur(strip, (0, 0), self.blur) / np.float32(255)
        noise = cv2.resize(rng.standard_normal((len(strip) // 6, WIDTH // 6), np.float32), strip.shape[::-1])
        cut = np.clip(self.cut + self.raggedness * noise, 0.2, 0.85)
        spoilt: Gray = (255 * np.clip((soft - cut) * 4 + 0.5, 0, 1)).astype(np.uint8)
        return spoilt


def somebody(rng: Generator) -> tuple[Person, Outfit]:
    return Person.random(rng), Outfit.random(rng, bag_chance=0.05)


def odd_condition(rng: Generator) -> Alteration:
    """One or two random changes of shape or pace. They imitate nothing in particular."""
    kinds = (_stretched, _sheared, _with_a_blob, _with_a_band_filled, _with_a_band_missing, _retimed)
    changes = [kinds[kind](rng) for kind in rng.choice(len(kinds), rng.choice([1, 1, 2]), replace=False)]

    def alter(walk: Walk) -> Walk:
        for change in changes:
            walk = change(walk)
        return walk

    return alter


def _each_mask(change: Callable[[Gray], Gray]) -> Alteration:
    return lambda walk: replace(walk, masks=tuple(change(mask.copy()) for mask in walk.masks))


def _stretched(rng: Generator) -> Alteration:
    factor = np.exp(rng.uniform(-0.75, 0.4))
    matrix = np.array([[factor, 0, WIDTH / 2 * (1 - factor)], [0, 1, 0]])
    return _each_mask(lambda mask: cv2.warpAffine(mask, matrix, CANVAS))


def _sheared(rng: Generator) -> Alteration:
    slope = rng.normal(0, 0.12)
    matrix = np.array([[1, slope, -HEIGHT / 2 * slope], [0, 1, 0]])
    return _each_mask(lambda mask: cv2.warpAffine(mask, matrix, CANVAS))


def _with_a_blob(rng: Generator) -> Alteration:
    centre, axes = (rng.normal(WIDTH / 2, 7), rng.uniform(4, HEIGHT - 8)), tuple(rng.uniform(8, 36, 2))
    return _each_mask(lambda mask: cv2.ellipse(mask, (centre, axes, 0), 255, -1))


def _with_a_band_filled(rng: Generator) -> Alteration:
    top = rng.integers(8, 60)
    rows = slice(top, rng.integers(top + 20, HEIGHT))

    def filled(mask: Gray) -> Gray:
        if (points := cv2.findNonZero((mask[rows] > 127).astype(np.uint8))) is not None:
            cv2.fillConvexPoly(mask[rows], cv2.convexHull(points), 255)
        return mask

    return _each_mask(filled)


def _with_a_band_missing(rng: Generator) -> Alteration:
    rows = np.arange(HEIGHT)[:, None] - rng.integers(90)
    kept = (rows < 0) | (rows >= rng.integers(8, 24))
    return _each_mask(lambda mask: mask * kept)


def _retimed(rng: Generator) -> Alteration:
    factor = np.exp(rng.uniform(-0.5, 0.9))
    return lambda walk: replace(walk, times=walk.times * factor)
