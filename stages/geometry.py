"""Boxes and affine maps.

Coordinates run along pixel edges: a picture's first pixel covers 0 to 1. So a point is scaled by
plain multiplication. A *map* is a 3x3 matrix that acts on the column (x, y, 1).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from .arrays import Floats, Gray

IDENTITY = np.eye(3)
MOTION_PIXELS = 480 * 300
"""Motion is found on a picture halved until it has at most this many pixels."""
_SHORTEST_HALVED = 32
"""Pixels. A picture with a shorter side is not halved for finding motion."""
NEGLIGIBLE_SHIFT = 0.05
"""Pixels. A warp that moves nothing farther would only cost time."""

_TO_CENTRES = np.array([[1, 0, -1 / 2], [0, 1, -1 / 2], [0, 0, 1]])
_FROM_CENTRES = np.linalg.inv(_TO_CENTRES)


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def around(cls, outline: Gray) -> "Box":
        return cls(*cv2.boundingRect(outline))

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def middle(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    def mapped(self, scale: float, x: float = 0, y: float = 0) -> "Box":
        """Return the box scaled, and then shifted by `x` and `y`."""
        return Box(
            self.left * scale + x, self.top * scale + y, self.width * scale, self.height * scale
        )

    def grown(self, x: float, y: float) -> "Box":
        """Return the box with `x` added on the left and right, and `y` above and below."""
        return Box(self.left - x, self.top - y, self.width + 2 * x, self.height + 2 * y)

    def union(self, other: "Box") -> "Box":
        """Return the smallest box that holds both."""
        left = min(self.left, other.left)
        top = min(self.top, other.top)
        right = max(self.right, other.right)
        bottom = max(self.bottom, other.bottom)
        return Box(left, top, right - left, bottom - top)

    def overlap(self, other: "Box") -> tuple[float, float]:
        """The shared width and height. A negative one is the gap between the boxes."""
        left, top, width, height = self
        other_left, other_top, other_width, other_height = other
        return (
            min(left + width, other_left + other_width) - max(left, other_left),
            min(top + height, other_top + other_height) - max(top, other_top),
        )

    def share_within(self, other: "Box") -> float:
        """Return the share of this box's area that lies within the other."""
        # Most pairs of boxes are far apart, and a frame of a crowd asks about hundreds.
        if self.left > other.left + other.width or other.left > self.left + self.width:
            return 0
        width, height = self.overlap(other)
        return width * height / self.area if width > 0 and height > 0 else 0

    def iou(self, other: "Box") -> float:
        """The intersection over the union."""
        shared = self.share_within(other) * self.area
        if shared == 0:
            return 0.0
        return shared / (self.area + other.area - shared)

    def contains(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def window(self) -> tuple[slice, slice]:
        """The rows and columns that the box reaches into."""
        left, top, width, height = self
        rows = slice(max(math.floor(top), 0), max(math.ceil(top + height), 0))
        columns = slice(max(math.floor(left), 0), max(math.ceil(left + width), 0))
        return rows, columns


def scaling(scale: float, x: float = 0, y: float = 0) -> Floats:
    """The 3x3 map that scales, then shifts."""
    return np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]])


def corners_of(shape: tuple[int, ...]) -> Floats:
    """The four corners of a picture, as columns that a map can act on."""
    height, width = shape[:2]
    return np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])


def displacement(mapping: Floats, shape: tuple[int, ...]) -> float:
    """The farthest that `mapping` moves a corner of a picture."""
    if mapping is IDENTITY:
        return 0
    corners = corners_of(shape)
    return float(np.abs(mapping @ corners - corners).max())


def above(picture: Gray, level: float) -> Gray:
    """The mask of what is brighter than `level`."""
    _, mask = cv2.threshold(picture, level, 255, cv2.THRESH_BINARY)
    return mask


def outlines(mask: Gray) -> Sequence[Gray]:
    """The corners of each patch's outer edge."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return contours


def halve(picture: Gray) -> Gray:
    """The picture at half its size, without any odd last row or column."""
    height = picture.shape[0] // 2
    width = picture.shape[1] // 2
    even_part = picture[: 2 * height, : 2 * width]
    return cv2.resize(even_part, (width, height), interpolation=cv2.INTER_AREA)


def resized(picture: Gray, shape: tuple[int, ...]) -> Gray:
    """The picture stretched to `shape`. It is first halved, which averages and is quick."""
    while picture.shape[0] >= 2 * shape[0] and picture.shape[1] >= 2 * shape[1]:
        picture = halve(picture)
    return picture if picture.shape == shape else cv2.resize(picture, (shape[1], shape[0]))


def shrunken(picture: Gray) -> tuple[Gray, int]:
    """The picture at the size for finding motion, and how many times smaller that is."""
    shrink = 1
    while picture.size > MOTION_PIXELS and min(picture.shape) >= _SHORTEST_HALVED:
        picture = halve(picture)
        shrink *= 2
    return picture, shrink


def warp(
    picture: Gray, to_picture: Floats, shape: tuple[int, ...], *, outside: int | None = None
) -> Gray:
    """A picture of `shape` whose every point shows `picture` where `to_picture` sends it.

    Beyond the picture's edge lies the grey `outside`, or else more of the edge.
    """
    if shape == picture.shape and displacement(to_picture, shape) < NEGLIGIBLE_SHIFT:
        return picture
    # OpenCV counts from the centres of pixels.
    return cv2.warpAffine(
        picture,
        (_TO_CENTRES @ to_picture @ _FROM_CENTRES)[:2],
        (shape[1], shape[0]),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT,
        borderValue=outside or 0,
    )
