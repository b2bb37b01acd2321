"""Follow the camera's shake and drift, and notice cuts.

Pictures are never warped. Each frame is located on an earlier one, the key, and gets a map that
undoes the camera's movement. Later stages use that map to lay the background over it.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from ..arrays import Gray
from ..frame import Frame
from ..geometry import IDENTITY, displacement, scaling, warp
from .banding import remove_banding
from .exposure import middle_value, sparse, tone_table
from .keypoints import Fit, Keypoints

KEY_LIFETIME = 2.0
"""Seconds before keypoints are chosen anew. Each change of key adds a small error that stays."""
KEY_REACH = 0.08
"""The share of the picture by which the camera may stray before too many corners leave the view."""
MISFIT_JUMP = 0.25
"""Greys. The costly test for a cut runs only when the fit to the key suddenly worsens this much."""
FADED = 0.19
"""A frame with less than this share of the contrast before it is a fade to nothing."""
CUT_GREYS = 3
CUT_SHARE = 0.45
"""At a cut, this share of the picture changes by `CUT_GREYS` over the noise. Walkers cover less."""

_DARK_GREY = 64
_LIGHT_GREY = 192
_UNMOVED = Fit(IDENTITY, misfit=0)


def stabilise(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Give each frame its `shot`, and the map `to_scene` that undoes the camera's movement.

    A cut, or a change of the picture's size, starts a new shot. Bands of flicker are removed first,
    since they look like cuts.
    """
    previous: Frame | None = None
    for frame in remove_banding(frames):
        if previous is None or previous.picture.full.shape != frame.picture.full.shape:
            frame.shot = 0 if previous is None else previous.shot + 1
            camera = _Camera(frame)
        else:
            camera.follow(frame, previous)
        previous = frame
        yield frame


class _Camera:
    """Keeps track of where the camera points, relative to a key frame."""

    def __init__(self, first: Frame) -> None:
        self._take_as_key(first)

    def _take_as_key(self, frame: Frame) -> None:
        self._key = frame
        self._keypoints = Keypoints(frame.picture.small)
        self._latest = _UNMOVED

    def follow(self, frame: Frame, previous: Frame) -> None:
        """Set the `shot` and `to_scene` of the frame that comes after `previous`."""
        small = frame.picture.small
        frame.shot = self._key.shot
        if self._keypoints.unmoved(small):
            # Later stages know a fixed camera by its frames' sharing the very same map.
            frame.to_scene = self._key.to_scene
            self._latest = _UNMOVED
            return

        earlier = self._latest
        self._latest = self._keypoints.locate(small, guess=earlier.from_key)
        to_key = np.linalg.inv(self._latest.from_key)
        if self._latest.misfit > earlier.misfit + MISFIT_JUMP:
            aligned = warp(previous.picture.small, earlier.from_key @ to_key, small.shape)
            if is_cut(aligned, small):
                frame.shot += 1
                self._take_as_key(frame)
                return

        shrink = frame.picture.shrink
        frame.to_scene = self._key.to_scene @ scaling(shrink) @ to_key @ scaling(1 / shrink)
        strayed = displacement(self._latest.from_key, small.shape) > KEY_REACH * max(small.shape)
        if strayed or frame.time - self._key.time > KEY_LIFETIME:
            self._take_as_key(frame)


def is_cut(before: Gray, after: Gray) -> bool:
    """Whether two aligned pictures differ in much more than exposure and a passer-by."""
    tones = tone_table(before, after)
    contrast = (int(tones[_LIGHT_GREY]) - int(tones[_DARK_GREY])) / (_LIGHT_GREY - _DARK_GREY)
    if contrast < FADED:
        return True
    difference = cv2.subtract(cv2.LUT(before, tones), after, dtype=cv2.CV_16S)
    # Noise and slight misalignment average out over a few pixels. Another scene doesn't.
    fine = sparse(difference)
    broad = sparse(cv2.blur(difference, (7, 7)))
    noise = middle_value(np.abs(fine - broad))
    changed = np.abs(broad) > CUT_GREYS + noise
    return bool(np.mean(changed) > CUT_SHARE)
