"""The colours of a walker's clothes, as a few numbers from which no picture can be made."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..chroma import NEUTRAL
from ..frame import Body, Frame

BANDS = 8
"""From head to foot. Level bands look much the same whichever way somebody walks."""
QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
OUTFIT_SHAPE = (BANDS, len(QUANTILES) + 2)
"""Each band has the quantiles of its brightness, and then its median blueness and redness."""

_SWATCH_WIDTH = 24
_SWATCH_HEIGHT = 6 * BANDS
_SWATCH_SIZE = (_SWATCH_WIDTH, _SWATCH_HEIGHT)
_BLACK = 12
"""Greys that are added before dividing, since the darkest clothes show little but noise."""
_INSIDE = 240
"""A mask is this solid only away from its edge, where the scene mixes with the clothes."""
_MOST_FRAMES = 16


class Swatch(NamedTuple):
    """A few pixels from a body's box in one frame. They are dropped when its track ends."""

    planes: Gray
    """(3, rows, columns): grey, Cb and Cr."""
    scene: float
    """The mean grey of the empty scene, which follows the light and the camera's exposure."""


def swatch_of(body: Body, frame: Frame) -> Swatch | None:
    """Take a swatch of a body. Return None if the frame is only a mask."""
    if frame.background is None:
        return None
    picture = frame.picture
    patches = [picture.full[body.box.window()]]
    if picture.chroma is not None:
        window = body.box.mapped(1 / picture.chroma_shrink).window()
        patches += [plane[window] for plane in picture.chroma]
    if not all(patch.size for patch in patches):
        return None
    # A grey picture has one patch, and so leaves both planes of chroma neutral.
    planes = np.full((3, _SWATCH_HEIGHT, _SWATCH_WIDTH), NEUTRAL, np.uint8)
    for plane, patch in zip(planes, patches, strict=False):
        cv2.resize(patch, _SWATCH_SIZE, dst=plane)
    return Swatch(planes, cv2.mean(frame.background.small[::16])[0])


def outfit_of(swatches: Sequence[Swatch | None], masks: Sequence[Gray]) -> Floats | None:
    """Sum up a walk's clothes in the `OUTFIT_SHAPE`. Return None if a band was never seen.

    Brightness is the logarithm of a ratio to the scene's, and colour a share of the brightness, so
    neither changes much with the light.
    """
    seen = [(swatch, mask) for swatch, mask in zip(swatches, masks, strict=True) if swatch]
    if not seen:
        return None
    chosen = seen[:: 1 + len(seen) // _MOST_FRAMES]
    # The frames lie side by side, so that each band runs through all of them.
    pixels = np.hstack([_relative(swatch) for swatch, _ in chosen])
    solidity = np.hstack([_at_swatch_size(mask) for _, mask in chosen])
    outfit = []
    for band, solid in zip(np.split(pixels, BANDS), np.split(solidity, BANDS), strict=True):
        inside = band[solid >= _INSIDE]
        if not len(inside):
            return None
        brightness = np.quantile(inside[:, 0], QUANTILES)
        colour = np.median(inside[:, 1:], axis=0)
        outfit.append([*brightness, *colour])
    return np.array(outfit, np.float32)


def _at_swatch_size(mask: Gray) -> Gray:
    return cv2.resize(mask, _SWATCH_SIZE, interpolation=cv2.INTER_AREA)


def _relative(swatch: Swatch) -> Floats:
    """Return (rows, columns, 3): each pixel's brightness, blueness and redness."""
    grey, blue, red = swatch.planes.astype(np.float32)
    lit = grey + _BLACK
    brightness = np.log(lit / (swatch.scene + _BLACK))
    return np.dstack([brightness, (blue - NEUTRAL) / lit, (red - NEUTRAL) / lit])
