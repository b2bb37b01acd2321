"""A walk's masks at the size that an export is asked for."""

import re
from collections.abc import Iterator

import numpy as np

from ..errors import GaitpipeError
from ..stages.arrays import Gray
from ..stages.decode import MAX_PIXELS
from ..stages.frame import Body, paste_bodies
from ..stages.gait.normalise import SIZE, normalise, stand_upright
from ..stages.geometry import Box
from ..stages.walk import Walk

AS_FOUND = "found"
_SIDES = range(8, 2049)

Shape = tuple[int, int] | None
"""The rows and columns of aligned silhouettes, or None for masks as they were found."""


def shape_of(size: int | str) -> Shape:
    """Read `128`, `64x44` or `found`."""
    if size == AS_FOUND:
        return None
    found = re.fullmatch(r"(\d{1,4})(?:x(\d{1,4}))?", str(size))
    rows, columns = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
    if rows not in _SIDES or columns not in _SIDES or columns > rows:
        raise GaitpipeError(
            f"{size!r} is no size. Give a height from {_SIDES[0]} to {_SIDES[-1]}, "
            f"a height and a smaller width such as 64x44, or {AS_FOUND}.",
            "bad_size",
        )
    return rows, columns


def pictures(walk: Walk, shape: Shape) -> Iterator[Gray]:
    if shape == (SIZE, SIZE):
        yield from walk.silhouettes
    elif shape is None:
        # Masks that came cropped may each have had a picture of another size.
        corners = np.vstack([walk.boxes[:, :2] + walk.boxes[:, 2:], walk.picture_size or (1, 1)])
        width, height = corners.max(axis=0).round()
        if width * height > MAX_PIXELS:
            raise GaitpipeError(f"{walk!r} claims a picture of {width:.0f}x{height:.0f}, which is too large.")
        for box, mask in zip(walk.boxes.tolist(), walk.masks, strict=True):
            yield paste_bodies([Body(Box(*box), mask)], (int(height), int(width)))
    else:
        rows, columns = shape
        masks = walk.masks if walk.to_upright is None else map(stand_upright, walk.masks, walk.to_upright)
        for mask in masks:
            square = normalise(mask[:, ::-1] if walk.mirrored else mask, size=rows)
            yield square[:, (rows - columns) // 2 :][:, :columns]
