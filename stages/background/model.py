"""Build a picture of the empty scene from frames that have people in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..frame import Background, Frame, Pyramid
from ..geometry import IDENTITY, displacement, scaling, warp
from ..preprocess.exposure import tone_table
from .ghosts import ghosts, stirred
from .median import median_where_seen

PATIENCE = 60.0
"""Seconds for which something that has stopped is kept out of the scene. After that it is furniture."""


@dataclass(frozen=True)
class BackgroundModel:
    picture: Pyramid
    to_scene: Floats
    vacant: float
    """When the scene last looked like this with nobody standing in it."""
    guessed: Gray | None = None
    """The small mask of what was never in sight, and has been painted in from around it."""

    def behind(self, frame: Frame) -> Background:
        return _laid_over(frame, self.picture, self.to_scene)

    def offset(self, frame: Frame) -> float:
        """How far the camera has moved from this view, as a share of the picture."""
        shape = frame.picture.full.shape
        return displacement(_between(frame.to_scene, self.to_scene), shape) / int(max(shape))


def build_model(frame: Frame, samples: Sequence[Frame], previous: BackgroundModel | None) -> BackgroundModel:
    """The empty scene from `frame`'s point of view: the median of `samples`, cleared of those who linger."""
    layers = [_laid_over(frame, sample.picture, sample.to_scene) for sample in samples]
    hidden = _hidden(layers)
    small, guessed = median_where_seen([layer.small for layer in layers], hidden)
    patches: list[tuple[Background, Gray]] = []

    def patch(layer: Background, where: Gray) -> bool:
        if found := bool(cv2.countNonZero(where)):
            cv2.copyTo(layer.small, where, small)
            patches.append((layer, where))
        return found

    vacant, forget = frame.time, previous is not None and frame.time - previous.vacant > PATIENCE
    if previous:
        memory = previous.behind(frame)
        unknown = _outside(memory, previous.guessed)
        patch(memory, guessed & ~unknown)
        guessed &= unknown
    # Someone who walks toward the camera never uncovers the middle of their path.
    if cv2.countNonZero(guessed):
        small = cv2.inpaint(small, guessed, 2, cv2.INPAINT_TELEA)
    if previous and not forget and patch(memory, ghosts(small, memory.small, unsure=unknown)):
        vacant = previous.vacant
    # Whoever stood through most of the samples may be missing from the first or the last of them.
    for end in () if forget else (0, -1):
        patch(layers[end], ghosts(small, layers[end].small, unsure=_outside(layers[end])))

    if frame.picture.shrink == 1:
        return BackgroundModel(Pyramid(small, small, 1), frame.to_scene, vacant, guessed)
    unchanged = previous and cv2.blur(cv2.absdiff(memory.small, small), (5, 5)).max() <= 6
    if previous and unchanged and previous.offset(frame) < 0.01:
        return replace(previous, vacant=vacant)

    shape, shrink = frame.picture.full.shape, frame.picture.shrink

    def enlarged(picture: Gray) -> Gray:
        rim = shape[0] - shrink * picture.shape[0], shape[1] - shrink * picture.shape[1]
        larger = cv2.resize(picture, None, fx=shrink, fy=shrink)
        return cv2.copyMakeBorder(larger, 0, rim[0], 0, rim[1], cv2.BORDER_REPLICATE) if any(rim) else larger

    def in_full(layer: Background) -> Gray:
        return cv2.LUT(warp(layer.picture.full, layer.from_frame, shape), layer.tones)

    full, unseen = median_where_seen(map(in_full, layers[::2]), map(enlarged, hidden[::2]))
    cv2.copyTo(enlarged(small), unseen, full)
    for layer, where in patches:
        cv2.copyTo(in_full(layer), enlarged(where), full)
    return BackgroundModel(Pyramid(full, small, shrink), frame.to_scene, vacant, guessed)


def _between(first_to_scene: Floats, second_to_scene: Floats) -> Floats:
    if first_to_scene is second_to_scene:
        return IDENTITY
    mapping: Floats = np.linalg.solve(second_to_scene, first_to_scene)
    return mapping


def _on_small(mapping: Floats, picture: Pyramid) -> Floats:
    shrunken: Floats = scaling(1 / picture.shrink) @ mapping @ scaling(picture.shrink)
    return shrunken


def _laid_over(frame: Frame, picture: Pyramid, to_scene: Floats) -> Background:
    from_frame, small = _between(frame.to_scene, to_scene), picture.small
    if from_frame is not IDENTITY:
        small = warp(small, _on_small(from_frame, picture), small.shape)
    tones = tone_table(small, frame.picture.small)
    return Background(picture, from_frame, tones, cv2.LUT(small, tones))


def _outside(layer: Background, also: Gray | None = None) -> Gray:
    """The small mask of what lay outside the layer's own picture, and of `also` within it."""
    own = np.zeros_like(layer.small) if also is None else also
    moved = warp(own, _on_small(layer.from_frame, layer.picture), own.shape, outside=255)
    return cv2.threshold(moved, 127, 255, cv2.THRESH_BINARY)[1]


def _hidden(layers: list[Background]) -> list[Gray]:
    """Where each layer doesn't show the scene: outside its picture, and behind whatever moves."""
    outside = [_outside(layer) for layer in layers]
    changes = [
        stirred(first.small, second.small, ignore=outside[index] | outside[index + 1])
        for index, (first, second) in enumerate(pairwise(layers))
    ]
    if not changes:
        return outside
    # A layer's own movers are where it differs from both of its neighbours.
    neighbours = pairwise([changes[0], *changes, changes[-1]])
    return [beyond | (before & after) for beyond, (before, after) in zip(outside, neighbours, strict=True)]
