"""Cut off black bars, so that the picture's edge is where a body really leaves the view."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Gray
from ..frame import Frame, Pyramid

BLACK = 22
"""Video black is 16, or 0 in full range."""
RECHECK = 1.0
"""Seconds."""


def letterbox_size(picture: Gray) -> tuple[int, int] | None:
    """Rows above and below, and columns left and right, that are flat black. None if all of it is dark."""
    corner = int(picture[0, 0])
    if picture[::8, ::8].max() <= 2 * BLACK:
        return None
    if corner > BLACK:
        return 0, 0
    flat = (picture <= corner + 3) & (picture >= corner - 3)
    # A few bright pixels are allowed, for a clock or caption written on the bar.
    rows, columns = (flat.mean(axis=axis) > 0.8 for axis in (1, 0))
    return _at_both_ends(rows), _at_both_ends(columns)


def trim_letterbox(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Bars only ever narrow: what looked like one may turn out to be a dark part of the scene."""
    bars: tuple[int, int] | None = None
    next_check = -np.inf
    for frame in frames:
        full = frame.picture.full
        if bars != (0, 0) and frame.time >= next_check and (found := letterbox_size(full)):
            next_check = frame.time + RECHECK
            if bars is None or found[0] < bars[0] - 4 or found[1] < bars[1] - 4:
                bars = found
        if bars and any(bars):
            (rows, columns), (height, width) = bars, full.shape
            frame.picture = Pyramid.of(full[rows : height - rows, columns : width - columns])
            frame.origin = columns * frame.scale, rows * frame.scale
        yield frame


def _at_both_ends(black: Gray) -> int:
    size = int(min(black.argmin(), black[::-1].argmin()))
    return size if 4 <= size <= 0.4 * len(black) else 0
