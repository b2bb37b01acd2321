"""The empty scene's chroma. It follows every choice that was made for the scene's greys."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..chroma import FAINTEST_TINT, NEUTRAL, Chroma
from ..frame import Background, Pyramid
from ..geometry import IDENTITY, above, resized, scaling, warp
from ..preprocess.exposure import sparse, tone_table
from .median import median_where_seen

GREY_SCENE = 0.7
"""If this share of a frame is grey, so is the scene, and the rest is whoever walks through it."""


def scene_chroma(
    layers: Sequence[Background],
    hidden: Sequence[Gray],
    patches: Sequence[tuple[Background, Gray]],
    guessed: Gray,
) -> Chroma | None:
    """The median of the layers where they aren't `hidden`, patched, and painted in where it is `guessed`."""
    views = [layer.chroma for layer in layers if layer.chroma]
    sources = [(layer.chroma, where) for layer, where in patches if layer.chroma]
    if len(views) < len(layers) or len(sources) < len(patches):
        return None
    shape = views[0].blue.shape

    def fitted(mask: Gray) -> Gray:
        return above(resized(mask, shape), 0)

    def plane(index: int) -> Gray:
        scene, unseen = median_where_seen([view[index] for view in views], map(fitted, hidden))
        scene[unseen > 0] = cv2.mean(scene, ~unseen)[0]
        for source, where in sources:
            cv2.copyTo(source[index], fitted(where), scene)
        return cv2.inpaint(scene, fitted(guessed), 2, cv2.INPAINT_TELEA) if guessed.any() else scene

    return Chroma(plane(0), plane(1))


def chroma_behind(picture: Pyramid, scene: Pyramid, to_scene: Floats) -> Chroma | None:
    """The `scene`'s chroma as `picture` would show it, in its view and with its white balance."""
    if picture.chroma is None:
        return None
    shape = picture.chroma.blue.shape
    if scene.chroma is None:
        return Chroma.neutral(shape) if _is_mostly_grey(picture.chroma) else None
    behind = scene.chroma
    if to_scene is not IDENTITY:
        mapping = scaling(1 / scene.chroma_shrink) @ to_scene @ scaling(scene.chroma_shrink)
        behind = behind.each(lambda plane: warp(plane, mapping, shape))
    pairs = zip(behind, picture.chroma, strict=True)
    return Chroma(*(cv2.LUT(plane, tone_table(plane, seen)) for plane, seen in pairs))


def _is_mostly_grey(chroma: Chroma) -> bool:
    tints = np.maximum(*(np.abs(sparse(plane) - NEUTRAL) for plane in chroma))
    return bool(np.mean(tints <= FAINTEST_TINT) > GREY_SCENE)
