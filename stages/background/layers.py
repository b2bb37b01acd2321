"""Lay other pictures of a scene over a frame, at its place and with its exposure."""

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..frame import Background, Frame, Pyramid
from ..geometry import IDENTITY, scaling, warp
from ..preprocess.exposure import tone_table


def between(first_to_scene: Floats, second_to_scene: Floats) -> Floats:
    """The map from one view's full picture onto another's."""
    if first_to_scene is second_to_scene:
        return IDENTITY
    mapping: Floats = np.linalg.solve(second_to_scene, first_to_scene)
    return mapping


def laid_over(frame: Frame, picture: Pyramid, to_scene: Floats, foliage: Gray | None = None) -> Background:
    from_frame, small = between(frame.to_scene, to_scene), picture.small
    if from_frame is not IDENTITY:
        small = warp(small, _on_small(from_frame, picture), small.shape)
    tones = tone_table(small, frame.picture.small)
    return Background(picture, from_frame, tones, cv2.LUT(small, tones), foliage)


def outside(layer: Background, also: Gray | None = None) -> Gray:
    """The small mask of what lay outside the layer's own picture, and of `also` within it."""
    own = np.zeros_like(layer.small) if also is None else also
    moved = warp(own, _on_small(layer.from_frame, layer.picture), own.shape, outside=255)
    return cv2.threshold(moved, 127, 255, cv2.THRESH_BINARY)[1]


def _on_small(mapping: Floats, picture: Pyramid) -> Floats:
    shrunken: Floats = scaling(1 / picture.shrink) @ mapping @ scaling(picture.shrink)
    return shrunken
