"""A pinhole camera.

The world is in metres: x to the picture's right, y up and z toward the camera.
"""

from dataclasses import dataclass

import numpy as np

from ..stages.arrays import Floats
from .skeleton import UP, rotation


@dataclass(frozen=True)
class Camera:
    """Stands `distance` from the world's origin, and looks at the point `aim` above it."""

    size: tuple[int, int] = (320, 240)
    """Width and height in pixels."""
    distance: float = 7.0
    height: float = 1.3
    coverage: float = 3.6
    """The metres that the picture spans from top to bottom, at the origin."""
    roll: float = 0.0
    aim: float = 0.9

    def project(self, points: Floats) -> Floats:
        """(..., 3) world points to (..., 3): column, row and depth."""
        rise = self.height - self.aim
        tilt = np.degrees(np.arctan2(rise, self.distance))
        axes = rotation(0, -tilt) @ rotation(2, self.roll)
        seen = (points - (0, self.height, self.distance)) @ axes
        depth = np.maximum(-seen[..., 2], 0.2)
        width, height = self.size
        zoom = height / self.coverage * np.hypot(rise, self.distance) / depth
        column = width / 2 + seen[..., 0] * zoom
        row = height / 2 - seen[..., 1] * zoom
        return np.stack([column, row, depth], axis=-1)


def place(points: Floats, position: Floats, facing: Floats | float) -> Floats:
    """Move (n, pieces, points, 3) from a walker's axes to (n, 2) spots (x, z) on the ground.

    `facing` is in degrees: 0 is to the picture's right, 90 away from the camera, 180 to the left
    and 270 toward the camera.
    """
    turned = points.reshape(len(points), -1, 3) @ rotation(UP, facing).swapaxes(-1, -2)
    placed: Floats = turned + np.insert(position, 1, 0, axis=1)[:, None]
    return placed.reshape(points.shape)
