"""A learnt description of a walk that changes little with view, pace, clothes and bags."""

import threading
from dataclasses import dataclass, field

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..network import Network, weights_digest
from ..walk import Walk

PLANES = (8, 64, 48)
"""The network's input: the mean silhouette, three harmonics of two planes each, and the period."""
HALF = 64
"""Numbers in each half of an embedding."""

_per_thread = threading.local()


def harmonics(silhouettes: Gray, phase: Floats) -> Floats:
    """(7, 64, 48): each pixel's mean, and how it beats once, twice and four times a cycle.

    Least squares weighs every pose fairly, however the frames fall and whatever part of a cycle is left over.
    """
    angles = 2 * np.pi * np.outer(phase, (1, 2, 4))
    design = np.column_stack([np.ones_like(phase), np.cos(angles), np.sin(angles)])
    ridge = np.diag([0, 0.06, 0.01, 0.03, 0.06, 0.01, 0.03]) * len(phase)
    weights = np.linalg.solve(design.T @ design + ridge, design.T) / 255
    planes = np.tensordot(weights.astype(np.float32), silhouettes[:, :, 8:-8], axes=1)
    # A slight blur hides how many frames there were, and how sharp their masks.
    return np.stack([cv2.GaussianBlur(plane, (5, 5), 0.8) for plane in planes])


def period_plane(period: Floats | float) -> Floats:
    level: Floats = 3 * np.log(np.divide(period, 1.1))
    return level


@dataclass(frozen=True)
class Embedding:
    """A network's two descriptions of a walk: one ignores clothes, the other counts them in."""

    weights: str = field(default_factory=lambda: weights_digest("embedding"), init=False)
    """Ties the templates that a gallery has stored to the network that made them."""

    def __call__(self, walk: Walk) -> Floats:
        if not hasattr(_per_thread, "network"):
            _per_thread.network = Network("embedding")
        planes = np.empty(PLANES, np.float32)
        planes[:-1], planes[-1] = harmonics(walk.silhouettes, walk.phase), period_plane(walk.period)
        halves = _per_thread.network(planes)
        # Which step comes first is arbitrary, so both orders are averaged.
        planes[[1, 4]] *= -1
        halves = (halves + _per_thread.network(planes)).reshape(2, HALF)
        embedding: Floats = (halves / np.linalg.norm(halves, axis=1, keepdims=True)).reshape(
            1, -1
        ) / np.float32(2**0.5)
        return embedding
