"""Build a picture of the empty scene from frames that have people in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from .arrays import Floats, Gray
from .exposure import tone_table
from .frame import Background, Frame, Pyramid
from .geometry import IDENTITY, displacement, scaling, warp
from .ghosts import differing, ghosts
from .median import median

PATIENCE = 60.0
"""Seconds for which something that has stopped is kept out of the scene. After that it is furniture."""


@dataclass(frozen=True)
class Backdrop:
    picture: Pyramid
    to_scene: Floats
    vacant: float
    """When the scene last looked like this with nobody standing in it."""

    def behind(self, frame: Frame) -> Background:
        return _laid_over(frame, self.picture, self.to_scene)

    def offset(self, frame: Frame) -> float:
        """How far the camera has moved from this view, as a share of the picture."""
        shape = frame.picture.full.shape
        return displacement(_between(frame.to_scene, self.to_scene), shape) / max(shape)


def build_backdrop(frame: Frame, samples: Sequence[Frame], previous: Backdrop | None) -> Backdrop:
    """The empty scene from `frame`'s point of view: the median of `samples`, cleared of those who linger."""
    layers = [_laid_over(frame, sample.picture, sample.to_scene) for sample in samples]
    small = _median_where_seen([layer.small for layer in layers], layers).copy()

    patches: list[tuple[Background, Gray]] = []

    def patch_from(layer: Background, unsure: Gray) -> bool:
        found = ghosts(small, layer.small, unsure=unsure | _unseen(layer, small.shape))
        if found is not None:
            cv2.copyTo(layer.small, found, small)
            patches.append((layer, found))
        return found is not None

    vacant = frame.time
    remembered = previous and frame.time - previous.vacant < PATIENCE
    if previous and remembered and patch_from(previous.behind(frame), np.zeros_like(small)):
        vacant = previous.vacant
    # Whoever stood through most of the samples may be missing from the first or the last of them.
    for end, neighbour in ((0, 1), (-1, -2)) if remembered is not False and len(layers) > 2 else ():
        moving = differing(layers[end].small, layers[neighbour].small)
        patch_from(layers[end], cv2.dilate(moving, np.ones((3, 3), np.uint8)))

    shape, shrink = frame.picture.full.shape, frame.picture.shrink
    if shrink == 1:
        return Backdrop(Pyramid(small, small, 1), frame.to_scene, vacant)
    if previous and previous.offset(frame) < 0.01:
        drift = cv2.blur(cv2.absdiff(previous.behind(frame).small, small), (5, 5))
        if drift.max() <= 5:
            return replace(previous, vacant=vacant)

    full = _median_where_seen([_in_full(layer, shape) for layer in layers], layers).copy()
    for layer, found in patches:
        cv2.copyTo(_in_full(layer, shape), warp(found, scaling(1 / shrink), shape), full)
    return Backdrop(Pyramid(full, small, shrink), frame.to_scene, vacant)


def _between(first_to_scene: Floats, second_to_scene: Floats) -> Floats:
    if first_to_scene is second_to_scene:
        return IDENTITY
    return np.linalg.solve(second_to_scene, first_to_scene)


def _laid_over(frame: Frame, picture: Pyramid, to_scene: Floats) -> Background:
    from_frame, small = _between(frame.to_scene, to_scene), picture.small
    if from_frame is not IDENTITY:
        small = warp(small, scaling(1 / picture.shrink) @ from_frame @ scaling(picture.shrink), small.shape)
    tones = tone_table(small, frame.picture.small)
    return Background(picture, from_frame, tones, cv2.LUT(small, tones))


def _in_full(layer: Background, shape: tuple[int, ...]) -> Gray:
    return cv2.LUT(warp(layer.picture.full, layer.from_frame, shape), layer.tones)


def _unseen(layer: Background, shape: tuple[int, ...]) -> Gray:
    """The mask of what lay outside the layer's own picture."""
    shrink = layer.picture.full.shape[1] / shape[1]
    mapping = scaling(1 / shrink) @ layer.from_frame @ scaling(shrink)
    return warp(np.zeros(shape, np.uint8), mapping, shape, outside=255) & 128


def _median_where_seen(pictures: list[Gray], layers: list[Background]) -> Gray:
    """Where a picture didn't see, it votes black and white in turn, which leaves the median to the rest."""
    shape = pictures[0].shape
    if all(layer.from_frame is IDENTITY for layer in layers):
        return median(pictures)
    vote, ballots = np.zeros(shape, np.uint8), []
    for picture, layer in zip(pictures, layers, strict=True):
        unseen = _unseen(layer, shape)
        ballots.append(cv2.copyTo(vote, unseen, picture.copy()))
        cv2.bitwise_not(vote, vote, unseen)
    return median(ballots)
