"""Make a batch of walks, each spoilt afresh, so that the network never sees one twice."""

from collections.abc import Iterable

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ..stages.arrays import Floats, Gray
from ..stages.templates.embedding import network_input
from .example import Example
from .loop import DEVICE, precision

_UNTIMED_SHARE = 0.2
"""The share of the walks whose period is withheld, as that of slowed footage must be."""
_PERIOD_JITTER = 0.03
"""People keep their pace less well from day to day than from walk to walk."""
_HOLED_SHARE = 0.1
"""The share of the walks that lose patches, as clothes that match the wall are lost."""


def batch(examples: Iterable[Example], rng: Generator) -> Tensor:
    """(walks, *INPUT)"""
    inputs = [_spoilt_input(example, rng) for example in examples]
    return torch.from_numpy(np.stack(inputs)).to(DEVICE, precision())


def _spoilt_input(example: Example, rng: Generator) -> Floats:
    silhouettes = example.silhouettes
    if rng.random() < _HOLED_SHARE:
        silhouettes = _holed(silhouettes, rng)
    period = None
    if example.period and rng.random() > _UNTIMED_SHARE:
        period = example.period * rng.lognormal(0, _PERIOD_JITTER)
    return network_input(silhouettes, example.phase, period, draw=rng.random())


def _holed(silhouettes: Gray, rng: Generator) -> Gray:
    """The holes gather in one band of the body, and partly stay in place from frame to frame."""
    count, height, width = silhouettes.shape
    coarse_height, coarse_width = height // 4, width // 4
    band_middle = rng.uniform(1, coarse_height)
    band_spread = rng.uniform(0.6, 4)
    from_middle = (np.arange(coarse_height)[:, None] - band_middle) / band_spread
    band = rng.uniform(0.8, 2.6) * np.exp(-(from_middle**2))
    lasting = band + rng.normal(0, 0.35, (coarse_height, coarse_width))
    weakness = lasting + rng.normal(0, rng.uniform(0.3, 0.9), (count, *lasting.shape))
    weakness = cv2.resize(np.concatenate(weakness, dtype=np.float32), (width, count * height))
    kept = np.clip(4 * (1.6 - weakness), 0, 1).reshape(silhouettes.shape)
    holed: Gray = (silhouettes * kept).astype(np.uint8)
    return holed
