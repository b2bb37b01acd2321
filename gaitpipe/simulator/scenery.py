"""Backgrounds: a wall, a ground and clutter, of random greys and textures."""

import cv2
import numpy as np
from numpy.random import Generator

from ..stages.arrays import Floats, Gray


def mottle(
    rng: Generator, size: tuple[int, int], *, roughness: float = 0.8, stretch: float = 1
) -> Floats:
    """Fractal noise of (width, height), with a spread of 1.

    Its grain is `stretch` times as wide as it is tall.
    """
    noise: Floats = np.zeros((2, 2), np.float32)
    for octave in range(max(int(np.log2(max(size))), 2)):
        cells = 3 * 2**octave * np.array(size) / max(size) * (stretch**-0.5, stretch**0.5)
        width, height = np.clip(cells, 2, size).astype(int)
        noise = cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)
        noise = noise + roughness**octave * rng.standard_normal((height, width), np.float32)
    noise = cv2.resize(noise, size)
    scaled: Floats = (noise - noise.mean()) / noise.std()
    return scaled


def scenery(
    rng: Generator,
    size: tuple[int, int],
    *,
    horizon: float,
    tones: tuple[float, float] = (170, 140),
    texture: float = 7,
    clutter: int = 14,
) -> Gray:
    """A picture of (width, height). Wall and ground have these `tones`, and meet at `horizon`."""
    width, height = size
    wall_tone, ground_tone = tones
    row = int(np.clip(horizon, 0, height))
    picture = np.full((height, width), wall_tone, np.float32)
    picture[row:] = ground_tone
    skirting_tone = wall_tone + rng.normal(0, 4 * texture)
    cv2.line(picture, (0, row), (width, row), skirting_tone, 1 + height // 100)

    for _ in range(clutter):
        tone = float(np.clip(wall_tone + rng.normal(0, 5 * texture), 0, 255))
        _draw_clutter(rng, picture, tone, horizon=row)

    wall_texture = rng.uniform(0.2, 1) * texture
    picture[:row] += wall_texture * mottle(rng, size, roughness=rng.uniform(0.4, 1))[:row]
    grain = mottle(rng, size, roughness=rng.uniform(0.7, 1.4), stretch=rng.uniform(1, 6))
    picture[row:] += texture * grain[row:]
    return np.clip(cv2.GaussianBlur(picture, (0, 0), 0.5), 0, 255).astype(np.uint8)


def _draw_clutter(rng: Generator, picture: Floats, tone: float, *, horizon: int) -> None:
    """Draw one line, ellipse or rectangle. Most lie on the wall."""
    height, width = picture.shape
    x = rng.uniform(0, width)
    y = rng.uniform(0, horizon if rng.random() < 0.8 else height)
    middle = np.array([x, y])
    reach = height * np.exp(rng.uniform(-4.2, -1.4, 2))
    top_left = (middle - reach).astype(int).tolist()
    bottom_right = (middle + reach).astype(int).tolist()
    match rng.integers(5):
        case 0:
            far_end = (middle + rng.normal(0, height / 2, 2)).astype(int).tolist()
            thickness = int(rng.integers(1, 3 + height // 150))
            cv2.line(picture, top_left, far_end, tone, thickness)
        case 1:
            ellipse = (middle.tolist(), reach.tolist(), rng.uniform(0, 180))
            cv2.ellipse(picture, ellipse, tone, cv2.FILLED)
        case _:
            thickness = cv2.FILLED if rng.random() < 0.7 else 1 + height // 200
            cv2.rectangle(picture, top_left, bottom_right, tone, thickness)
