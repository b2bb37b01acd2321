"""One body's detections, and what they predict."""

import math
from dataclasses import dataclass
from statistics import median

import numpy as np

from ..geometry import Box
from .detection import Detection, duration
from .pace import pace, window_start

MAX_AGE = 0.45
"""Seconds that a body may go unseen. It spans a frame of an idle scene, or of very slow motion."""
ESTABLISHED = 0.2
"""Seconds after which a track is more than a flicker."""
RECENT = 12
"""Detections over which velocity and looks are judged: about a step, which evens out the body's sway."""
NEAR_DISTANCE, NEAR_GROWTH = 0.3, 1.3
"""Body heights off the prediction, and the log of the change in height, that are allowed between frames.

The second is wide because a broken mask may be a third of the body.
"""
FAR_DISTANCE, FAR_GROWTH, FAR_SHADE = 0.35, 0.15, 0.15
"""The same after a longer gap, when it could be somebody else, and the change in the greys of the clothes."""
PARTLY_HIDDEN = 0.8
"""A body with less than this share of its usual area is partly hidden. Steps change it by about a tenth."""
CRAWL = 0.06
"""Body heights a second. It is less than a walk that is played eight times slower."""
BRISK = 1.0
STOPPED = 0.07
"""A walker has stopped below this share of their quickest pace, which counts as at most `BRISK`.

It must stay under an eighth, or a ramp into slow motion would be taken for a stop.
"""
PACE_INTERVAL = 0.2
"""Seconds between measurements of the pace. Each costs as much as linking a frame."""


@dataclass(eq=False)
class Track:
    id: int
    detections: list[Detection]
    crowded: bool = False
    """Whether this follows several people who overlap."""
    past_limit: bool = False
    """Whether this stands for a stretch with too many bodies in view, in which nobody is followed."""
    max_age: float = MAX_AGE
    hidden: bool = False
    """Whether the walker has gone behind something, and is expected on its other side."""
    merged_until: float = -math.inf
    """Until this time, a crowded track stays so unless its people are seen apart."""
    velocity: tuple[float, float] = (0, 0)
    _quickest: float = 0
    _paced_at: float = -math.inf

    @property
    def first(self) -> Detection:
        return self.detections[0]

    @property
    def last(self) -> Detection:
        return self.detections[-1]

    @property
    def established(self) -> bool:
        return duration(self.detections) >= ESTABLISHED

    @property
    def usual_area(self) -> float:
        return median(each.area for each in self.detections[-4 * RECENT :])

    def add(self, detection: Detection) -> None:
        self.detections.append(detection)
        self.max_age, self.hidden = MAX_AGE, False
        self._measure_velocity()

    def expected(self, time: float) -> Box:
        last = self.last
        elapsed = time - last.time
        return last.place.mapped(1, self.velocity[0] * elapsed, self.velocity[1] * elapsed)

    def mismatch(self, detection: Detection) -> float:
        """Below 1 if the detection may continue this track."""
        last, expected, seen = self.last, self.expected(detection.time), detection.place
        x = last.x + expected.left - last.place.left
        # A mask that has lost its head still has its feet in the right place, and the other way round.
        rise = min(abs(seen.top - expected.top), abs(seen.bottom - expected.bottom))
        distance = math.hypot(detection.x - x, rise) / max(expected.height, seen.height)
        growth = abs(math.log(seen.height / expected.height))
        if detection.time - last.time <= MAX_AGE:
            return max(distance / NEAR_DISTANCE, growth / NEAR_GROWTH)
        if (misplaced := max(distance / FAR_DISTANCE, growth / FAR_GROWTH)) >= 1:
            return misplaced
        shades = np.median([each.shades for each in self.detections[-RECENT:]], axis=0)
        return max(misplaced, float(np.abs(detection.shades - shades).max()) / FAR_SHADE)

    def hide(self, max_age: float) -> None:
        """Wait for a walker who vanished in mid-picture. Their last, partial masks would mislead the wait."""
        if self.crowded or not self.established or self.last.cut:
            return
        if abs(self.velocity[0]) > CRAWL * self.last.place.height:
            least = PARTLY_HIDDEN * self.usual_area
            while self.last.area < least:
                self.detections.pop()
            self._measure_velocity()
            self.max_age, self.hidden = max_age, True

    def split_at_stop(self) -> list[Detection]:
        """If the walker has stopped, take off and return the detections that are surely of them standing."""
        if self.crowded or self.last.time - self._paced_at < PACE_INTERVAL:
            return []
        self._paced_at = self.last.time
        if (start := window_start(self.detections, -1)) < 0:
            return []
        now = pace(self.detections[start:])
        self._quickest = min(max(self._quickest, now), BRISK)
        if self._quickest < CRAWL or now > STOPPED * self._quickest:
            return []
        middle = (start + len(self.detections)) // 2
        self.detections, standing = self.detections[:middle], self.detections[middle:]
        return standing

    def _measure_velocity(self) -> None:
        earlier, last = self.detections[max(len(self.detections) - 1 - RECENT, 0)], self.last
        if elapsed := last.time - earlier.time:
            self.velocity = (last.x - earlier.x) / elapsed, (last.place.top - earlier.place.top) / elapsed
