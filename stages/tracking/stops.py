"""Notice that a walker has stopped, so that their walk needn't wait until they leave the view."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from .detection import NEAREST, Detection

WINDOW = 1.5
"""Seconds over which a pace is measured. It is also how long a stop takes to notice."""
INTERVAL = 0.2
"""Seconds between measurements, each of which costs as much as linking a frame."""
CRAWL = 0.06
"""Body heights a second. Anything slower isn't travelling, even in footage slowed eight times."""
STOPPED = 0.07
"""A walker has stopped below this share of their quickest pace. Slow motion may leave an eighth."""


class StopDetector:
    """Watches one growing track for a stop."""

    def __init__(self) -> None:
        self._quickest = 0.0
        self._measured_at = -math.inf

    def standing_from(self, detections: Sequence[Detection]) -> int | None:
        """Return the index from which the detections surely show a walker standing, if they do."""
        now = detections[-1].time
        if now - self._measured_at < INTERVAL:
            return None
        self._measured_at = now
        start = bisect_right(detections, now - WINDOW, key=lambda detection: detection.time) - 1
        if start < 0:
            return None
        pace = _pace(detections[start:])
        self._quickest = max(self._quickest, pace)
        has_stopped = self._quickest >= CRAWL and pace <= STOPPED * self._quickest
        middle_of_window = (start + len(detections)) // 2
        return middle_of_window if has_stopped else None


class _Position(NamedTuple):
    time: float
    x: float
    y: float
    height: float


def _pace(detections: Sequence[Detection]) -> float:
    """Return the body heights a second from the first third of the detections to the last."""
    third = max(len(detections) // 3, 1)
    start = _median_position(detections[:third])
    end = _median_position(detections[-third:])
    across = (end.x - start.x) / start.height
    down = (end.y - start.y) / start.height
    closer = NEAREST * math.log(end.height / start.height)
    return math.hypot(across, down, closer) / (end.time - start.time)


def _median_position(detections: Sequence[Detection]) -> _Position:
    """Return where a body mostly was. Medians ignore a few broken masks."""
    return _Position(
        time=median(detection.time for detection in detections),
        x=median(detection.x for detection in detections),
        y=median(detection.place.middle[1] for detection in detections),
        height=median(detection.place.height for detection in detections),
    )
