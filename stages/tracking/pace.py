"""Measure how fast a body travels, steadily enough to tell a stop from slow motion."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from statistics import median

from .detection import Detection

WINDOW = 1.5
"""Seconds over which a pace is measured. It is also how long a stop takes to notice."""
CAMERA_DISTANCE = 3
"""Body heights. It turns the growth of someone who comes closer into a rough speed."""
SLOW_WALK = 0.4
"""Body heights a second. An ordinary walk is 0.8, so anything slower than this is probably slowed down."""
MOST_SLOWDOWN = 4
"""It makes a slow walk of an ordinary one that is played eight times slower."""


def window_start(detections: Sequence[Detection], end: int) -> int:
    """The index of the last detection that is a whole window before the one at `end`, or else -1."""
    return bisect_right(detections, detections[end].time - WINDOW, key=lambda each: each.time) - 1


def pace(detections: Sequence[Detection]) -> float:
    """Body heights a second from the first third to the last. Their medians ignore a few broken masks."""
    third = max(len(detections) // 3, 1)
    (start, x, y, height), (end, end_x, end_y, end_height) = (
        map(
            median,
            zip(
                *((each.time, each.x, each.place.middle[1], each.place.height) for each in part), strict=True
            ),
        )
        for part in (detections[:third], detections[-third:])
    )
    closer = CAMERA_DISTANCE * math.log(end_height / height)
    distance = math.hypot((end_x - x) / height, (end_y - y) / height, closer)
    return distance / (end - start) if end > start else 0


def slowdown(detections: Sequence[Detection]) -> float:
    """From 1 to `MOST_SLOWDOWN`: how much longer everything takes for this body, at its quickest."""
    quickest = max(
        pace(detections[max(window_start(detections, end), 0) : end + 1])
        for end in range(len(detections) - 1, -1, -10)
    )
    return max(SLOW_WALK / max(quickest, SLOW_WALK / MOST_SLOWDOWN), 1)
