"""Tell masks from photographs, and bring masks to 0 for background and 255 for body.

A mask is either two-toned, or painted in flat colours that are labels, such as one for each part of the body.
"""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...arrays import Gray
from ..bit_depth import Levels
from .image import is_deep, to_strength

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

_MOST_LABELS = 32
"""Human parsers tell up to about 25 parts apart. Photographs and soft masks have far more shades."""
_CLEAR_SIDES = 0.9
"""The share of the left and right edges that must be background. A floor or a wall would reach them."""
_HARD_OUTLINE = 0.8
"""The share of the outline whose colours must fill areas too. A soft edge has greys that fill none."""


def mask_reader(
    samples: Sequence[Image.Image], levels: Levels
) -> Callable[[Image.Image], Gray] | None:
    """Return what turns pictures like `samples` into masks, or None if they are photographs."""
    lossy = any(image.format in ("JPEG", "WEBP") for image in samples)
    if not lossy and (background := _background_label(samples)) is not None:
        return lambda image: (_labels(image) != background) * np.uint8(255)
    table = _mask_table([to_strength(image, levels) for image in samples], lossy=lossy)
    return None if table is None else lambda image: cv2.LUT(to_strength(image, levels), table)


def _mask_table(samples: Sequence[Gray], *, lossy: bool) -> Gray | None:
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


def _background_label(samples: Sequence[Image.Image]) -> np.generic | None:
    """Return the label of the background, or None if the samples are not flat colours on a plain one."""
    if any(not is_deep(image) and image.getcolors(_MOST_LABELS) is None for image in samples):
        return None
    pictures = list(map(_labels, samples))
    if all(np.array_equal(picture, pictures[0]) for picture in pictures):
        return None  # Flat shapes that never move are a drawing or a test card.
    sides = np.concatenate([picture[:, [0, -1]].ravel() for picture in pictures])
    labels, counts = np.unique(sides, return_counts=True)
    if counts.max() < _CLEAR_SIDES * sides.size:
        return None
    background = labels[counts.argmax()]
    bodies = [picture[picture != background] for picture in pictures]
    if len(np.unique(np.concatenate(bodies))) > _MOST_LABELS:
        return None
    outlines = np.concatenate([_outline(picture, background) for picture in pictures])
    areas = np.concatenate(list(map(_area_labels, pictures)))
    return (
        background if outlines.size and np.isin(outlines, areas).mean() >= _HARD_OUTLINE else None
    )


def _labels(image: Image.Image) -> NDArray[Any]:
    """Return one number for each pixel's colour, however the file stores it."""
    return (
        np.asarray(image)
        if is_deep(image)
        else np.asarray(image.convert("RGBA")).view(np.uint32)[..., 0]
    )


def _outline(picture: NDArray[Any], background: np.generic) -> NDArray[Any]:
    body = (picture != background).astype(np.uint8)
    return np.asarray(picture[body > cv2.erode(body, np.ones((3, 3), np.uint8))])


def _area_labels(picture: NDArray[Any]) -> NDArray[Any]:
    """Return the labels that fill a square of four pixels somewhere."""
    corner = picture[1:, 1:]
    flat = (
        (corner == picture[:-1, 1:]) & (corner == picture[1:, :-1]) & (corner == picture[:-1, :-1])
    )
    return np.unique(corner[flat])
