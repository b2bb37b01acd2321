"""Colours as tints: factors for red, green and blue that leave a grey as bright as it was."""

import cv2
import numpy as np
from numpy.random import Generator

from ..stages.arrays import Floats, Gray
from .figure import Material
from .scenery import mottle

LUMA = np.array([0.299, 0.587, 0.114])
SKIN = (1.3, 0.9, 0.72)


def tint(colour: Floats | tuple[float, float, float]) -> Floats:
    """The tint of an RGB colour, or of each row of them."""
    colours = np.asarray(colour, float)
    tints: Floats = colours / (colours @ LUMA)[..., None]
    return tints


def random_tints(rng: Generator, count: int, vividness: float) -> Floats:
    """(count, 3), of any hue. A `vividness` of 0.1 is nearly grey, and one of 0.6 often garish."""
    spread = vividness * rng.uniform(0, 1.6, (count, 1))
    return tint(np.exp(spread * rng.standard_normal((count, 3))))


def dress_tints(rng: Generator, vividness: float = 0.5) -> Floats:
    """A tint for each material."""
    tints = random_tints(rng, len(Material), vividness)
    tints[Material.SKIN] = tint(np.power(SKIN, rng.uniform(0.5, 1.3)))
    tints[Material.HAIR] = tint(np.power(SKIN, rng.uniform(0, 1.3)))
    tints[Material.SLEEVE] = tints[Material.TOP]
    return tints


def in_colour(rng: Generator, scene: Gray, *, horizon: float, vividness: float = 0.15) -> Gray:
    """Grey scenery as RGB. The wall, the ground and each band of greys have their own tints."""
    row = int(np.clip(horizon, 0, len(scene)))
    bands = cv2.resize(random_tints(rng, int(rng.integers(2, 14)), vividness), (3, 256))
    picture: Floats = (bands * np.arange(256)[:, None]).astype(np.float32)[scene]
    wall, ground = random_tints(rng, 2, vividness)
    picture[:row] *= wall
    picture[row:] *= ground
    picture[..., rng.integers(3)] *= 1 + 0.15 * vividness * mottle(rng, scene.shape[::-1])
    coloured: Gray = np.clip(picture + 0.5, 0, 255).astype(np.uint8)
    return coloured
