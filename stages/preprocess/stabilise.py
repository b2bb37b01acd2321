"""Follow the camera's shake and drift, and notice cuts."""

from collections.abc import Iterator

import cv2
import numpy as np

from ..arrays import Gray
from ..frame import Frame
from ..geometry import IDENTITY, displacement, scaling, warp
from .banding import remove_banding
from .exposure import middle_value, sparse, tone_table
from .keypoints import Keypoints

KEY_LIFETIME = 2.0
"""Seconds before keypoints are chosen anew. Each change of key adds a small error that stays."""
KEY_REACH = 0.08
"""The share of the picture by which the camera may stray from its key, before too many corners leave it."""
MISFIT_JUMP = 0.25
"""Greys. A cut makes the fit to the key suddenly worse, so the costly test for one waits for this rise."""
FADED = 0.19
"""A frame with less than this share of the contrast before it is a fade to nothing."""
CUT_GREYS = 3
CUT_SHARE = 0.45
"""At a cut, this share of the picture changes by that many greys more than noise. A walker covers less."""


def stabilise(frames: Iterator[Frame]) -> Iterator[Frame]:
    """A cut, or a change of the picture's size, starts a new shot. Bands go first, as they look like cuts."""
    previous: Frame | None = None
    misfit: float = 0
    for frame in remove_banding(frames):
        small, shrink = frame.picture.small, frame.picture.shrink
        if previous is None or previous.picture.full.shape != frame.picture.full.shape:
            frame.shot = previous.shot + 1 if previous else 0
            key, keypoints, from_key, misfit = frame, Keypoints(small), IDENTITY, 0
        elif keypoints.unmoved(small):
            frame.shot, frame.to_scene, from_key, misfit = key.shot, key.to_scene, IDENTITY, 0
        else:
            earlier, earlier_misfit = from_key, misfit
            from_key, misfit = keypoints.locate(small, from_key)
            to_key = np.linalg.inv(from_key)
            cut = misfit > earlier_misfit + MISFIT_JUMP and is_cut(
                warp(previous.picture.small, earlier @ to_key, small.shape), small
            )
            frame.shot = key.shot + cut
            if not cut:
                frame.to_scene = key.to_scene @ scaling(shrink) @ to_key @ scaling(1 / shrink)
            strayed = displacement(from_key, small.shape) > KEY_REACH * max(small.shape)
            if cut or strayed or frame.time - key.time > KEY_LIFETIME:
                key, keypoints, from_key, misfit = frame, Keypoints(small), IDENTITY, 0
        yield (previous := frame)


def is_cut(before: Gray, after: Gray) -> bool:
    """Whether two aligned pictures differ in much more than exposure and a passer-by."""
    table = tone_table(before, after)
    contrast = (int(table[192]) - int(table[64])) / (192 - 64)
    if contrast < FADED:
        return True
    difference = cv2.subtract(cv2.LUT(before, table), after, dtype=cv2.CV_16S)
    # Noise and slight misalignment average out over a few pixels. Another scene doesn't.
    fine, broad = sparse(difference), sparse(cv2.blur(difference, (7, 7)))
    return bool(np.mean(np.abs(broad) > CUT_GREYS + middle_value(np.abs(fine - broad))) > CUT_SHARE)
