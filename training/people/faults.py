"""Spoil true masks as segmentation does."""

import cv2
import numpy as np
from numpy.random import Generator

from gaitpipe.stages.arrays import Floats, Gray


def spoilt(masks: Gray, rng: Generator, *, margin: int) -> Gray:
    """Real masks are a little fat or thin, rounded and ragged. Some are patchy, or stand in a shadow.

    `masks` is (n, height, width), with the body about 110 pixels tall and `margin` rows above and below it.
    """
    count, height, width = masks.shape

    def noise(cell: float, frames: int) -> Floats:
        coarse = rng.standard_normal((frames * round(height / cell), round(width / cell)), np.float32)
        return cv2.resize(coarse, (width, frames * height)).reshape(frames, height, width)

    if rng.random() < 0.15:
        length, thickness = rng.uniform(6, 22), rng.uniform(1.5, 4)
        for mask in masks:
            feet = np.flatnonzero(mask[-margin - 4])
            for x in rng.choice(feet, 2) if feet.size else ():
                cv2.ellipse(mask, ((float(x), height - margin - 2), (length, thickness), 0), 255, -1)
    if rng.random() < 0.2:  # the crown or the soles are lost
        masks[:, : margin + rng.integers(3)] = masks[:, -margin - rng.integers(4) :] = 0

    blur = rng.uniform(0.7, 1.9)
    soft = cv2.GaussianBlur(masks.reshape(-1, width), (0, 0), blur).reshape(masks.shape) * np.float32(1 / 255)
    level = rng.normal(0.51, 0.22 / (1 + blur)) + rng.uniform(0, 0.05) * noise(26, 1)
    level = np.clip(level + rng.uniform(0, 0.11) * noise(7, count), 0.15, 0.85)
    sharpness = np.float32(blur * np.exp(rng.uniform(np.log(1.1), np.log(5))))
    body = np.clip((soft - level) * sharpness + 0.5, 0, np.minimum(8 * soft, 1))
    if rng.random() < 0.3:  # where clothes, hair or shoes match the background
        rows = (np.arange(height, dtype=np.float32)[:, None] - rng.uniform(0, height)) / rng.uniform(4, 24)
        weakness = rng.uniform(0.5, 1.8) * np.exp(-(rows**2)) + 0.3 * noise(14, 1) + 0.6 * noise(7, count)
        body *= np.clip(1 - np.float32(rng.uniform(0.15, 0.9)) * (weakness - 1), 0, 1)
    spoilt: Gray = (body * 255).astype(np.uint8)
    return spoilt
