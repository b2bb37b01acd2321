"""Cut off black bars, so that the picture's edge is where a body really leaves the view."""

import math
from collections.abc import Iterator

from ..arrays import Flags, Gray
from ..frame import Frame

BLACK = 22
"""The brightest that a bar may be. Video black is 16, or 0 in full range."""
FLAT_GREYS = 3
"""How far compression moves the grey of a bar."""
FLAT_SHARE = 0.8
"""The share of a bar's row or column that is black. The rest may be a clock or a caption."""
THINNEST = 4
"""Pixels. A thinner bar, or a smaller change in one, isn't worth starting a new shot for."""
THICKEST = 0.4
"""A share of the picture. It allows for upright phone video in a wide frame, whose bars are 0.34 each."""
RECHECK = 1.0
"""Seconds between measurements of the bars, each of which reads the whole picture."""


def letterbox_size(picture: Gray) -> tuple[int, int] | None:
    """Rows above and below, and columns left and right, that are flat black. None if all of it is dark."""
    corner = int(picture[0, 0])
    if picture[::8, ::8].max() <= 2 * BLACK:
        return None
    if corner > BLACK:
        return 0, 0
    flat = (picture <= corner + FLAT_GREYS) & (picture >= corner - FLAT_GREYS)
    rows, columns = (_at_both_ends(flat.mean(axis=axis) > FLAT_SHARE) for axis in (1, 0))
    # Bars frame a picture. Where the black goes on between them, it is a backdrop.
    between = flat[rows : len(flat) - rows, columns : flat.shape[1] - columns]
    return (0, 0) if between.mean() > 1 / 2 else (rows, columns)


def trim_letterbox(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Bars only ever narrow, since what looked like one may turn out to be a dark part of the scene."""
    bars: tuple[int, int] | None = None
    shape, next_check = None, -math.inf
    for frame in frames:
        if (full := frame.picture.full).shape != shape:
            shape, bars, next_check = full.shape, None, -math.inf
        if bars != (0, 0) and frame.time >= next_check and (found := letterbox_size(full)):
            next_check = frame.time + RECHECK
            if bars is None or found[0] < bars[0] - THINNEST or found[1] < bars[1] - THINNEST:
                bars = found
        if bars and any(bars):
            (rows, columns), (height, width) = bars, full.shape
            frame.picture = frame.picture.part(
                columns, rows, width - 2 * columns, height - 2 * rows
            )
            frame.origin = columns * frame.scale, rows * frame.scale
        yield frame


def _at_both_ends(black: Flags) -> int:
    size = int(min(black.argmin(), black[::-1].argmin()))
    return size if THINNEST <= size <= THICKEST * len(black) else 0
