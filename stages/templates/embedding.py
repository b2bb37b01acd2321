"""A learnt description of a walk, part by part, that changes little with view, pace, clothes and bags."""

import threading
from dataclasses import dataclass, field

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..network import Weights, shipped_weights
from ..walk import Walk
from .phase import fold

PICTURE = (64, 48)
"""The rows and columns of a silhouette that the network sees."""
HARMONIC_PLANES = 7
POSES = 7
"""Single silhouettes that the network sees, in order through one cycle. They show the limbs, which the mean
blurs. With an odd count, the second step's poses fall between the first's."""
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
ORDINARY_PERIODS = (0.87, 1.55)
"""Seconds. Any other period says more of the frame rate than of the walker, so it is withheld."""
_KNOWN = 0.3
"""The level that tells a usual period from an unknown one."""

chosen_weights: list[Weights] = []
"""The user's own networks, of which the last is in use. All threads share the choice."""
_turn = threading.Lock()
"""Threads take turns with the network, since a copy for each would take 25 MB."""


def weights_in_use() -> Weights:
    return chosen_weights[-1] if chosen_weights else shipped_weights("embedding")


def cropped(silhouettes: Gray) -> Gray:
    """(n, 64, 48): the outer columns are nearly always empty."""
    margin = (silhouettes.shape[2] - PICTURE[1]) // 2
    return silhouettes[:, :, margin : margin + PICTURE[1]]


def harmonics(silhouettes: Gray, phase: Floats) -> Floats:
    """(7, 64, 48): each pixel's mean, and how it beats once, twice and four times a cycle.

    Least squares weighs every pose fairly, however the frames fall and whatever part of a cycle is left over.
    """
    angles = 2 * np.pi * np.outer(phase, (1, 2, 4))
    design = np.column_stack([np.ones_like(phase), np.cos(angles), np.sin(angles)])
    ridge = np.diag([0, *_SHRINKAGE, *_SHRINKAGE]) * len(phase)
    weights = np.linalg.solve(design.T @ design + ridge, design.T) / 255
    # BLAS would share so small a product among threads, which takes 20 times as long if the cores are busy.
    planes = np.einsum(
        "pn,nrc->prc", weights.astype(np.float32), cropped(silhouettes).astype(np.float32)
    )
    return np.stack([cv2.GaussianBlur(plane, (5, 5), _BLUR) for plane in planes])


def timing_plane(period: float | None) -> Floats:
    """(64, 48): even columns give the period, and odd ones say that it is known. It is blank for None."""
    plane = np.zeros(PICTURE, np.float32)
    if period is not None:
        plane[:, ::2] = np.clip(3 * np.log(period / _USUAL_PERIOD), -_EXTREME, _EXTREME)
        plane[:, 1::2] = _KNOWN
    return plane


def network_input(silhouettes: Gray, phase: Floats, period: float | None, draw: float) -> Floats:
    """The network's `INPUT`. Each `draw` from 0 to 1 has other poses, and half start on the other foot."""
    planes = np.empty(INPUT, np.float32)
    planes[:HARMONIC_PLANES] = harmonics(silhouettes, phase + 0.5 * (draw >= 0.5))
    planes[HARMONIC_PLANES] = timing_plane(period)
    planes[-POSES:] = cropped(silhouettes[fold(phase - draw / POSES, length=POSES).argmax(axis=1)])
    planes[-POSES:] /= 255
    return planes


def believable_period(walk: Walk) -> float | None:
    shortest, longest = ORDINARY_PERIODS
    return walk.period if walk.real_time and shortest < walk.period < longest else None


def network_inputs(walk: Walk) -> Floats:
    """(DRAWS, *INPUT)"""
    period = believable_period(walk)
    return np.stack(
        [network_input(walk.silhouettes, walk.phase, period, n / DRAWS) for n in range(DRAWS)]
    )


@dataclass(frozen=True)
class Embedding:
    """A network's description of a walk, as one vector of unit length."""

    weights: Weights = field(default_factory=weights_in_use, init=False)
    """Ties the templates that a gallery has stored to the network that made them."""

    def __call__(self, walk: Walk) -> Floats:
        parts = self.described(walk)[:-1]
        weighted = parts[:, :-1] * parts[:, -1:]
        vector: Floats = weighted.reshape(1, -1) / np.linalg.norm(weighted)
        return vector

    def described(self, walk: Walk) -> Floats:
        """(parts + 1, FEATURES + 1). Each part is a unit vector and its trust. The conditions come last."""
        inputs = network_inputs(walk)
        with _turn:
            mean: Floats = np.mean([self.weights.run(planes) for planes in inputs], axis=0)
        mean[:-1, :-1] /= np.linalg.norm(mean[:-1, :-1], axis=1, keepdims=True)
        return mean


@dataclass(frozen=True)
class PartEmbedding:
    """The default method's template. Gives (1, parts + 1, features + 1): all that the network says."""

    embedding: Embedding = field(default_factory=Embedding, init=False)

    @property
    def network(self) -> str:
        """The digest of its weights."""
        return self.embedding.weights.digest

    def __call__(self, walk: Walk) -> Floats:
        return self.embedding.described(walk)[None]
