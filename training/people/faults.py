"""Spoil true masks as segmentation does."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from gaitpipe.stages.arrays import Floats, Gray


@dataclass(frozen=True)
class MaskFaults:
    """One camera's masks are a little fat or thin, rounded and ragged.

    Some are patchy, or have shadows.
    """

    blur: float
    level: float
    """The level at which the blurred mask is cut. Higher gives thinner bodies."""
    sharpness: float
    raggedness: float
    shadow: tuple[float, float] | None
    """The length and thickness of the shadow under each foot."""
    lost_rows: tuple[int, int]
    """How many rows are lost at the crown, and at the soles."""
    patchy_share: float
    """The share of walks in which clothes, hair or shoes match the background."""

    @classmethod
    def random(cls, rng: Generator) -> Self:
        blur = rng.uniform(0.7, 1.9)
        return cls(
            blur=blur,
            level=rng.normal(0.51, 0.2 / (1 + blur)),
            sharpness=blur * np.exp(rng.uniform(np.log(1.1), np.log(5))),
            raggedness=rng.uniform(0, 0.11),
            shadow=(rng.uniform(6, 22), rng.uniform(1.5, 4)) if rng.random() < 0.15 else None,
            lost_rows=(rng.integers(3), rng.integers(4)) if rng.random() < 0.2 else (0, 0),
            patchy_share=rng.choice((0.1, 0.3, 0.7)),
        )

    def spoil(self, masks: Gray, rng: Generator, *, margin: int) -> Gray:
        """Give one walk's (n, height, width) masks these faults. `masks` is overwritten.

        The body is about 110 pixels tall, with `margin` empty rows above and below it.
        """
        count, height, width = masks.shape
        if self.shadow:
            _add_shadows(masks, self.shadow, rng, margin)
        crown, soles = self.lost_rows
        masks[:, : margin + crown] = 0
        masks[:, -margin - soles :] = 0

        soft = cv2.GaussianBlur(masks.reshape(-1, width), (0, 0), self.blur).reshape(masks.shape)
        soft = soft * np.float32(1 / 255)
        # The level varies broadly over the whole walk, and finely from frame to frame.
        level = rng.normal(self.level, 0.03)
        level = level + rng.uniform(0, 0.05) * _noise(rng, (1, height, width), cell=26)
        level = level + float(self.raggedness) * _noise(rng, (count, height, width), cell=7)
        level = np.clip(level, 0.15, 0.85)
        body = (soft - level) * np.float32(self.sharpness) + 0.5
        body = np.clip(body, 0, np.minimum(8 * soft, 1))
        if rng.random() < self.patchy_share:
            body *= _patchiness(rng, count, height, width)
        spoilt: Gray = (body * 255).astype(np.uint8)
        return spoilt


def _add_shadows(masks: Gray, size: tuple[float, float], rng: Generator, margin: int) -> None:
    ground = masks.shape[1] - margin - 2
    for mask in masks:
        feet = np.flatnonzero(mask[ground - 2])
        if feet.size:
            for x in rng.choice(feet, 2):
                cv2.ellipse(mask, ((float(x), ground), size, 0), 255, -1)


def _patchiness(rng: Generator, count: int, height: int, width: int) -> Floats:
    """How much of each pixel is kept, when a band of the body is much like the background."""
    middle = rng.uniform(0, height)
    reach = rng.uniform(4, 24)
    rows = (np.arange(height, dtype=np.float32)[:, None] - middle) / reach
    band = rng.uniform(0.5, 1.8) * np.exp(-(rows**2))
    steady = _noise(rng, (1, height, width), cell=14)
    flickering = _noise(rng, (count, height, width), cell=7)
    weakness = band + 0.3 * steady + 0.6 * flickering
    kept: Floats = np.clip(1 - np.float32(rng.uniform(0.15, 0.9)) * (weakness - 1), 0, 1)
    return kept


def _noise(rng: Generator, shape: tuple[int, int, int], *, cell: float) -> Floats:
    """Smooth noise of (frames, height, width), with bumps that are about `cell` pixels across."""
    frames, height, width = shape
    coarse = rng.standard_normal((frames * round(height / cell), round(width / cell)), np.float32)
    return cv2.resize(coarse, (width, frames * height)).reshape(shape)
