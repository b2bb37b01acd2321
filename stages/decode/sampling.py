"""Choose the frames that are worth analysing.

A frame is dropped if it comes too soon after another, or if it shows no change.
"""

import math
import operator
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

import cv2

from ..arrays import Gray

MAX_RATE = 36.0
"""Frames a second. Gait has nothing to show between frames closer than this."""
MEDIUM_PICTURE = 100_000
LARGE_PICTURE = 1_000_000
"""Pixels."""
MEDIUM_PICTURE_RATE = 27.0
LARGE_PICTURE_RATE = 20.5
"""The most frames a second for pictures above those sizes. With either, a video of 30 gives 15.

A larger picture gives either cleaner masks or more steps, so fewer frames do as well.
"""
IDLE_AFTER = 0.3
"""Seconds without change after which a scene is idle. It then keeps one frame in this time."""
IDLE_INTERVAL = 0.155
"""Seconds between looks at an idle scene. A longer wait is cheaper, but misses more of a walk."""
CHANGED_GREYS = 8
"""A pixel has changed if it differs by more than this. Compression makes smaller differences."""
CHANGED_PIXELS = 3
"""A picture has changed if more pixels than this have. A distant walker changes few more."""

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


def analysis_rate(pixels: int) -> float:
    """Return the most frames a second that are analysed of pictures of this size."""
    if pixels > LARGE_PICTURE:
        return LARGE_PICTURE_RATE
    if pixels > MEDIUM_PICTURE:
        return MEDIUM_PICTURE_RATE
    return MAX_RATE


class Sampler:
    """Decides on each frame in two steps, so that most are dropped before they are shrunk."""

    def __init__(self) -> None:
        self._kept: Gray | None = None
        self._kept_at = -math.inf
        self._changed_at = -math.inf
        self._next_look = -math.inf

    def is_due(self, time: float) -> bool:
        """Whether the frame at `time` is worth shrinking and showing to `keeps`."""
        return time >= self._next_look

    def keeps(self, time: float, small: Gray, *, pixels: int) -> bool:
        """Whether to analyse a frame, given its shrunken picture and the size of its original."""
        changed = self._differs_from_kept(small)
        if changed:
            self._changed_at = time
        is_idle = time - self._changed_at > IDLE_AFTER
        wait = IDLE_INTERVAL if is_idle else 1 / analysis_rate(pixels)
        self._next_look = time + wait

        keep = changed or time - self._kept_at >= IDLE_AFTER
        if keep:
            self._kept = small
            self._kept_at = time
        return keep

    def _differs_from_kept(self, small: Gray) -> bool:
        if self._kept is None or self._kept.shape != small.shape:
            return True
        return small is not self._kept and count_changes(self._kept, small) > CHANGED_PIXELS


def changed_pixels(before: Gray, after: Gray, greys: int = CHANGED_GREYS) -> Gray:
    """Return 1 where pixels differ by more than compression would explain, and 0 elsewhere."""
    _, changed = cv2.threshold(cv2.absdiff(before, after), greys, 1, cv2.THRESH_BINARY)
    return changed


def count_changes(before: Gray, after: Gray) -> int:
    return cv2.countNonZero(changed_pixels(before, after))


def once_for_repeats(work: Callable[[*Arguments], Result]) -> Callable[[*Arguments], Result]:
    """Wrap `work` so that it returns its last result if it is given the very same objects again.

    The picture of an idle scene comes many times over as one object.
    """
    last_arguments: tuple[*Arguments] | None = None
    last_result: Result

    def remembering(*arguments: *Arguments) -> Result:
        nonlocal last_arguments, last_result
        if last_arguments is None or not all(map(operator.is_, last_arguments, arguments)):
            last_result = work(*arguments)
            last_arguments = arguments
        return last_result

    return remembering
