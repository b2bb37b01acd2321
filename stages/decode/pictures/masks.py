"""Tell masks from photographs, and bring masks to 0 for background and 255 for body.

There are two kinds of mask. A *two-toned* one is black and white, perhaps with soft edges. A
*labelled* one is painted in flat colours, such as one for each part of the body.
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

# Two-toned masks.
_HIGHEST_LABEL = 8
"""Pictures no brighter than this hold labels, such as 0 and 1, rather than shades."""
_HIGHEST_BLACK = 20
"""Masks that have been through a video have its black, 16."""
_NEARLY_WHITE = 200
"""Masks that are brighter than this are soft ones, whose true white is 255."""
_BACKGROUND_SPREAD = 2
"""Grey levels by which a flat background may vary."""
_TWO_TONED_SHARE = 0.75
"""The share of the examples that must look like masks. A few may be spoilt."""
_DARKEST_GREY, _LIGHTEST_GREY = 0.2, 0.75
"""Shares of white. What lies between them is neither body nor background."""
_MOST_GREY = 0.2
"""Grey away from the outline, as a share of the body. Soft masks have a little, photos much."""
_EDGE_REACH = np.ones((7, 7), np.uint8)
"""How far from the outline a soft edge may be grey."""
_RINGING_REACH = np.ones((17, 17), np.uint8)
"""How far from the body compression may leave ripples."""

# Labelled masks.
_MOST_LABELS = 32
"""Human parsers tell up to about 25 parts apart. Photos and soft masks have far more shades."""
_CLEAR_SIDES = 0.9
"""The share of the left and right edges that must be background. A floor or wall reaches them."""
_HARD_OUTLINE = 0.8
"""The share of the outline whose colours must fill areas too. A soft edge's greys fill none."""


def mask_reader(
    examples: Sequence[Image.Image], levels: Levels
) -> Callable[[Image.Image], Gray] | None:
    """Return a function that turns pictures like these into masks, or None for photographs."""
    lossy = any(image.format in ("JPEG", "WEBP") for image in examples)
    background = None if lossy else _background_label(examples)
    if background is not None:
        return lambda image: (_labels(image) != background) * np.uint8(255)

    table = _two_toned_table([to_strength(image, levels) for image in examples], lossy=lossy)
    if table is not None:
        return lambda image: cv2.LUT(to_strength(image, levels), table)
    return None


def _two_toned_table(examples: Sequence[Gray], *, lossy: bool) -> Gray | None:
    """Return the look-up table that brings pictures like these to 0 and 255, if they are masks.

    Args:
        examples: Pictures of one clip, none of them blank.
        lossy: Whether they were compressed in a way that leaves ripples around edges.
    """
    shades = np.arange(256, dtype=np.float64)
    if _is_black_on_white(examples):
        examples = [255 - picture for picture in examples]
        shades = 255 - shades
    black = float(np.median([picture.min() for picture in examples]))
    white = float(max(picture.max() for picture in examples))
    if white <= _HIGHEST_LABEL:
        return np.where(shades > black, 255, 0).astype(np.uint8)
    if black > _HIGHEST_BLACK or white <= black:
        return None
    if np.mean([_is_two_toned(picture, white=white) for picture in examples]) < _TWO_TONED_SHARE:
        return None

    if lossy or black > 0:
        # The margins swallow the ripples of compression.
        margin = (white - black) / 4
        black += margin
        white -= margin
    elif white > _NEARLY_WHITE:
        white = 255  # Soft masks keep their greys, even if none of the examples reaches full white.
    return np.interp(shades, [black, white], [0, 255]).round().astype(np.uint8)


def _is_two_toned(picture: Gray, *, white: float) -> bool:
    """Whether the background is a flat black, and greys occur only along the outline."""
    body = (picture > white / 2).astype(np.uint8)
    background = picture[cv2.dilate(body, _RINGING_REACH) == 0]
    if background.size:
        darkest, brightest = np.percentile(background, [5, 90])
        if brightest > _HIGHEST_BLACK or brightest - darkest > _BACKGROUND_SPREAD:
            return False
    outline = cv2.morphologyEx(body, cv2.MORPH_GRADIENT, _EDGE_REACH)
    is_grey = (picture > _DARKEST_GREY * white) & (picture < _LIGHTEST_GREY * white)
    stray_greys = np.count_nonzero(is_grey & (outline == 0))
    return bool(stray_greys <= _MOST_GREY * np.count_nonzero(body))


def _is_black_on_white(examples: Sequence[Gray]) -> bool:
    darkest = min(picture.min() for picture in examples)
    sides_are_white = np.median(_sides(examples)) >= 255 - _HIGHEST_BLACK
    return bool(sides_are_white and darkest <= _HIGHEST_BLACK)


def _sides(pictures: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Return the pixels of the left and right edges, which even a cropped body hardly touches."""
    return np.concatenate([picture[:, [0, -1]].ravel() for picture in pictures])


def _background_label(examples: Sequence[Image.Image]) -> np.generic | None:
    """Return the label of the background, or None if the pictures are not labelled masks."""
    if any(not is_deep(image) and image.getcolors(_MOST_LABELS) is None for image in examples):
        return None
    pictures = [_labels(image) for image in examples]
    if all(np.array_equal(picture, pictures[0]) for picture in pictures):
        return None  # Flat shapes that never move are a drawing or a test card.

    sides = _sides(pictures)
    labels, counts = np.unique(sides, return_counts=True)
    if counts.max() < _CLEAR_SIDES * sides.size:
        return None
    background: np.generic = labels[counts.argmax()]

    bodies = np.concatenate([picture[picture != background] for picture in pictures])
    if len(np.unique(bodies)) > _MOST_LABELS:
        return None

    outlines = np.concatenate([_outline_labels(picture, background) for picture in pictures])
    areas = np.concatenate([_area_labels(picture) for picture in pictures])
    if outlines.size == 0 or np.isin(outlines, areas).mean() < _HARD_OUTLINE:
        return None
    return background


def _labels(image: Image.Image) -> NDArray[Any]:
    """Return one number for each pixel's colour, however the file stores it."""
    if is_deep(image):
        return np.asarray(image)
    rgba = np.asarray(image.convert("RGBA"))
    return rgba.view(np.uint32)[..., 0]


def _outline_labels(picture: NDArray[Any], background: np.generic) -> NDArray[Any]:
    """Return the label of each pixel of the body that touches the background."""
    body = (picture != background).astype(np.uint8)
    inside = cv2.erode(body, np.ones((3, 3), np.uint8))
    return np.asarray(picture[body > inside])


def _area_labels(picture: NDArray[Any]) -> NDArray[Any]:
    """Return the labels that fill a square of four pixels somewhere."""
    corner = picture[1:, 1:]
    above = picture[:-1, 1:]
    left = picture[1:, :-1]
    diagonal = picture[:-1, :-1]
    return np.unique(corner[(corner == above) & (corner == left) & (corner == diagonal)])
