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
    """Give a sample for each whole cycle, as published. They are noisier than one of all frames."""

    def __call__(self, walk: Walk) -> Floats:
        cycles = whole_cycles(walk.phase) if self.per_cycle else []
        if not cycles:
            return gait_energy_image(walk.silhouettes)[np.newaxis]
        return np.stack([gait_energy_image(walk.silhouettes[cycle]) for cycle in cycles])
