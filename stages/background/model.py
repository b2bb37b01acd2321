"""Build a picture of the empty scene from frames that have people in them, and lay it over a frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..decode.sampling import once_for_repeats
from ..frame import Background, Frame, Pyramid
from ..geometry import IDENTITY, Box, above, displacement, outlines, scaling, warp
from ..preprocess.exposure import tone_table
from .colour import chroma_behind, scene_chroma
from .foliage import find_foliage
from .ghosts import differing, ghosts, moving_things
from .median import median_where_seen

ABSORB_AFTER = 60.0
"""Seconds for which something that has stopped is kept out of the scene. After that it is furniture."""
OUTDATED = 6
"""Greys. The full picture is costly, so it is built anew only where the small one has changed by more."""
SAME_VIEW = 0.01
"""The share of the picture by which the camera may move before a model that still fits is replaced."""


@dataclass(frozen=True)
class BackgroundModel:
    picture: Pyramid
    to_scene: Floats
    vacant: float
    """When the scene last looked like this with nobody standing in it."""
    guessed: Gray | None = None
    """The small mask of what was never in sight, and has been painted in from around it."""
    foliage: Gray | None = None

    def behind(self, frame: Frame) -> Background:
        return laid_over(frame, self.picture, self.to_scene, self.foliage)

    def offset(self, frame: Frame) -> float:
        """How far the camera has moved from this view, as a share of the picture."""
        shape = frame.picture.full.shape
        return displacement(_between(frame.to_scene, self.to_scene), shape) / int(max(shape))


@dataclass
class _Draft:
    """The small picture of the scene, and where its parts came from, so that the full one can follow."""

    layers: list[Background]
    hidden: list[Gray]
    small: Gray
    patches: list[tuple[Background, Gray]] = field(default_factory=list)

    def patch(self, layer: Background, where: Gray) -> bool:
        """Copy from `layer` under a mask, and say whether the mask held anything."""
        if found := bool(cv2.countNonZero(where)):
            cv2.copyTo(layer.small, where, self.small)
            self.patches.append((layer, where))
        return found

    def in_full(self, box: Box, frame: Frame) -> Gray:
        """A part of the scene at the full picture's resolution. `box` is in whole pixels of the small one."""
        shrink = frame.picture.shrink
        shape = frame.picture.full[box.mapped(shrink).window()].shape

        def enlarged(picture: Gray) -> Gray:
            larger = cv2.resize(picture[box.window()], None, fx=shrink, fy=shrink)
            rows, columns = shape[0] - larger.shape[0], shape[1] - larger.shape[1]
            return cv2.copyMakeBorder(larger, 0, rows, 0, columns, cv2.BORDER_REPLICATE)

        def sharp(layer: Background) -> Gray:
            to_layer = layer.from_frame @ scaling(1, shrink * box.left, shrink * box.top)
            return cv2.LUT(warp(layer.picture.full, to_layer, shape), layer.tones)

        full, unseen = median_where_seen(
            map(sharp, self.layers[::2]), map(enlarged, self.hidden[::2])
        )
        cv2.copyTo(enlarged(self.small), unseen, full)
        for layer, where in self.patches:
            cv2.copyTo(sharp(layer), enlarged(where), full)
        return full


def build_model(
    frame: Frame, samples: Sequence[Frame], previous: BackgroundModel | None
) -> BackgroundModel:
    """The empty scene from `frame`'s point of view: the median of `samples`, cleared of those who linger."""
    lay = once_for_repeats(partial(laid_over, frame))
    layers = [lay(sample.picture, sample.to_scene) for sample in samples]
    hidden, foliage = _hidden(layers)
    small, guessed = median_where_seen([layer.small for layer in layers], hidden)
    draft = _Draft(layers, hidden, small)

    vacant, absorb = (
        frame.time,
        previous is not None and frame.time - previous.vacant > ABSORB_AFTER,
    )
    if previous:
        memory = previous.behind(frame)
        unknown = _outside(memory, previous.guessed)
        draft.patch(memory, guessed & ~unknown)
        guessed &= unknown
    # Someone who walks toward the camera never uncovers the middle of their path.
    if cv2.countNonZero(guessed):
        draft.small = cv2.inpaint(draft.small, guessed, 2, cv2.INPAINT_TELEA)
    if (
        previous
        and not absorb
        and draft.patch(memory, ghosts(draft.small, memory.small, unsure=unknown))
    ):
        vacant = previous.vacant
    # Whoever stood through most of the samples may be missing from the first or the last of them.
    for end in () if absorb else (layers[0], layers[-1]):
        draft.patch(end, ghosts(draft.small, end.small, unsure=_outside(end) | foliage))

    picture = Pyramid(draft.small, draft.small, 1)
    model = BackgroundModel(
        picture, frame.to_scene, vacant, guessed, foliage if foliage.any() else None
    )
    if frame.picture.shrink > 1:
        model = _with_full_picture(model, draft, frame, previous)
    if model.to_scene is not frame.to_scene:
        return model  # The previous picture still holds, and is from a view of its own.
    chroma = scene_chroma(layers, hidden, draft.patches, guessed)
    return replace(model, picture=replace(model.picture, chroma=chroma))


def _with_full_picture(
    model: BackgroundModel, draft: _Draft, frame: Frame, previous: BackgroundModel | None
) -> BackgroundModel:
    """Keep as much of the previous full picture as still holds."""
    shrink = frame.picture.shrink
    if previous and previous.offset(frame) < SAME_VIEW:
        memory = previous.behind(frame)
        outdated = _outdated(memory.small, draft.small)
        if not outdated:
            return replace(previous, vacant=model.vacant, foliage=model.foliage)
        # Each warp blurs a little, so only a fixed camera's picture can be kept in part.
        if previous.to_scene is frame.to_scene:
            full, small = cv2.LUT(previous.picture.full, memory.tones), memory.small.copy()
            for box in outdated:
                full[box.mapped(shrink).window()] = draft.in_full(box, frame)
                small[box.window()] = draft.small[box.window()]
            return replace(model, picture=Pyramid(full, small, shrink))
    height, width = frame.picture.full.shape
    full = draft.in_full(Box(0, 0, width / shrink, height / shrink), frame)
    return replace(model, picture=Pyramid(full, draft.small, shrink))


def _outdated(old: Gray, new: Gray) -> list[Box]:
    changed = above(cv2.blur(cv2.absdiff(old, new), (5, 5)), OUTDATED)
    return [
        Box.around(outline)
        for outline in outlines(cv2.dilate(changed, np.ones((15, 15), np.uint8)))
    ]


def _hidden(layers: list[Background]) -> tuple[list[Gray], Gray]:
    """The masks of where each layer doesn't show the scene, and the mask of the foliage."""
    beyond = [_outside(layer) for layer in layers]
    changes = [
        cv2.subtract(differing(first.small, second.small), cv2.max(*beyond[index : index + 2]))
        for index, (first, second) in enumerate(pairwise(layers))
    ]
    foliage = find_foliage([layer.small for layer in layers], changes)
    if not changes:
        return beyond, foliage
    movers = [moving_things(cv2.subtract(change, foliage)) for change in changes]
    # A layer's own movers are where it differs from both of its neighbours.
    own = [before & after for before, after in pairwise([movers[0], *movers, movers[-1]])]
    return list(map(np.bitwise_or, beyond, own)), foliage


def _between(first_to_scene: Floats, second_to_scene: Floats) -> Floats:
    """The map from one view's full picture onto another's."""
    if first_to_scene is second_to_scene:
        return IDENTITY
    mapping: Floats = np.linalg.solve(second_to_scene, first_to_scene)
    return mapping


def laid_over(
    frame: Frame, picture: Pyramid, to_scene: Floats, foliage: Gray | None = None
) -> Background:
    from_frame, small = _between(frame.to_scene, to_scene), picture.small
    if from_frame is not IDENTITY:
        small = warp(small, _on_small(from_frame, picture), small.shape)
    tones = tone_table(small, frame.picture.small)
    chroma = chroma_behind(frame.picture, picture, from_frame)
    return Background(picture, from_frame, tones, cv2.LUT(small, tones), foliage, chroma)


def _outside(layer: Background, also: Gray | None = None) -> Gray:
    """The small mask of what lay outside the layer's own picture, and of `also` within it."""
    own = np.zeros_like(layer.small) if also is None else also
    if layer.from_frame is IDENTITY:
        return above(own, 127)
    moved = warp(own, _on_small(layer.from_frame, layer.picture), own.shape, outside=255)
    return above(moved, 127)


def _on_small(mapping: Floats, picture: Pyramid) -> Floats:
    shrunken: Floats = scaling(1 / picture.shrink) @ mapping @ scaling(picture.shrink)
    return shrunken
