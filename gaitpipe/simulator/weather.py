"""Snow and rain, as streaks between the camera and the scene."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ..stages.arrays import Gray


@dataclass(frozen=True)
class Weather:
    """By default, snow that a camera's own lamp lights up. Lengths are in pixels."""

    flakes: int = 60
    """How many are in view at once."""
    thickness: float = 6
    """That of the nearest flakes. Most are far, and so thinner, shorter and fainter."""
    fall: tuple[float, float] = (3, 12)
    """How far the nearest move, across and down, while the shutter is open."""
    opacity: float = 1
    tone: float = 255

    def over(self, picture: Gray, rng: Generator) -> Gray:
        """The picture, grey or in colour, behind flakes at random places."""
        layer = np.zeros(picture.shape[:2], np.uint8)
        for _ in range(self.flakes):
            nearness = 0.2 + 0.8 * rng.random() ** 3
            start = rng.random(2) * layer.shape[::-1]
            ends = np.array([start, start + nearness * np.array(self.fall)]).astype(int).tolist()
            thickness = max(round(nearness * self.thickness), 1)
            cv2.line(layer, ends[0], ends[1], 75 + 180 * nearness, thickness, cv2.LINE_AA)
        cover = cv2.GaussianBlur(layer, (0, 0), 0.7) * np.float32(self.opacity / 255)
        if picture.ndim == 3:
            cover = cover[..., None]
        veiled: Gray = (picture * (1 - cover) + self.tone * cover + 0.5).astype(np.uint8)
        return veiled
