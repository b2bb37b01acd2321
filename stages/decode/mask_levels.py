"""Tell masks from photographs, and bring masks to 0 for background and 255 for body."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..arrays import Gray

_HIGHEST_LABEL = 8
"""Pictures no brighter than this hold labels, such as 0 and 1, rather than shades."""
_HIGHEST_BLACK = 20
"""Masks that have been through a video have its black, 16."""
_TWO_TONED_SHARE = 0.75
"""The share of the samples that must look like masks. A few may be spoilt."""
_GREYS = (0.2, 0.75)
"""Shares of white. What lies between them is neither body nor background."""
_MOST_GREY = 0.2
"""Grey away from the outline, as a share of the body. Soft masks have a little, and photographs much."""
_EDGE_REACH = np.ones((7, 7), np.uint8)
_RINGING_REACH = np.ones((17, 17), np.uint8)


def mask_table(samples: Sequence[Gray], *, lossy: bool) -> Gray | None:
    """Return the look-up table that normalises pictures like `samples`, or None if they are photographs.

    Args:
        samples: Pictures of one folder, none of them blank.
        lossy: Whether they were compressed in a way that leaves ripples around edges.
    """
    shades = np.arange(256, dtype=np.float64)
    if _is_black_on_white(samples):
        samples, shades = [255 - sample for sample in samples], 255 - shades
    black = float(np.median([sample.min() for sample in samples]))
    white = float(max(sample.max() for sample in samples))
    if white <= _HIGHEST_LABEL:
        return np.where(shades > black, 255, 0).astype(np.uint8)
    if black > _HIGHEST_BLACK or white <= black:
        return None
    if np.mean([_is_two_toned(sample, white=white) for sample in samples]) < _TWO_TONED_SHARE:
        return None

    if lossy or black:
        margin = (white - black) / 4
        black, white = black + margin, white - margin
    elif white > 200:
        white = 255  # Soft masks keep their greys, even if none of the samples reaches full white.
    return np.interp(shades, [black, white], [0, 255]).round().astype(np.uint8)


def _is_two_toned(picture: Gray, *, white: float) -> bool:
    """Whether the background is a flat black, and greys occur only along the outline."""
    body = (picture > white / 2).astype(np.uint8)
    background = picture[cv2.dilate(body, _RINGING_REACH) == 0]
    if background.size:
        darkest, brightest = np.percentile(background, [5, 90])
        if brightest > _HIGHEST_BLACK or brightest - darkest > 2:
            return False
    outline = cv2.morphologyEx(body, cv2.MORPH_GRADIENT, _EDGE_REACH)
    greys = (picture > _GREYS[0] * white) & (picture < _GREYS[1] * white) & (outline == 0)
    return bool(np.count_nonzero(greys) <= _MOST_GREY * np.count_nonzero(body))


def _is_black_on_white(samples: Sequence[Gray]) -> bool:
    # A body hardly touches the left and right edges, even when it is cropped tightly.
    sides = np.concatenate([sample[:, [0, -1]].ravel() for sample in samples])
    darkest = min(sample.min() for sample in samples)
    return bool(np.median(sides) >= 255 - _HIGHEST_BLACK and darkest <= _HIGHEST_BLACK)
