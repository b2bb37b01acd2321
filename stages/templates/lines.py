"""Read a square picture along straight lines: the basis of projections, traces and fan beams."""

import math
from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from ..arrays import Flags, Floats


def _variation(lines: Floats) -> Floats:
    # A line that crosses one solid limb rises once and falls once, and so counts 1.
    crossings: Floats = np.abs(np.diff(lines, axis=-1)).sum(axis=-1) / 2
    return crossings


def _spread(lines: Floats) -> Floats:
    along = np.linspace(-1, 1, lines.shape[-1], dtype=np.float32)
    centre = lines @ along / np.maximum(lines.sum(axis=-1), 1e-6)
    moment: Floats = (lines * np.abs(along - centre[..., np.newaxis])).mean(axis=-1)
    return moment


FUNCTIONALS: dict[str, Callable[[Floats], Floats]] = {
    "sum": lambda lines: lines.mean(axis=-1),
    "max": lambda lines: lines.max(axis=-1),
    "variation": _variation,
    "spread": _spread,
}
"""Ways to make one number of the values along each line. Only `sum` is linear."""


def trace(picture: Floats, degrees: tuple[float, ...], *, functional: str = "sum") -> Floats:
    """Return (angles, offsets): a functional of each parallel line, a pixel apart, at each angle.

    At 0° the lines are the columns, from left to right. Sums are divided by the lines' length.
    """
    lines = _read(picture, _parallel_lines(len(picture), degrees))
    return FUNCTIONALS[functional](lines)


def fan_beam(picture: Floats, *, angles: int, distance: float) -> Floats:
    """Return (angles, rays): the mean along each ray from a source that circles the picture.

    The source stops at `angles` places, `distance` picture sides from the centre. Its evenly spread
    rays just cover the picture.
    """
    rays = _read(picture, _fan_lines(len(picture), angles, distance))
    return FUNCTIONALS["sum"](rays)


def hough(body: Flags, radians: Floats) -> Floats:
    """Return (angles, offsets): the body's pixels on each line x cos θ + y sin θ = offset."""
    reach = math.ceil(math.hypot(*body.shape))
    rows, columns = np.nonzero(body)
    offsets = np.outer(np.cos(radians), columns) + np.outer(np.sin(radians), rows)
    # Halves are rounded away from zero, and not to even as `np.round` does.
    rounded = np.copysign(np.floor(np.abs(offsets) + 0.5), offsets).astype(int)
    return np.stack(
        [np.bincount(at_angle + reach, minlength=2 * reach + 1) for at_angle in rounded]
    )


@lru_cache(maxsize=8)
def _parallel_lines(size: int, degrees: tuple[float, ...]) -> Floats:
    return _points(size, np.radians(degrees)[:, np.newaxis], _steps(size))


@lru_cache(maxsize=8)
def _fan_lines(size: int, angles: int, distance: float) -> Floats:
    steps = _steps(size)
    radius = distance * size
    fan = np.linspace(-1, 1, len(steps)) * math.asin(steps[-1] / radius)
    sources = np.linspace(0, 2 * np.pi, angles, endpoint=False)
    # A ray at an angle to the central one is a line turned as much, and offset by the sine of it.
    return _points(size, sources[:, np.newaxis] + fan, radius * np.sin(fan))


def _steps(size: int) -> Floats:
    """Return positions a pixel apart that span the diagonal. Upright, they hit pixel centres."""
    count = size + 2 * math.ceil(size * (math.sqrt(2) - 1) / 2)
    return np.arange(count) - (count - 1) / 2


def _points(size: int, radians: Floats, offsets: Floats) -> Floats:
    """Return (angles, offsets, steps, 2): x and y along the lines at these angles and offsets."""
    # Points are complex numbers x + jy here, so that a turn is a product.
    upright = offsets[:, np.newaxis] + 1j * _steps(size)
    turned = upright * np.exp(-1j * radians)[..., np.newaxis]
    centre = (size - 1) / 2
    return (np.stack([turned.real, turned.imag], axis=-1) + centre).astype(np.float32)


def _read(picture: Floats, points: Floats) -> Floats:
    """Return (angles, offsets, steps): the picture's value at each of some `_points`."""
    picture = picture.astype(np.float32)
    values = [
        cv2.remap(picture, lines[..., 0], lines[..., 1], cv2.INTER_LINEAR) for lines in points
    ]
    return np.stack(values)
