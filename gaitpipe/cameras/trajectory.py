"""Tell whether two walks are one pass, seen in overlapping videos or on both sides of an outage."""

from typing import NamedTuple, Self

import numpy as np

from ..stages.walk import Walk

LONGEST_GAP = 20.0
"""Seconds that may be missing from the middle of a pass."""
_CLOCK_ERROR = 1.0
"""Seconds by which two videos' times may be at odds, since their names are rounded."""
_PACE_ERROR = 0.1
"""The share of a pass's time by which perspective and an uneven pace may put it off."""
_OFF_COURSE = 0.1
"""The share of the picture by which the later walk may begin beside the line of the earlier."""
_NEARLY_ALL = 0.85


class Trace(NamedTuple):
    """When and where a walker's feet came and went, in seconds and in shares of the picture."""

    direction: str
    start: float
    end: float
    first_x: float
    first_y: float
    last_x: float
    last_y: float

    @classmethod
    def of(cls, walk: Walk, *, origin: float = 0) -> Self:
        """`origin` is the moment of the walk's time 0."""
        left, top, width, height = walk.boxes[[0, -1]].T
        feet = np.column_stack([left + width / 2, top + height]) / (walk.picture_size or 1)
        return cls(walk.direction, origin + walk.start, origin + walk.end, *feet.ravel().tolist())

    def mismatch(self, other: "Trace", *, paused: bool = False) -> float:
        """At most 1 if the later of the two begins where the earlier walker then was, or ends with them.

        Args:
            paused: The footage between them was held up, so that only the place counts and not the time.
        """
        one, two = sorted([self, other], key=lambda each: each.start)
        # Points are complex numbers here, so that dividing by the way gives the share along it and beside it.
        first, last = complex(one.first_x, one.first_y), complex(one.last_x, one.last_y)
        # Perspective makes the pace across the picture too uneven to place the end of a walk by its middle.
        if abs(complex(two.last_x, two.last_y) - last) <= _OFF_COURSE and (
            (apart := abs(two.end - one.end) / _CLOCK_ERROR) <= 1
        ):
            return apart
        way = (last - first) or 1
        share = (complex(two.first_x, two.first_y) - first) / way
        on_course = one.direction == two.direction and abs(share.imag * way) <= _OFF_COURSE
        if not on_course or two.start - one.end > LONGEST_GAP:
            return np.inf
        if paused and share.real >= _NEARLY_ALL:
            return 0
        due = share.real * (one.end - one.start)
        return abs(two.start - one.start - due) / (_CLOCK_ERROR + _PACE_ERROR * abs(due))
