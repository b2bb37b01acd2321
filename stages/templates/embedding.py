"""A learnt description of a walk, part by part, that changes little with view, pace, clothes and bags."""

import threading
from dataclasses import dataclass, field

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..network import Network, weights_digest
from ..walk import Walk

PICTURE = (64, 48)
"""The rows and columns of a silhouette that the network sees."""
HARMONIC_PLANES = 7
ONCE_A_CYCLE = [1, 4]
"""The harmonic planes that change sign if the cycle starts on the other foot."""
POSES = 6
"""Single silhouettes that the network sees at once. They show the limbs, which the mean blurs."""
INPUT = (HARMONIC_PLANES + 1 + POSES, *PICTURE)
"""The harmonic planes, the timing plane and the poses."""
DRAWS = 4
"""Sets of poses that a walk's embedding is averaged over. More cost time, and gain next to nothing."""
FEATURES = 32
"""Numbers in each part."""

# The network was trained with all of the values below, so changing one means training it again.
_SHRINKAGE = (0.06, 0.01, 0.03)
"""For each harmonic. The first is shrunk most, since a short walk can hardly tell it from the mean."""
_BLUR = 0.8
"""Pixels. A slight blur hides how many frames there were, and how sharp their masks."""
_USUAL_PERIOD = 1.1
"""Seconds."""
_EXTREME = 1.25
"""The timing plane is clipped here, at about 1.5 times or two thirds of the usual period."""
_KNOWN = 0.3
"""The level that tells a usual period from an unknown one."""
_per_thread = threading.local()


def cropped(silhouettes: Gray) -> Gray:
    """(n, 64, 48): the outer columns are nearly always empty."""
    margin = (silhouettes.shape[2] - PICTURE[1]) // 2
    return silhouettes[:, :, margin:-margin]


def harmonics(silhouettes: Gray, phase: Floats) -> Floats:
    """(7, 64, 48): each pixel's mean, and how it beats once, twice and four times a cycle.

    Least squares weighs every pose fairly, however the frames fall and whatever part of a cycle is left over.
    """
    angles = 2 * np.pi * np.outer(phase, (1, 2, 4))
    design = np.column_stack([np.ones_like(phase), np.cos(angles), np.sin(angles)])
    ridge = np.diag([0, *_SHRINKAGE, *_SHRINKAGE]) * len(phase)
    weights = np.linalg.solve(design.T @ design + ridge, design.T) / 255
    planes = np.tensordot(weights.astype(np.float32), cropped(silhouettes), axes=1)
    return np.stack([cv2.GaussianBlur(plane, (5, 5), _BLUR) for plane in planes])


def timing_plane(period: float | None) -> Floats:
    """(64, 48): even columns give the period, and odd ones say that it is known. It is blank for None."""
    plane = np.zeros(PICTURE, np.float32)
    if period is not None:
        plane[:, ::2], plane[:, 1::2] = (
            np.clip(3 * np.log(period / _USUAL_PERIOD), -_EXTREME, _EXTREME),
            _KNOWN,
        )
    return plane


def network_inputs(walk: Walk) -> Floats:
    """(DRAWS, *INPUT). Each draw has other poses, spread through a step."""
    inputs = np.empty((DRAWS, *INPUT), np.float32)
    inputs[:, :HARMONIC_PLANES] = harmonics(walk.silhouettes, walk.phase)
    inputs[::2, ONCE_A_CYCLE] *= -1  # which step comes first is arbitrary
    inputs[:, HARMONIC_PLANES] = timing_plane(walk.period if walk.real_time else None)
    in_step_order = np.argsort(walk.phase % 0.5)
    ranks = np.linspace(0, len(in_step_order), POSES * DRAWS, endpoint=False).astype(int)
    inputs[:, -POSES:] = cropped(walk.silhouettes)[in_step_order[ranks].reshape(POSES, DRAWS).T] / 255
    return inputs


def pooled(outputs: Floats) -> Floats:
    """(parts, FEATURES), each part of unit length, from the network's output for each draw."""
    parts = outputs.mean(axis=0)
    unit: Floats = parts / np.linalg.norm(parts, axis=1, keepdims=True)
    return unit


@dataclass(frozen=True)
class Embedding:
    """A network's description of a walk, as one vector of unit length."""

    weights: str = field(default_factory=lambda: weights_digest("embedding"), init=False)
    """Ties the templates that a gallery has stored to the network that made them."""

    def __call__(self, walk: Walk) -> Floats:
        parts = self.parts(walk)
        vector: Floats = parts.reshape(1, -1) / np.linalg.norm(parts)
        return vector

    def parts(self, walk: Walk) -> Floats:
        """(parts, FEATURES). A few describe the whole walker, and each of the rest a band of the body."""
        network = _network(self.weights)
        return pooled(np.stack([network(planes) for planes in network_inputs(walk)]))


def _network(digest: str) -> Network:
    """This thread's copy of the network whose weights have this digest."""
    loaded: dict[str, Network] = vars(_per_thread)
    if digest not in loaded:
        if digest != weights_digest("embedding"):
            raise RuntimeError(
                "The embedding's weights changed while in use. Start again to use the new ones."
            )
        loaded[digest] = Network("embedding")
    return loaded[digest]
