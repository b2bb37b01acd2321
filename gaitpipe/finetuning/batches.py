"""Make a batch of walks, each spoilt afresh, so that the network never sees one twice."""

from collections.abc import Iterable

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ..stages.arrays import Gray
from ..stages.templates.embedding import network_input
from .example import Example
from .loop import DEVICE, precision

_UNTIMED_SHARE = 0.2
"""Of the walks, whose period is withheld, as that of slowed footage must be."""
_PERIOD_JITTER = 0.03
"""People keep their pace less well from day to day than from pass to pass."""
_HOLED_SHARE = 0.1
"""Of the walks, which lose patches, as plain background subtraction loses clothes that match the wall."""


def batch(examples: Iterable[Example], rng: Generator) -> Tensor:
    """(walks, *INPUT)"""
    inputs = [
        network_input(
            _holed(silhouettes, rng) if rng.random() < _HOLED_SHARE else silhouettes,
            phase,
            period * rng.lognormal(0, _PERIOD_JITTER)
            if period and rng.random() > _UNTIMED_SHARE
            else None,
            draw=rng.random(),
        )
        for silhouettes, phase, period in examples
    ]
    return torch.from_numpy(np.stack(inputs)).to(DEVICE, precision())


def _holed(silhouettes: Gray, rng: Generator) -> Gray:
    """The holes gather in one band of the body, and partly stay in place from frame to frame."""
    count, height, width = silhouettes.shape
    rows = (np.arange(height // 4)[:, None] - rng.uniform(1, height // 4)) / rng.uniform(0.6, 4)
    lasting = rng.uniform(0.8, 2.6) * np.exp(-(rows**2)) + rng.normal(
        0, 0.35, (height // 4, width // 4)
    )
    weakness = lasting + rng.normal(0, rng.uniform(0.3, 0.9), (count, *lasting.shape))
    weakness = cv2.resize(np.concatenate(weakness, dtype=np.float32), (width, count * height))
    kept = np.clip(4 * (1.6 - weakness), 0, 1).reshape(silhouettes.shape)
    holed: Gray = (silhouettes * kept).astype(np.uint8)
    return holed
