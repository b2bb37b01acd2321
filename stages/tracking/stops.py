"""Notice that a walker has stopped, so that their walk needn't wait until they leave the picture."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from statistics import median

from .detection import NEAREST, Detection

WINDOW = 1.5
"""Seconds over which a pace is measured. It is also how long a stop takes to notice."""
INTERVAL = 0.2
"""Seconds between measurements, each of which costs as much as linking a frame."""
CRAWL = 0.06
"""Body heights a second. Anything slower isn't travelling, even in footage that is slowed eight times."""
STOPPED = 0.07
"""A walker has stopped below this share of their quickest pace. Slow motion may leave them an eighth."""


class StopDetector:
    """Watches one growing track."""

    def __init__(self) -> None:
        self._quickest = 0.0
        self._measured_at = -math.inf

    def standing_from(self, detections: Sequence[Detection]) -> int | None:
        """If the walker has stopped, the index from which the detections surely show them standing."""
        now = detections[-1].time
        if now - self._measured_at < INTERVAL:
            return None
        self._measured_at = now
        if (start := bisect_right(detections, now - WINDOW, key=lambda each: each.time) - 1) < 0:
            return None
        pace = _pace(detections[start:])
        self._quickest = max(self._quickest, pace)
        stopped = self._quickest >= CRAWL and pace <= STOPPED * self._quickest
        return (start + len(detections)) // 2 if stopped else None


def _pace(detections: Sequence[Detection]) -> float:
    """Body heights a second from the first third to the last. Their medians ignore a few broken masks."""
    third = max(len(detections) // 3, 1)
    start, x, y, height = _medians(detections[:third])
    end, end_x, end_y, end_height = _medians(detections[-third:])
    closer = NEAREST * math.log(end_height / height)
    return math.hypot((end_x - x) / height, (end_y - y) / height, closer) / (end - start)


def _medians(detections: Sequence[Detection]) -> list[float]:
    rows = ((each.time, each.x, each.place.middle[1], each.place.height) for each in detections)
    return [median(column) for column in zip(*rows, strict=True)]
