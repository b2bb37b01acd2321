"""The coarse edges of the empty scene, which tell whether two walks share one unmoved camera."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..arrays import Gray
from ..frame import Frame
from ..geometry import displacement

BACKDROP_SHAPE = (48, 64)

_STILL = 0.002
"""The share of the picture's height by which a fixed camera may tremble."""
_MOSTLY_STILL = 0.8
"""The share of a walk's frames in which the camera must have kept still."""
_FINE = 0.8
_COARSE = 2.5
"""Pixels of the backdrop. Finer detail is aliased, and coarser detail changes with the light."""
_FAINT = 0.02
"""Edges of less contrast than this are hardly amplified, since they may be noise."""
_GAIN = 40
"""Spreads the edges over a signed byte."""


def unmoved_scene(frame: Frame) -> Gray | None:
    """Return the frame's small background, unless the camera has moved since that was learnt."""
    if frame.background is None:
        return None
    shape = frame.picture.full.shape
    if displacement(frame.background.from_frame, shape) > _STILL * shape[0]:
        return None
    return frame.background.picture.small


def backdrop_of(scenes: Sequence[Gray | None]) -> Gray | None:
    """Return a walk's backdrop, as int8 in the `BACKDROP_SHAPE`, or None if the camera moved.

    Args:
        scenes: The `unmoved_scene` of each of its frames.
    """
    still = [scene for scene in scenes if scene is not None]
    if len(still) < _MOSTLY_STILL * len(scenes):
        return None
    scene = still[len(still) // 2].astype(np.float32)
    small = cv2.resize(scene, BACKDROP_SHAPE[::-1], interpolation=cv2.INTER_AREA)
    # In logarithms, more light adds the same everywhere, and so leaves the edges as they are.
    brightness = np.log(small + 8)
    edges = _blurred(brightness, _FINE) - _blurred(brightness, _COARSE)
    # Evening out the contrast keeps one new shadow from outweighing the rest of the scene.
    contrast = np.sqrt(_blurred(edges**2, 2 * _COARSE) + _FAINT**2)
    backdrop: Gray = np.clip(np.round(_GAIN * edges / contrast), -127, 127).astype(np.int8)
    return backdrop


def _blurred(picture: Gray, sigma: float) -> Gray:
    return cv2.GaussianBlur(picture, (0, 0), sigma)
