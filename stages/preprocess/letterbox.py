"""Cut off black bars, so that the picture's edge is where a body really leaves the view."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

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
"""A share of the picture. Upright phone video in a wide frame has bars of 0.34 each."""
RECHECK = 1.0
"""Seconds between measurements of the bars, each of which reads the whole picture."""


class Bars(NamedTuple):
    """How thick the black bars around a picture are, in pixels."""

    rows: int
    """Both above and below."""
    columns: int
    """Both on the left and on the right."""

    def thinner_than(self, other: "Bars") -> bool:
        return self.rows < other.rows - THINNEST or self.columns < other.columns - THINNEST


NO_BARS = Bars(0, 0)


def letterbox_size(picture: Gray) -> Bars | None:
    """Measure the flat black bars around a picture. Return None if it is too dark to tell."""
    if picture[::8, ::8].max() <= 2 * BLACK:
        return None
    corner = int(picture[0, 0])
    if corner > BLACK:
        return NO_BARS
    black = (picture <= corner + FLAT_GREYS) & (picture >= corner - FLAT_GREYS)
    rows = _thickness_at_both_ends(black.mean(axis=1) > FLAT_SHARE)
    columns = _thickness_at_both_ends(black.mean(axis=0) > FLAT_SHARE)
    # Bars frame a picture. If the black goes on between them, it is only a dark backdrop.
    height, width = black.shape
    between = black[rows : height - rows, columns : width - columns]
    if between.mean() > 1 / 2:
        return NO_BARS
    return Bars(rows, columns)


def trim_letterbox(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Cut the black bars off each frame.

    The bars are measured again now and then, and only ever narrow, since what looked like one may
    turn out to be a dark part of the scene.
    """
    for _, of_one_size in groupby(frames, key=lambda frame: frame.picture.full.shape):
        bars: Bars | None = None
        next_check = -math.inf
        for frame in of_one_size:
            if bars != NO_BARS and frame.time >= next_check:
                found = letterbox_size(frame.picture.full)
                if found is not None:
                    next_check = frame.time + RECHECK
                    if bars is None or found.thinner_than(bars):
                        bars = found
            if bars is not None and bars != NO_BARS:
                _cut_off(bars, frame)
            yield frame


def _cut_off(bars: Bars, frame: Frame) -> None:
    height, width = frame.picture.full.shape
    rows, columns = bars
    frame.picture = frame.picture.part(columns, rows, width - 2 * columns, height - 2 * rows)
    frame.origin = columns * frame.scale, rows * frame.scale


def _thickness_at_both_ends(is_black: Flags) -> int:
    """Count the black lines that both ends have. Return 0 if they are too few or too many."""
    thickness = int(min(is_black.argmin(), is_black[::-1].argmin()))
    return thickness if THINNEST <= thickness <= THICKEST * len(is_black) else 0
