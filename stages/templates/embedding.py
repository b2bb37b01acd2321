"""Embed a walk with the gait network, in numbers that change little with view, pace and clothes.

`embed` gives the embedding, an array of (parts + 1, FEATURES + 1). Each row but the last is a part
of the body: a unit vector, followed by how far it is to be trusted. The last row holds the
conditions of the walk.

Two templates offer it to recognizers:

- `PartEmbedding` gives the embedding whole. It is the default method's, whose matcher compares two
  walks part by part.
- `Embedding` flattens it into one vector without the conditions, for any ordinary recognizer.
"""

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
"""Single silhouettes that the network sees, in order through one cycle.

They show the limbs, which the mean blurs. With an odd count, the second step's poses fall between
the first's.
"""
INPUT = (HARMONIC_PLANES + 1 + POSES, *PICTURE)
"""The harmonic planes, the timing plane and the poses."""
DRAWS = 4
"""Sets of poses that an embedding is averaged over. More cost time, and gain next to nothing."""
FEATURES = 32
"""Numbers in each part."""

# The network was trained with all of the values below, so changing one means training it again.
_HARMONICS = (1, 2, 4)
_SHRINKAGE = (0.06, 0.01, 0.03)
"""For each harmonic. The first is shrunk most, as a short walk can hardly tell it from the mean."""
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
_network_lock = threading.Lock()
"""Threads take turns with the network, since a copy for each would take 25 MB."""


def weights_in_use() -> Weights:
    """Return the user's own network if one is chosen, or else the one that ships."""
    return chosen_weights[-1] if chosen_weights else shipped_weights("embedding")


def cropped(silhouettes: Gray) -> Gray:
    """Return (n, 64, 48): the silhouettes without their outer columns, which are mostly empty."""
    _, columns = PICTURE
    margin = (silhouettes.shape[2] - columns) // 2
    return silhouettes[:, :, margin : margin + columns]


def harmonics(silhouettes: Gray, phase: Floats) -> Floats:
    """Return (7, 64, 48): each pixel's mean, and how it beats once, twice and four times a cycle.

    Least squares weighs every pose fairly, however the frames fall and whatever part of a cycle is
    left over.
    """
    angles = 2 * np.pi * np.outer(phase, _HARMONICS)
    design = np.column_stack([np.ones_like(phase), np.cos(angles), np.sin(angles)])
    ridge = np.diag([0, *_SHRINKAGE, *_SHRINKAGE]) * len(phase)
    weights = np.linalg.solve(design.T @ design + ridge, design.T) / 255
    frames = cropped(silhouettes).astype(np.float32)
    # BLAS would share so small a product among threads, which is 20 times slower on busy cores.
    planes = np.einsum("pn,nrc->prc", weights.astype(np.float32), frames)
    return np.stack([cv2.GaussianBlur(plane, (5, 5), _BLUR) for plane in planes])


def timing_plane(period: float | None) -> Floats:
    """Return (64, 48): even columns give the period, and odd ones say that it is known.

    The plane is blank if the period is None.
    """
    plane = np.zeros(PICTURE, np.float32)
    if period is not None:
        plane[:, ::2] = np.clip(3 * np.log(period / _USUAL_PERIOD), -_EXTREME, _EXTREME)
        plane[:, 1::2] = _KNOWN
    return plane


def network_input(silhouettes: Gray, phase: Floats, period: float | None, draw: float) -> Floats:
    """Return one input for the network, in the shape `INPUT`.

    Args:
        draw: From 0 to 1. Each has other poses, and the upper half start on the other foot.
    """
    other_foot = 0.5 if draw >= 0.5 else 0.0
    pose_frames = fold(phase - draw / POSES, length=POSES).argmax(axis=1)
    planes = np.empty(INPUT, np.float32)
    planes[:HARMONIC_PLANES] = harmonics(silhouettes, phase + other_foot)
    planes[HARMONIC_PLANES] = timing_plane(period)
    planes[-POSES:] = cropped(silhouettes[pose_frames])
    planes[-POSES:] /= 255
    return planes


def believable_period(walk: Walk) -> float | None:
    """Return the period that the network is told, or None if the walk's clock may be wrong."""
    shortest, longest = ORDINARY_PERIODS
    return walk.period if walk.real_time and shortest < walk.period < longest else None


def network_inputs(walk: Walk) -> Floats:
    """Return (DRAWS, *INPUT): all the inputs that a walk's embedding is averaged over."""
    period = believable_period(walk)
    draws = [number / DRAWS for number in range(DRAWS)]
    return np.stack([network_input(walk.silhouettes, walk.phase, period, draw) for draw in draws])


def embed(walk: Walk, weights: Weights) -> Floats:
    """Return a walk's embedding: (parts + 1, FEATURES + 1), as the top of this file lays out."""
    inputs = network_inputs(walk)
    with _network_lock:
        embedding: Floats = np.mean([weights.run(planes) for planes in inputs], axis=0)
    # A mean of unit vectors is shorter than they are.
    vectors = embedding[:-1, :-1]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return embedding


@dataclass(frozen=True)
class Embedding:
    """The gait network's embedding of a walk, as one vector of unit length.

    Gives (1, parts * FEATURES): the parts' vectors end to end, each scaled by its trust.
    """

    weights: Weights = field(default_factory=weights_in_use, init=False)
    """Ties the samples that a gallery has stored to the network that made them."""

    def __call__(self, walk: Walk) -> Floats:
        parts = embed(walk, self.weights)[:-1]
        vectors = parts[:, :-1]
        trust = parts[:, -1:]
        weighted = vectors * trust
        sample: Floats = weighted.reshape(1, -1) / np.linalg.norm(weighted)
        return sample


@dataclass(frozen=True)
class PartEmbedding:
    """The gait network's embedding of a walk, whole: its parts, their trust and the conditions.

    Gives (1, parts + 1, FEATURES + 1). This is the default method's template.
    """

    embedding: Embedding = field(default_factory=Embedding, init=False)
    """Only holds the weights. Galleries store samples under a `repr` that includes this field."""

    @property
    def network(self) -> str:
        """The digest of its weights."""
        return self.embedding.weights.digest

    def __call__(self, walk: Walk) -> Floats:
        return embed(walk, self.embedding.weights)[np.newaxis]
