"""The empty scene's chroma. It follows every choice that was made for the scene's greys."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..chroma import FAINTEST_TINT, NEUTRAL, Chroma
from ..frame import Background, Pyramid
from ..geometry import IDENTITY, above, resized, scaling, warp
from ..preprocess.exposure import sparse, tone_table
from .median import median_where_seen, painted_in

GREY_SCENE = 0.7
"""If this share of a frame is grey, so is the scene, and the rest is whoever walks through it."""


class Patch(NamedTuple):
    """A part of the scene that was taken from one view, and not from the median."""

    source: Background
    where: Gray
    """Its small mask."""


def scene_chroma(
    layers: Sequence[Background], hidden: Sequence[Gray], patches: Sequence[Patch], unseen: Gray
) -> Chroma | None:
    """Build the scene's chroma as its greys were built. Return None if any view lacks chroma.

    Args:
        layers: The aligned views, of which the median is taken.
        hidden: For each layer, the small mask of where it doesn't count.
        patches: What is copied over that median.
        unseen: The small mask of what is then painted in from around it.
    """
    views = [layer.chroma for layer in layers if layer.chroma]
    sources = [(source.chroma, where) for source, where in patches if source.chroma]
    if len(views) < len(layers) or len(sources) < len(patches):
        return None
    shape = views[0].blue.shape

    def fitted(mask: Gray) -> Gray:
        return above(resized(mask, shape), 0)

    def plane(index: int) -> Gray:
        planes = [view[index] for view in views]
        scene, always_hidden = median_where_seen(planes, map(fitted, hidden))
        scene[always_hidden > 0] = cv2.mean(scene, ~always_hidden)[0]
        for source, where in sources:
            cv2.copyTo(source[index], fitted(where), scene)
        return painted_in(scene, fitted(unseen))

    return Chroma(blue=plane(0), red=plane(1))


def chroma_behind(picture: Pyramid, scene: Pyramid, to_scene: Floats) -> Chroma | None:
    """Return the `scene`'s chroma as `picture` would show it, in its view and white balance."""
    seen = picture.chroma
    if seen is None:
        return None
    shape = seen.blue.shape
    if scene.chroma is None:
        return Chroma.neutral(shape) if _is_mostly_grey(seen) else None
    behind = scene.chroma
    if to_scene is not IDENTITY:
        mapping = scaling(1 / scene.chroma_shrink) @ to_scene @ scaling(scene.chroma_shrink)
        behind = behind.each(lambda plane: warp(plane, mapping, shape))
    return Chroma(
        blue=cv2.LUT(behind.blue, tone_table(behind.blue, seen.blue)),
        red=cv2.LUT(behind.red, tone_table(behind.red, seen.red)),
    )


def _is_mostly_grey(chroma: Chroma) -> bool:
    blue_tints = np.abs(sparse(chroma.blue) - NEUTRAL)
    red_tints = np.abs(sparse(chroma.red) - NEUTRAL)
    is_grey = np.maximum(blue_tints, red_tints) <= FAINTEST_TINT
    return bool(np.mean(is_grey) > GREY_SCENE)
