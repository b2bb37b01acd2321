"""Backgrounds: a wall, a ground and clutter, of random greys and textures."""

import cv2
import numpy as np
from numpy.random import Generator

from ..stages.arrays import Floats, Gray


def mottle(
    rng: Generator, size: tuple[int, int], *, roughness: float = 0.8, stretch: float = 1
) -> Floats:
    """Fractal noise of (width, height) with unit spread, its grain `stretch` times as wide as tall."""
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
    """A picture of (width, height) whose wall and ground, in these `tones`, meet at row `horizon`."""
    width, height = size
    row = int(np.clip(horizon, 0, height))
    picture = np.full((height, width), tones[0], np.float32)
    picture[row:] = tones[1]
    cv2.line(
        picture, (0, row), (width, row), tones[0] + rng.normal(0, 4 * texture), 1 + height // 100
    )

    for _ in range(clutter):
        tone = float(np.clip(tones[0] + rng.normal(0, 5 * texture), 0, 255))
        middle = np.array(
            [rng.uniform(0, width), rng.uniform(0, row if rng.random() < 0.8 else height)]
        )
        reach = height * np.exp(rng.uniform(-4.2, -1.4, 2))
        first, second = (middle - reach).astype(int).tolist(), (middle + reach).astype(int).tolist()
        match rng.integers(5):
            case 0:
                far = (middle + rng.normal(0, height / 2, 2)).astype(int).tolist()
                cv2.line(picture, first, far, tone, int(rng.integers(1, 3 + height // 150)))
            case 1:
                cv2.ellipse(
                    picture, (middle.tolist(), reach.tolist(), rng.uniform(0, 180)), tone, -1
                )
            case _:
                cv2.rectangle(
                    picture, first, second, tone, -1 if rng.random() < 0.7 else 1 + height // 200
                )

    picture[:row] += (
        rng.uniform(0.2, 1) * texture * mottle(rng, size, roughness=rng.uniform(0.4, 1))[:row]
    )
    grain = mottle(rng, size, roughness=rng.uniform(0.7, 1.4), stretch=rng.uniform(1, 6))
    picture[row:] += texture * grain[row:]
    return np.clip(cv2.GaussianBlur(picture, (0, 0), 0.5), 0, 255).astype(np.uint8)
