"""Choose which frames are worth analysing: not those that come too soon after another, or show no change."""

import math
import operator
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

import cv2

from ..arrays import Gray

MAX_RATE = 36.0
"""Frames a second. Gait has nothing to show between frames closer than this."""
LARGE_PICTURE = 1_000_000
"""Pixels."""
LARGER_PICTURE_RATES = ((LARGE_PICTURE, 20.5), (100_000, 27.0))
"""The most frames a second for pictures above a number of pixels, so that 30 becomes 15.

A larger picture gives either cleaner masks or more steps, so fewer frames do as well.
"""
IDLE_AFTER = 0.3
"""Seconds without change after which a scene is idle. An idle scene passes on one frame in this time."""
IDLE_INTERVAL = 0.155
"""Seconds between looks at an idle scene. A longer wait is cheaper, but misses more of a newcomer."""
CHANGED_GREYS = 8
"""A pixel has changed if it differs by more than this. Compression alone makes smaller differences."""
CHANGED_PIXELS = 3
"""A picture has changed if more pixels than this have. A distant walker changes few more."""
Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


def analysis_rate(pixels: int) -> float:
    """The most frames a second that are analysed of pictures of this size."""
    return next((rate for size, rate in LARGER_PICTURE_RATES if pixels > size), MAX_RATE)


class Sampler:
    def __init__(self) -> None:
        self._kept: Gray | None = None
        self._kept_at = self._changed_at = self._next_look = -math.inf

    def is_due(self, time: float) -> bool:
        """Whether the frame at `time` is worth shrinking and showing to `keeps`."""
        return time >= self._next_look

    def keeps(self, time: float, small: Gray, *, pixels: int) -> bool:
        """Whether to analyse a frame, given its shrunken picture and the size of its original."""
        changed = (
            self._kept is None
            or self._kept.shape != small.shape
            or (small is not self._kept and count_changes(self._kept, small) > CHANGED_PIXELS)
        )
        if changed:
            self._changed_at = time
        idle = time - self._changed_at > IDLE_AFTER
        self._next_look = time + (IDLE_INTERVAL if idle else 1 / analysis_rate(pixels))
        if keep := changed or time - self._kept_at >= IDLE_AFTER:
            self._kept, self._kept_at = small, time
        return keep


def changed_pixels(before: Gray, after: Gray, greys: int = CHANGED_GREYS) -> Gray:
    """The mask of the pixels that differ by more than compression would explain."""
    return cv2.threshold(cv2.absdiff(before, after), greys, 1, cv2.THRESH_BINARY)[1]


def count_changes(before: Gray, after: Gray) -> int:
    return cv2.countNonZero(changed_pixels(before, after))


def once_for_repeats(work: Callable[[*Arguments], Result]) -> Callable[[*Arguments], Result]:
    """Spare `work` the picture of an idle scene, which comes many times over as the very same object."""
    last: tuple[tuple[*Arguments], Result] | None = None

    def remembering(*arguments: *Arguments) -> Result:
        nonlocal last
        if last is None or not all(map(operator.is_, last[0], arguments)):
            last = arguments, work(*arguments)
        return last[1]

    return remembering
