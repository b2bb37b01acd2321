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
    """At which the blurred mask is cut: higher gives thinner bodies."""
    sharpness: float
    raggedness: float
    shadow: tuple[float, float] | None
    """The length and thickness of the one under each foot."""
    lost_rows: tuple[int, int]
    """Of the crown, and of the soles."""
    patchy_share: float
    """Of the walks, in which clothes, hair or shoes match the background."""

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
        """`masks` is (n, height, width).

        The body is about 110 pixels tall, with `margin` empty rows above and below it.
        """
        count, height, width = masks.shape

        def noise(cell: float, frames: int) -> Floats:
            coarse = rng.standard_normal(
                (frames * round(height / cell), round(width / cell)), np.float32
            )
            return cv2.resize(coarse, (width, frames * height)).reshape(frames, height, width)

        for mask in masks if self.shadow else ():
            feet = np.flatnonzero(mask[-margin - 4])
            for x in rng.choice(feet, 2) if feet.size else ():
                cv2.ellipse(mask, ((float(x), height - margin - 2), self.shadow, 0), 255, -1)
        crown, soles = self.lost_rows
        masks[:, : margin + crown] = masks[:, -margin - soles :] = 0

        soft = cv2.GaussianBlur(masks.reshape(-1, width), (0, 0), self.blur).reshape(masks.shape)
        soft = soft * np.float32(1 / 255)
        level = rng.normal(self.level, 0.03) + rng.uniform(0, 0.05) * noise(26, 1)
        level = np.clip(level + float(self.raggedness) * noise(7, count), 0.15, 0.85)
        body = np.clip(
            (soft - level) * np.float32(self.sharpness) + 0.5, 0, np.minimum(8 * soft, 1)
        )
        if rng.random() < self.patchy_share:
            middle = rng.uniform(0, height)
            reach = rng.uniform(4, 24)
            rows = (np.arange(height, dtype=np.float32)[:, None] - middle) / reach
            weakness = (
                rng.uniform(0.5, 1.8) * np.exp(-(rows**2))
                + 0.3 * noise(14, 1)
                + 0.6 * noise(7, count)
            )
            body *= np.clip(1 - np.float32(rng.uniform(0.15, 0.9)) * (weakness - 1), 0, 1)
        spoilt: Gray = (body * 255).astype(np.uint8)
        return spoilt
