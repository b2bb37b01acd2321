"""Tell whether two walks are really one, seen in overlapping videos or on both sides of a gap."""

import math
from typing import NamedTuple, Self

import numpy as np

from ..stages.walk import Walk

LONGEST_GAP = 20.0
"""Seconds that may be missing from the middle of a walk."""
_CLOCK_ERROR = 1.0
"""Seconds by which two videos' times may disagree, since their names are rounded."""
_PACE_ERROR = 0.1
"""The share by which perspective and an uneven pace may change the time that a distance takes."""
_OFF_COURSE = 0.1
"""The share of the picture by which the later walk may lie beside the line of the earlier."""
_NEAR_THE_END = 0.85
"""After a pause, a walk that begins at least this far along another's way is the rest of it."""


class Trajectory(NamedTuple):
    """When and where a walker's feet were first and last seen.

    The times are in seconds, and the places in shares of the picture.
    """

    direction: str
    start: float
    end: float
    first_x: float
    first_y: float
    last_x: float
    last_y: float

    @classmethod
    def of(cls, walk: Walk, *, origin: float = 0) -> Self:
        """Return a walk's trajectory, with `origin` added to its times."""
        first_and_last_box = walk.boxes[[0, -1]]
        left, top, width, height = first_and_last_box.T
        feet = np.column_stack([left + width / 2, top + height]) / (walk.picture_size or 1)
        first, last = feet.tolist()
        return cls(walk.direction, origin + walk.start, origin + walk.end, *first, *last)

    # Points are complex numbers here, since dividing by a line's vector then gives the shares along
    # it and across it.

    @property
    def first_point(self) -> complex:
        return complex(self.first_x, self.first_y)

    @property
    def last_point(self) -> complex:
        return complex(self.last_x, self.last_y)

    def mismatch(self, other: "Trajectory", *, paused: bool = False) -> float:
        """Return a number that is at most 1 if the two are the same walk.

        They are if they end together, or if the later begins where the earlier walker then was.

        Args:
            paused: The footage between them was held up, so only the place counts and not the time.
        """
        earlier, later = sorted([self, other], key=lambda trajectory: trajectory.start)

        # The ends are compared first, since perspective can make the pace across the picture too
        # uneven for the prediction below.
        if abs(later.last_point - earlier.last_point) <= _OFF_COURSE:
            end_mismatch = abs(later.end - earlier.end) / _CLOCK_ERROR
            if end_mismatch <= 1:
                return end_mismatch

        way = (earlier.last_point - earlier.first_point) or 1
        position = (later.first_point - earlier.first_point) / way
        share_along = position.real
        distance_across = abs(position.imag * way)
        is_on_course = earlier.direction == later.direction and distance_across <= _OFF_COURSE
        if not is_on_course or later.start - earlier.end > LONGEST_GAP:
            return math.inf
        if paused and share_along >= _NEAR_THE_END:
            return 0

        expected_delay = share_along * (earlier.end - earlier.start)
        tolerance = _CLOCK_ERROR + _PACE_ERROR * abs(expected_delay)
        return abs(later.start - earlier.start - expected_delay) / tolerance

    def largest_difference(self, other: "Trajectory") -> float:
        """Return by how much any of their times or coordinates differs, at most."""
        return max(
            abs(self.start - other.start),
            abs(self.end - other.end),
            abs(self.first_x - other.first_x),
            abs(self.first_y - other.first_y),
            abs(self.last_x - other.last_x),
            abs(self.last_y - other.last_y),
        )
