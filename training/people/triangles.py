"""Rasterise a mesh. Its triangles are a pixel or two across, too small for a call to OpenCV each."""

import math

import numba

from gaitpipe.stages.arrays import Floats, Gray

from .wardrobe import Indices


@numba.njit(fastmath=True)  # type: ignore[untyped-decorator]
def fill_triangles(masks: Gray, points: Floats, faces: Indices) -> None:
    """In each of (n, height, width) masks, set the pixels whose centres the (n, vertices, 2) mesh covers."""
    _, height, width = masks.shape
    for frame in range(len(masks)):
        xs, ys = points[frame, :, 0] - 0.5, points[frame, :, 1] - 0.5
        for face in range(len(faces)):
            a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
            ax, ay, bx, by, cx, cy = xs[a], ys[a], xs[b], ys[b], xs[c], ys[c]
            left, right = (
                max(math.ceil(min(ax, bx, cx)), 0),
                min(math.floor(max(ax, bx, cx)) + 1, width),
            )
            top, bottom = (
                max(math.ceil(min(ay, by, cy)), 0),
                min(math.floor(max(ay, by, cy)) + 1, height),
            )
            for y in range(top, bottom):
                for x in range(left, right):
                    first = (bx - ax) * (y - ay) > (by - ay) * (x - ax)
                    second = (cx - bx) * (y - by) > (cy - by) * (x - bx)
                    third = (ax - cx) * (y - cy) > (ay - cy) * (x - cx)
                    masks[frame, y, x] |= 255 * ((first == second) & (second == third))
