"""Scale a body to a fixed height and centre it in a square."""

from collections.abc import Sequence

import cv2
import numpy as np

from .arrays import Floats, Gray, as_mask
from .geometry import above, warp

SIZE = 64
COLUMNS = (np.arange(SIZE) + 1 / 2) / SIZE - 1 / 2
"""Where each column of a silhouette lies, in body heights from its middle."""
# The rows of a silhouette that show each part of a body.
UPPER_BODY = slice(0, SIZE * 7 // 16)
HIPS = slice(SIZE * 3 // 8, SIZE * 5 // 8)
LEGS = slice(SIZE * 5 // 8, SIZE)
SHINS = slice(SIZE * 6 // 8, SIZE * 7 // 8)
FEET = slice(SIZE * 7 // 8, SIZE)
SOLES = slice(SIZE - 4, SIZE)
_TRACE = 1e-6
"""Added to every column, so that rows with nothing in them have their mass in the middle."""


def stand_upright(mask: Gray, to_upright: Floats) -> Gray:
    """Return `mask` under a (2, 2) linear map of (x, y), on a canvas that is just large enough."""
    height, width = mask.shape
    corners = to_upright @ [[0, width, 0, width], [0, 0, height, height]]
    to_canvas = np.eye(3)
    to_canvas[:2] = np.column_stack([to_upright, -corners.min(axis=1)])
    columns, rows = np.ceil(np.ptp(corners, axis=1)).astype(int).tolist()
    return warp(mask, np.linalg.inv(to_canvas), (rows, columns), outside=0)


def normalise(mask: Gray, *, size: int = SIZE) -> Gray:
    """Return the body in a soft `mask` as a (size, size) silhouette that spans the full height.

    It is centred on the median column of its mass, which a bag or a swinging arm hardly moves.
    """
    mask = as_mask(mask)
    _, top, _, height = cv2.boundingRect(above(mask, 127))
    if not height:
        return np.zeros((size, size), np.uint8)
    body = mask[top : top + height]
    width = body.shape[1]
    # Bilinear sampling is exact to a fraction of a pixel, but aliases if it shrinks by over half.
    if height > 2 * size:
        width = max(1, round(width * 2 * size / height))
        height = 2 * size
        body = cv2.resize(body, (width, height), interpolation=cv2.INTER_AREA)

    mass = body.sum(axis=0, dtype=np.float64).cumsum()
    middle = np.interp(mass[-1] / 2, np.concatenate([[0], mass]), np.arange(width + 1))
    scale = size / height
    # OpenCV counts from pixel centres, half a pixel inside the edges that are to be matched.
    inset = (scale - 1) / 2
    to_square = np.array([[scale, 0, size / 2 - middle * scale + inset], [0, scale, inset]])
    return cv2.warpAffine(body, to_square, (size, size), flags=cv2.INTER_LINEAR)


def centred_silhouettes(masks: Sequence[Gray] | Gray) -> Gray:
    """Return one walk's masks as (n, 64, 64) silhouettes that face right, each as from `normalise`.

    They are mirrored if the body travels to the left, so that both ways can be compared.
    """
    if not len(masks) or not all(mask.any() for mask in masks):
        raise ValueError("it needs masks that each hold a body. Choose them with is_whole")
    _, first_columns = np.nonzero(masks[0])
    _, last_columns = np.nonzero(masks[-1])
    goes_left = last_columns.mean() < first_columns.mean()
    return np.stack([normalise(mask[:, ::-1] if goes_left else mask) for mask in masks])


def column_shares(rows: Gray) -> Floats:
    """Return (n, 64): each column's share of the mass in some `rows` of each of n silhouettes."""
    mass = rows.sum(axis=1, dtype=np.float64) + _TRACE
    shares: Floats = mass / mass.sum(axis=1, keepdims=True)
    return shares
