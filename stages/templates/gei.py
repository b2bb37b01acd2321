"""The gait energy image."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..walk import Walk
from .phase import whole_cycles


@dataclass(frozen=True, kw_only=True)
class GaitEnergyImage:
    """Gait energy image: the mean silhouette.

    Gives (samples, 64, 64), from 0 to 1.
    """

    per_cycle: bool = False
    """One sample a whole cycle, as published, instead of one of all frames: more samples, each noisier."""

    def __post_init__(self) -> None:
        if self.per_cycle not in (False, True):
            raise ValueError(f"per_cycle must be true or false, not {self.per_cycle!r}")

    def __call__(self, walk: Walk) -> Floats:
        spans = whole_cycles(walk.phase) if self.per_cycle else []
        means = [walk.silhouettes[span].mean(axis=0) for span in spans or [slice(None)]]
        return np.array([mean / 255 for mean in means], np.float32)
