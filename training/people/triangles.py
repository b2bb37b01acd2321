"""Rasterise a mesh. Its triangles are a pixel or two across, too small to give OpenCV each."""

import math

import numba

from gaitpipe.stages.arrays import Floats, Gray

from .wardrobe import Indices


@numba.njit(fastmath=True)  # type: ignore[untyped-decorator]
def fill_triangles(masks: Gray, points: Floats, faces: Indices) -> None:
    """In (n, height, width) masks, set the pixels whose centres a (n, vertices, 2) mesh covers."""
    _, height, width = masks.shape
    for frame in range(len(masks)):
        xs = points[frame, :, 0] - 0.5
        ys = points[frame, :, 1] - 0.5
        for face in range(len(faces)):
            a = faces[face, 0]
            b = faces[face, 1]
            c = faces[face, 2]
            ax = xs[a]
            ay = ys[a]
            bx = xs[b]
            by = ys[b]
            cx = xs[c]
            cy = ys[c]
            left = max(math.ceil(min(ax, bx, cx)), 0)
            right = min(math.floor(max(ax, bx, cx)) + 1, width)
            top = max(math.ceil(min(ay, by, cy)), 0)
            bottom = min(math.floor(max(ay, by, cy)) + 1, height)
            for y in range(top, bottom):
                for x in range(left, right):
                    # A point is inside if it lies on the same side of all three edges.
                    first = (bx - ax) * (y - ay) > (by - ay) * (x - ax)
                    second = (cx - bx) * (y - by) > (cy - by) * (x - bx)
                    third = (ax - cx) * (y - cy) > (ay - cy) * (x - cx)
                    masks[frame, y, x] |= 255 * ((first == second) & (second == third))
