"""One body's detections, the state that it is in, and where it is expected next."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto
from statistics import median
from typing import NamedTuple

import numpy as np

from ..geometry import Box
from .detection import Detection, duration
from .stops import CRAWL, StopDetector

MAX_AGE = 0.45
"""Seconds that a body may go unseen. It spans a frame of an idle scene, or of very slow motion."""
LONGEST_WAIT = 1.6
"""Seconds that it takes to go behind a pillar or another person. No unseen track is kept longer."""
ESTABLISHED = 0.2
"""Seconds after which a track is more than a flicker."""
RECENT = 12
"""Detections over which velocity and looks are judged: about a step, which evens out the sway."""
GATE = 0.3
"""Body heights by which a body may be off its expected place."""
GROWTH_GATE = 1.3
"""The most that the logarithm of its height may change. A broken mask may be a third as tall."""
SAME_LOOKS = 0.15
"""After a wait it could be somebody else, so its height and its greys must agree this well."""
PARTLY_HIDDEN = 0.8
"""A body with less of its usual area is partly hidden. Steps change the area by about a tenth."""


class State(Enum):
    FOLLOWED = auto()
    """One person, in view."""
    HIDDEN = auto()
    """They vanished in mid-picture, and are expected on the other side of whatever hides them."""
    CROSSING = auto()
    """They overlap someone who goes by quickly, and are expected to come out again."""
    LOST = auto()
    """They overlap someone at a like pace. The two could change places, so the track ends."""
    MERGED = auto()
    """Several people who overlap, followed as one body."""
    PAST_LIMIT = auto()
    """Nobody: the track only marks a stretch with too many bodies in view to follow."""


_PATIENCE = {State.FOLLOWED: MAX_AGE, State.MERGED: MAX_AGE, State.LOST: 0}
"""The seconds that a track in each state may go unseen. Any other has `LONGEST_WAIT`."""


class Velocity(NamedTuple):
    """In pixels a second."""

    across: float
    """To the right."""
    down: float


_AT_REST = Velocity(0, 0)


@dataclass(eq=False)
class Track:
    """One body, followed from frame to frame."""

    detections: list[Detection]
    state: State = State.FOLLOWED
    velocity: Velocity = _AT_REST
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
        """Whether the body has gone unseen for longer than its state allows."""
        return time - self.last.time > _PATIENCE.get(self.state, LONGEST_WAIT)

    def add(self, detection: Detection) -> None:
        self.detections.append(detection)
        if self.state in (State.HIDDEN, State.CROSSING):
            self.state = State.FOLLOWED
        self._measure_velocity()

    def expected(self, time: float) -> Box:
        """Return where in the scene the body will be, if it keeps its velocity."""
        elapsed = time - self.last.time
        across, down = self.velocity
        return self.last.place.mapped(1, across * elapsed, down * elapsed)

    def mismatch(self, detection: Detection) -> float:
        """Return the cost of going on with a detection. At 1 or more, it is not the same body."""
        last = self.last
        seen = detection.place
        elapsed = detection.time - last.time
        reach = GATE * max(last.place.height, seen.height)
        across = abs(last.x + self.velocity.across * elapsed - detection.x) / reach
        if across >= 1:
            return across  # Most pairs are far apart, and this spares them the rest.

        expected = self.expected(detection.time)
        # A mask that has lost its head still has its feet in the right place, and vice versa.
        down = min(abs(seen.top - expected.top), abs(seen.bottom - expected.bottom)) / reach
        distance = math.hypot(across, down)
        growth = abs(math.log(seen.height / expected.height))
        if elapsed <= MAX_AGE:
            return max(distance, growth / GROWTH_GATE)

        usual_shades = np.median([recent.shades for recent in self.detections[-RECENT:]], axis=0)
        change_of_shade = float(np.abs(detection.shades - usual_shades).max())
        return max(distance, growth / SAME_LOOKS, change_of_shade / SAME_LOOKS)

    def hide(self) -> None:
        """Wait for a body that has vanished, if it was travelling and didn't leave the picture."""
        was_travelling = abs(self.velocity.across) > CRAWL * self.last.place.height
        if not self.established or self.last.cut or not was_travelling:
            return
        # As it went out of sight its masks shrank and lagged, which would mislead the wait.
        usual_area = median(recent.area for recent in self.detections[-4 * RECENT :])
        while self.last.area < PARTLY_HIDDEN * usual_area:
            self.detections.pop()
        self._measure_velocity()
        self.state = State.HIDDEN

    def _measure_velocity(self) -> None:
        last = self.last
        earlier = self.detections[max(len(self.detections) - 1 - RECENT, 0)]
        elapsed = last.time - earlier.time
        if elapsed:
            self.velocity = Velocity(
                across=(last.x - earlier.x) / elapsed,
                down=(last.place.top - earlier.place.top) / elapsed,
            )
