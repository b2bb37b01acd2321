"""Crops of something that moves but is nobody, framed as the search for newcomers frames them."""

import cv2
import numpy as np
from numpy.random import Generator

from gaitpipe.simulator.scenery import mottle
from gaitpipe.stages.arrays import Floats, Gray


def with_decoy(rng: Generator, scene: Gray) -> Gray:
    """The scene, grey or RGB, with flakes or a codec's blotches in its middle."""
    height, width = scene.shape[:2]
    if rng.random() < 0.7:
        cover = _flakes(rng, height, width)
        tone = rng.uniform(190, 255)
    else:
        cover = _blotches(rng, height, width)
        tone = rng.choice([0, 255])
    if scene.ndim == 3:
        cover = cover[..., None]
    veiled: Gray = (scene * (1 - cover) + tone * cover + 0.5).astype(np.uint8)
    return veiled


def _flakes(rng: Generator, height: int, width: int) -> Floats:
    """One streak that fills the crop's height, or a few that happen to do so together."""
    layer = np.zeros((height, width), np.uint8)
    count = int(rng.choice([1, 1, 2, 3, 5, 9]))
    angle = rng.normal(0, 0.3)
    way = np.array([np.sin(angle), np.cos(angle)])
    is_rain = rng.random() < 0.4
    for _ in range(count):
        length = height * rng.uniform(0.4, 0.8)
        if is_rain:
            thickness = height * rng.uniform(0.01, 0.07)
        else:
            length /= count**0.6
            thickness = length * rng.uniform(0.15, 0.9)
        scatter = 0.05 if count == 1 else 0.22
        middle = np.array([width, height]) * (0.5 + rng.normal(0, scatter, 2))
        reach = 0.8 * way * length / 2
        start = (middle - reach).astype(int).tolist()
        end = (middle + reach).astype(int).tolist()
        opacity = rng.uniform(60, 255)
        cv2.line(layer, start, end, opacity, max(round(thickness), 1), cv2.LINE_AA)
    cover: Floats = cv2.GaussianBlur(layer, (0, 0), rng.uniform(0.4, 1.4)) / np.float32(255)
    return cover


def _blotches(rng: Generator, height: int, width: int) -> Floats:
    """A codec that is short of bits leaves faint blocks where a walker has just been."""
    side = int(rng.choice([4, 8, 8, 16]))
    blocks = mottle(rng, (width // side + 2, height // side + 2), roughness=rng.uniform(0.8, 1.5))
    blocks = np.kron(blocks, np.ones((side, side), np.float32))[:height, :width]
    patch = np.zeros((height, width), np.float32)
    size = width * rng.uniform(0.3, 1.2), height * rng.uniform(0.6, 1)
    cv2.ellipse(patch, ((width / 2, height / 2), size, rng.normal(0, 10)), 1, -1)
    strength = rng.uniform(0.02, 0.12) * np.clip(blocks + rng.uniform(0, 1), 0, 2)
    cover: Floats = cv2.GaussianBlur(patch * strength, (0, 0), rng.uniform(0.4, 2))
    return cover
