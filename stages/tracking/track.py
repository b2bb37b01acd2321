"""One body's detections, the state that it is in, and where it is expected next."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto
from statistics import median

import numpy as np

from ..geometry import Box
from .detection import Detection, duration
from .stops import CRAWL, StopDetector

MAX_AGE = 0.45
"""Seconds that a body may go unseen. It spans a frame of an idle scene, or of very slow motion."""
LONGEST_WAIT = 1.6
"""Seconds that it takes to pass behind a pillar or another person. No unseen track is kept for longer."""
ESTABLISHED = 0.2
"""Seconds after which a track is more than a flicker."""
RECENT = 12
"""Detections over which velocity and looks are judged: about a step, which evens out the body's sway."""
GATE = 0.3
"""Body heights by which a body may be off its expected place."""
GROWTH_GATE = 1.3
"""The most that the logarithm of its height may change. A broken mask may be a third of the body."""
SAME_LOOKS = 0.15
"""After a wait it could be somebody else, so its height and the greys of its clothes must agree this well."""
PARTLY_HIDDEN = 0.8
"""A body with less than this share of its usual area is partly hidden. Steps change it by about a tenth."""


class State(Enum):
    FOLLOWED = auto()
    """One person, in view."""
    HIDDEN = auto()
    """They vanished in mid-picture, and are expected on the other side of whatever hides them."""
    CROSSING = auto()
    """They overlap someone who passes quickly, and are expected to come out again."""
    LOST = auto()
    """They overlap someone who goes at a like pace. The two could change places, so the track ends."""
    MERGED = auto()
    """Several people who overlap, followed as one body."""
    PAST_LIMIT = auto()
    """Nobody: the track only marks a stretch with too many bodies in view to follow."""


_PATIENCE = {State.FOLLOWED: MAX_AGE, State.MERGED: MAX_AGE, State.LOST: 0}


@dataclass(eq=False)
class Track:
    detections: list[Detection]
    state: State = State.FOLLOWED
    velocity: tuple[float, float] = (0, 0)
    """Pixels a second, to the right and down."""
    stops: StopDetector = field(default_factory=StopDetector)

    @property
    def first(self) -> Detection:
        return self.detections[0]

    @property
    def last(self) -> Detection:
        return self.detections[-1]

    @property
    def established(self) -> bool:
        return duration(self.detections) >= ESTABLISHED

    def is_overdue(self, time: float) -> bool:
        return time - self.last.time > _PATIENCE.get(self.state, LONGEST_WAIT)

    def add(self, detection: Detection) -> None:
        self.detections.append(detection)
        if self.state in (State.HIDDEN, State.CROSSING):
            self.state = State.FOLLOWED
        self._measure_velocity()

    def expected(self, time: float) -> Box:
        elapsed = time - self.last.time
        return self.last.place.mapped(1, self.velocity[0] * elapsed, self.velocity[1] * elapsed)

    def mismatch(self, detection: Detection) -> float:
        """The cost of continuing this track with the detection. At 1 or more, it can't be the same body."""
        last, seen = self.detections[-1], detection.place
        elapsed, reach = detection.time - last.time, GATE * max(last.place.height, seen.height)
        across = abs(last.x + self.velocity[0] * elapsed - detection.x) / reach
        if across >= 1:
            return across  # Most pairs are far apart, and this spares them the rest.
        expected = self.expected(detection.time)
        # A mask that has lost its head still has its feet in the right place, and the other way round.
        down = min(abs(seen.top - expected.top), abs(seen.bottom - expected.bottom)) / reach
        distance, growth = math.hypot(across, down), abs(math.log(seen.height / expected.height))
        if elapsed <= MAX_AGE:
            return max(distance, growth / GROWTH_GATE)
        shades = np.median([each.shades for each in self.detections[-RECENT:]], axis=0)
        return max(
            distance,
            growth / SAME_LOOKS,
            float(np.abs(detection.shades - shades).max()) / SAME_LOOKS,
        )

    def hide(self) -> None:
        """Wait for a body that has vanished, if it was travelling and didn't leave the picture."""
        if (
            self.established
            and not self.last.cut
            and abs(self.velocity[0]) > CRAWL * self.last.place.height
        ):
            # As it went out of sight its masks shrank and lagged, which would mislead the wait.
            usual_area = median(each.area for each in self.detections[-4 * RECENT :])
            while self.last.area < PARTLY_HIDDEN * usual_area:
                self.detections.pop()
            self._measure_velocity()
            self.state = State.HIDDEN

    def _measure_velocity(self) -> None:
        earlier, last = self.detections[max(len(self.detections) - 1 - RECENT, 0)], self.last
        if elapsed := last.time - earlier.time:
            self.velocity = (
                (last.x - earlier.x) / elapsed,
                (last.place.top - earlier.place.top) / elapsed,
            )
