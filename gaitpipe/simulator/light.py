"""Where shadows fall."""

from dataclasses import dataclass

import numpy as np

from ..stages.arrays import Floats, Gray
from .camera import Camera
from .drawing import darken


@dataclass(frozen=True)
class Lamp:
    """A distant light. Its shadows lie on the ground, and climb the wall where they reach it."""

    slant: tuple[float, float] = (0.6, -0.5)
    """The shadow's reach along x and z for each metre of height."""
    strength: float = 0.3
    softness: float = 0.03
    """Metres."""

    def cast(self, picture: Gray, pieces: Floats, camera: Camera, *, wall: float) -> None:
        """Darken `picture` with the shadow of (pieces, points, 3). The wall stands at z = `wall`."""
        fall = pieces[..., 1]
        if self.slant[1] < 0:
            fall = np.minimum(fall, np.maximum(pieces[..., 2] - wall, 0) / -self.slant[1])
        shadow = pieces + fall[..., None] * (self.slant[0], -1, self.slant[1])
        softness = self.softness * camera.size[1] / camera.coverage
        darken(picture, camera.project(shadow), strength=self.strength, softness=softness)
