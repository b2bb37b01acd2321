"""Convex pieces for things other than people. Their places are metres ahead and up."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from ..stages.arrays import Floats
from .figure import POINTS_A_PIECE

_CIRCLE = np.array([(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 13)])


def tube(start: Sequence[float], end: Sequence[float], radius: float = 0.02) -> Floats:
    sides = list(product((-radius, radius), repeat=3))
    return _piece([(x + dx, y + dy, dz) for x, y in (start, end) for dx, dy, dz in sides])


def wheel(hub: tuple[float, float], radius: float, tyre: float) -> list[Floats]:
    rim = (hub + radius * _CIRCLE).tolist()
    return [tube(start, end, tyre) for start, end in pairwise(rim)]


def block(corners: Sequence[tuple[float, float]], *, width: float) -> Floats:
    """A solid that has these corners when it is seen from the side."""
    return _piece([(x, y, z) for x, y in corners for z in (-width / 2, width / 2)])


def _piece(points: Sequence[tuple[float, float, float]]) -> Floats:
    return np.resize(np.array(points, float), (POINTS_A_PIECE, 3))
