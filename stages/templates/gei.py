"""The gait energy image."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..walk import Walk
from .phase import whole_cycles


@dataclass(frozen=True, kw_only=True)
class GaitEnergyImage:
    """Gait energy image: the mean silhouette.

    Gives (samples, 64, 64): the share of the frames in which each pixel is body.
    """

    per_cycle: bool = False
    """One sample a whole cycle, as published, instead of one of all frames: more samples, each noisier."""

    def __call__(self, walk: Walk) -> Floats:
        spans = whole_cycles(walk.phase) if self.per_cycle else []
        # A mask is faint where clothes match the background, so its greys would tell of the scene.
        bodies = walk.silhouettes > 127
        return np.array([bodies[span].mean(axis=0) for span in spans or [slice(None)]], np.float32)
