"""Build a picture of the empty scene from frames with people in them, and lay it over a frame.

The frames are aligned as *layers*, and their median is taken without what moves in each. Whoever
stood still is then patched out from a view that doesn't show them. All of that is decided on the
small pictures. The full picture and the chroma only follow those decisions.
"""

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
from .colour import Patch, chroma_behind, scene_chroma
from .foliage import find_foliage
from .ghosts import differing, ghosts, moving_things
from .median import median_where_seen, painted_in

ABSORB_AFTER = 60.0
"""Seconds for which something that has stopped is kept out of the scene. Then it is furniture."""
OUTDATED = 6
"""Greys. The full picture is costly, so it is rebuilt only where the small one changed by more."""
SAME_VIEW = 0.01
"""The share of the picture by which the camera may move before the full picture is rebuilt."""


@dataclass(frozen=True)
class BackgroundModel:
    """The empty scene, from the point of view of one frame."""

    picture: Pyramid
    to_scene: Floats
    """That frame's map, which undoes the camera's movement."""
    last_vacant: float
    """The time at which the scene last looked like this with nobody standing in it."""
    guessed: Gray | None = None
    """The small mask of what was never in sight, and has been painted in from around it."""
    foliage: Gray | None = None
    """The small mask of what never keeps still, if there is any."""

    def behind(self, frame: Frame) -> Background:
        """Return the scene as `frame` would show it, in its view and with its exposure."""
        return laid_over(frame, self.picture, self.to_scene, self.foliage)

    def offset(self, frame: Frame) -> float:
        """Return how far the camera has moved from this view, as a share of the picture."""
        shape = frame.picture.full.shape
        return displacement(_between(frame.to_scene, self.to_scene), shape) / int(max(shape))


def laid_over(
    frame: Frame, picture: Pyramid, to_scene: Floats, foliage: Gray | None = None
) -> Background:
    """Fit a `picture`, whose own view is `to_scene`, to the view and the exposure of `frame`."""
    from_frame = _between(frame.to_scene, to_scene)
    small = picture.small
    if from_frame is not IDENTITY:
        small = warp(small, _on_small(from_frame, picture), small.shape)
    tones = tone_table(small, frame.picture.small)
    chroma = chroma_behind(frame.picture, picture, from_frame)
    return Background(picture, from_frame, tones, cv2.LUT(small, tones), foliage, chroma)


def build_model(
    frame: Frame, nearby: Sequence[Frame], previous: BackgroundModel | None
) -> BackgroundModel:
    """Model the empty scene from `frame`'s point of view.

    It is the median of the `nearby` frames, cleared of the people who linger in them.
    """
    lay_over_frame = once_for_repeats(partial(laid_over, frame))
    draft = _Draft.median_of([lay_over_frame(other.picture, other.to_scene) for other in nearby])

    last_vacant = frame.time
    if previous is None:
        draft.paint_in_unseen()
        draft.clear_ghosts_by_end_layers()
    else:
        remembered = previous.behind(frame)
        not_remembered = _outside(remembered, also=previous.guessed)
        draft.fill_unseen(remembered, unsure=not_remembered)
        draft.paint_in_unseen()
        # What has stood for longer than this is left in the scene.
        if frame.time - previous.last_vacant <= ABSORB_AFTER:
            somebody_stands = draft.clear_ghosts(remembered, unsure=not_remembered)
            if somebody_stands:
                last_vacant = previous.last_vacant
            draft.clear_ghosts_by_end_layers()

    model = BackgroundModel(
        Pyramid(draft.small, draft.small, 1),
        frame.to_scene,
        last_vacant,
        guessed=draft.unseen,
        foliage=draft.foliage if draft.foliage.any() else None,
    )
    if frame.picture.shrink > 1:
        model = _with_full_picture(model, draft, frame, previous)
    if model.to_scene is not frame.to_scene:
        return model  # The previous picture still holds, and is from a view of its own.
    chroma = scene_chroma(draft.layers, draft.hidden, draft.patches, draft.unseen)
    return replace(model, picture=replace(model.picture, chroma=chroma))


@dataclass
class _Draft:
    """The small picture of the scene, with a record of where each part came from."""

    small: Gray
    layers: list[Background]
    hidden: list[Gray]
    """For each layer, the mask of where it doesn't show the scene."""
    unseen: Gray
    """The mask of what no view has shown."""
    foliage: Gray
    patches: list[Patch] = field(default_factory=list)

    @classmethod
    def median_of(cls, layers: list[Background]) -> "_Draft":
        hidden, foliage = _hidden_and_foliage(layers)
        small, unseen = median_where_seen([layer.small for layer in layers], hidden)
        return cls(small, layers, hidden, unseen, foliage)

    def fill_unseen(self, view: Background, *, unsure: Gray) -> None:
        """Take what no layer shows from another view, except where that is `unsure`."""
        self._patch(view, self.unseen & ~unsure)
        self.unseen &= unsure

    def paint_in_unseen(self) -> None:
        """Guess the rest. Someone who walks toward the camera never uncovers their whole path."""
        self.small = painted_in(self.small, self.unseen)

    def clear_ghosts(self, view: Background, *, unsure: Gray) -> bool:
        """Patch out the people whom another view doesn't show. Return whether there were any."""
        return self._patch(view, ghosts(self.small, view.small, unsure=unsure))

    def clear_ghosts_by_end_layers(self) -> None:
        """Patch out whoever stood through most of the layers, but not the first or the last."""
        for layer in (self.layers[0], self.layers[-1]):
            self.clear_ghosts(layer, unsure=_outside(layer) | self.foliage)

    def _patch(self, view: Background, where: Gray) -> bool:
        if not cv2.countNonZero(where):
            return False
        cv2.copyTo(view.small, where, self.small)
        self.patches.append(Patch(view, where))
        return True

    def in_full(self, box: Box, frame: Frame) -> Gray:
        """Return a part of the scene at full resolution. `box` is in whole small pixels."""
        shrink = frame.picture.shrink
        shape = frame.picture.full[box.mapped(shrink).window()].shape

        def enlarged(picture: Gray) -> Gray:
            larger = cv2.resize(picture[box.window()], None, fx=shrink, fy=shrink)
            missing_rows = shape[0] - larger.shape[0]
            missing_columns = shape[1] - larger.shape[1]
            return cv2.copyMakeBorder(
                larger, 0, missing_rows, 0, missing_columns, cv2.BORDER_REPLICATE
            )

        def sharp(layer: Background) -> Gray:
            to_layer = layer.from_frame @ scaling(1, shrink * box.left, shrink * box.top)
            return cv2.LUT(warp(layer.picture.full, to_layer, shape), layer.tones)

        # Full pictures are costly, so only every other layer is used.
        pictures = map(sharp, self.layers[::2])
        hidden = map(enlarged, self.hidden[::2])
        full, unseen = median_where_seen(pictures, hidden)
        cv2.copyTo(enlarged(self.small), unseen, full)
        for patch in self.patches:
            cv2.copyTo(sharp(patch.source), enlarged(patch.where), full)
        return full


def _with_full_picture(
    model: BackgroundModel, draft: _Draft, frame: Frame, previous: BackgroundModel | None
) -> BackgroundModel:
    """Give a model its full picture, keeping as much of the previous one as still holds."""
    shrink = frame.picture.shrink
    if previous is not None and previous.offset(frame) < SAME_VIEW:
        remembered = previous.behind(frame)
        outdated = _outdated_boxes(remembered.small, draft.small)
        if not outdated:
            return replace(previous, last_vacant=model.last_vacant, foliage=model.foliage)
        # Each warp blurs a little, so only a fixed camera's picture can be kept in part.
        if previous.to_scene is frame.to_scene:
            full = cv2.LUT(previous.picture.full, remembered.tones)
            small = remembered.small.copy()
            for box in outdated:
                full[box.mapped(shrink).window()] = draft.in_full(box, frame)
                small[box.window()] = draft.small[box.window()]
            return replace(model, picture=Pyramid(full, small, shrink))
    height, width = frame.picture.full.shape
    full = draft.in_full(Box(0, 0, width / shrink, height / shrink), frame)
    return replace(model, picture=Pyramid(full, draft.small, shrink))


def _outdated_boxes(old: Gray, new: Gray) -> list[Box]:
    changed = above(cv2.blur(cv2.absdiff(old, new), (5, 5)), OUTDATED)
    with_margin = cv2.dilate(changed, np.ones((15, 15), np.uint8))
    return [Box.around(outline) for outline in outlines(with_margin)]


def _hidden_and_foliage(layers: list[Background]) -> tuple[list[Gray], Gray]:
    """Return the masks of where each layer doesn't show the scene, and the mask of the foliage."""
    pictures = [layer.small for layer in layers]
    outside = [_outside(layer) for layer in layers]
    changes = []
    for index in range(len(layers) - 1):
        change = differing(pictures[index], pictures[index + 1])
        outside_either = cv2.max(outside[index], outside[index + 1])
        changes.append(cv2.subtract(change, outside_either))
    foliage = find_foliage(pictures, changes)
    if not changes:
        return outside, foliage

    moved = [moving_things(cv2.subtract(change, foliage)) for change in changes]
    # What moves in a layer differs from both of its neighbours. The end layers have only one.
    moving = [before & after for before, after in pairwise([moved[0], *moved, moved[-1]])]
    hidden = [beyond | things for beyond, things in zip(outside, moving, strict=True)]
    return hidden, foliage


def _outside(layer: Background, also: Gray | None = None) -> Gray:
    """Return the small mask of what lies outside a layer's own picture, in the frame's view.

    Args:
        also: A small mask within the layer's own picture, to be counted as outside too.
    """
    mask = np.zeros_like(layer.small) if also is None else also
    if layer.from_frame is not IDENTITY:
        mask = warp(mask, _on_small(layer.from_frame, layer.picture), mask.shape, outside=255)
    return above(mask, 127)


def _between(first_to_scene: Floats, second_to_scene: Floats) -> Floats:
    """Return the map from one view's full picture onto another's."""
    if first_to_scene is second_to_scene:
        return IDENTITY
    mapping: Floats = np.linalg.solve(second_to_scene, first_to_scene)
    return mapping


def _on_small(mapping: Floats, picture: Pyramid) -> Floats:
    """Turn a map between full pictures into one between their small copies."""
    shrunken: Floats = scaling(1 / picture.shrink) @ mapping @ scaling(picture.shrink)
    return shrunken
