"""The gait energy image."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Gray, as_mask
from ..walk import Walk
from .phase import whole_cycles


def gait_energy_image(silhouettes: Gray) -> Floats:
    """Return the mean of (n, rows, columns) silhouettes: how often each pixel is body, from 0 to 1.

    What keeps its place, such as the head, comes out sharp. What swings comes out as a blur.
    """
    # A mask is faint where clothes match the background, so its greys would tell of the scene.
    bodies = as_mask(silhouettes) > 127
    mean: Floats = bodies.mean(axis=0).astype(np.float32)
    return mean


@dataclass(frozen=True, kw_only=True)
class GaitEnergyImage:
    """Gait energy image: the mean silhouette.

    Gives (samples, 64, 64): the share of the frames in which each pixel is body.
    """

    per_cycle: bool = False
    """One sample a whole cycle, as published, instead of one of all frames: more samples, each noisier."""

    def __call__(self, walk: Walk) -> Floats:
        spans = whole_cycles(walk.phase) if self.per_cycle else []
        return np.stack(
            [gait_energy_image(walk.silhouettes[span]) for span in spans or [slice(None)]]
        )
