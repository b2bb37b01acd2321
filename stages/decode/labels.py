"""Recognise masks that are painted in flat colours, such as one for each part of the body."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..arrays import Gray
from .picture import is_deep

_MOST_LABELS = 32
"""Human parsers tell up to about 25 parts apart. Photographs and soft masks have far more shades."""
_CLEAR_SIDES = 0.9
"""The share of the left and right edges that must be background. A floor or a wall would reach them."""
_HARD_OUTLINE = 0.8
"""The share of the outline whose colours must fill areas too. A soft edge has greys that fill none."""


def background_label(samples: Sequence[Image.Image]) -> float | None:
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
    return float(background) if outlines.size and np.isin(outlines, areas).mean() >= _HARD_OUTLINE else None


def label_mask(image: Image.Image, background: float) -> Gray:
    """Return 255 wherever the picture has any label but the background's, and 0 elsewhere."""
    labels = _labels(image)
    mask: Gray = (labels != labels.dtype.type(background)) * np.uint8(255)
    return mask


def _labels(image: Image.Image) -> NDArray[Any]:
    """Return one number for each pixel's colour, however the file stores it."""
    return np.asarray(image) if is_deep(image) else np.asarray(image.convert("RGBA")).view(np.uint32)[..., 0]


def _outline(picture: NDArray[Any], background: float) -> NDArray[Any]:
    body = (picture != background).astype(np.uint8)
    return np.asarray(picture[body > cv2.erode(body, np.ones((3, 3), np.uint8))])


def _area_labels(picture: NDArray[Any]) -> NDArray[Any]:
    """Return the labels that fill a square of four pixels somewhere."""
    corner = picture[1:, 1:]
    flat = (corner == picture[:-1, 1:]) & (corner == picture[1:, :-1]) & (corner == picture[:-1, :-1])
    return np.unique(corner[flat])
