"""Split a track into passes: stretches of steady travel in one direction.

A pass hasn't been checked yet: `assemble` makes a walk or a refusal of it. Lengths are in body
heights and speeds in body heights a second, so that the camera's distance doesn't matter.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal, Self

import numpy as np

from ..arrays import Flags, Floats
from ..tracking.detection import NEAREST, Detection, between, duration, times_of
from ..tracking.stops import CRAWL
from ..walk import Heading
from .cycle import USUAL_PERIOD, local_line

USUAL_SPEED = 0.8
"""The speed of an ordinary walk."""
STEP = USUAL_PERIOD / 2
"""Seconds. Nothing briefer is a pass, and over this time a body's rise and fall evens out."""
LONGEST_STRIDE = 1.25
"""The most ground that a walker covers in a cycle. Real side views give 0.6 to 1.1."""
SHORTEST_DISTANCE = 0.6
"""Less travel is shuffling, or turning on the spot."""
SLOWEST = 0.2
"""The least speed in a pass. Someone who stands sways at up to about half of this."""
UNDER_WAY = 0.6
"""The share of a pass's usual speed below which the walker is setting off, stopping or turning."""
SHARPEST_TURN = np.cos(np.radians(75))
"""A cosine. A sharper turn starts a new pass. The course is too noisy for a tighter limit."""
SLOWDOWN = 4
"""Slow passes are sought as if the footage played this much faster. It serves for 2x to 8x."""
SLOW = 0.55
"""The speed of a brisk walk that plays at half speed is just under this."""
FOCAL_LENGTH = 1.2
"""In lengths of the picture's longer side. The lens is unknown, and this is a usual one."""
SIDEWAYS = 0.6
"""The most travel in depth, for each unit across, of a sideways pass: about 30 degrees."""
FRONTAL = 0.25
"""The most travel across, for each unit in depth, of a frontal pass: about 14 degrees."""

Kind = Literal["ordinary", "slow", "cropped", "treadmill"]
"""How a pass was found. The last two don't travel, so their velocity only says how they face."""


@dataclass(frozen=True)
class Pass:
    """A stretch of a track between stops and turns."""

    detections: Sequence[Detection]
    across: float
    """The usual speed to the right."""
    closer: float
    """The usual speed toward the camera. This is rough, as the lens is unknown."""
    kind: Kind = "ordinary"

    @property
    def start(self) -> float:
        return self.detections[0].time

    @property
    def end(self) -> float:
        return self.detections[-1].time

    @property
    def in_place(self) -> bool:
        return self.kind in ("cropped", "treadmill")

    @property
    def speed(self) -> float:
        return float(np.hypot(self.across, self.closer))

    @property
    def slowdown(self) -> float:
        """How many times slower than usual a slow pass plays, if its strides are as usual."""
        return max(USUAL_SPEED / self.speed, 1) if self.kind == "slow" else 1

    @property
    def heading(self) -> Heading:
        if abs(self.closer) < SIDEWAYS * abs(self.across):
            return "sideways"
        return "toward" if self.closer > 0 else "away"

    @property
    def frontal(self) -> bool:
        """Whether the stride points so nearly at the camera that it hardly shows as width."""
        return abs(self.across) < FRONTAL * abs(self.closer)

    def only(self, kept: Flags) -> Self:
        """Return the same pass with only some of its detections."""
        return replace(self, detections=list(compress(self.detections, kept)))

    def filled_from(self, track: Sequence[Detection]) -> Self:
        """Return the same stretch of time, with all of the track's detections in it."""
        return replace(self, detections=between(track, self.start, self.end))

    def distances(self) -> Floats:
        """Return (n,): the ground covered so far. It always increases, so it can be a clock."""
        speeds = _velocities(self.detections) @ (self.across, self.closer) / self.speed
        mean_speeds = np.maximum((speeds[:-1] + speeds[1:]) / 2, CRAWL)
        advances = mean_speeds * np.diff(times_of(self.detections))
        return np.concatenate([[0], np.cumsum(advances)])


def ordinary_passes(detections: Sequence[Detection]) -> list[Pass]:
    """Split a track at its stops and turns, taking it to play at the speed that it was filmed."""
    return list(_split(detections, slowdown=1))


def slow_passes(detections: Sequence[Detection]) -> Iterator[Pass]:
    """Yield the passes that are slow, in whole or in part.

    A part is enough because a phone's slow motion begins and ends at full speed.
    """
    for travel in _split(detections, slowdown=SLOWDOWN):
        advances = np.diff(travel.distances())
        is_slow = advances < SLOW * np.diff(times_of(travel.detections))
        # Stopping and setting off again are slow too, but cover little ground.
        if advances[is_slow].sum() > SHORTEST_DISTANCE:
            yield replace(travel, kind="slow")


def _split(detections: Sequence[Detection], *, slowdown: float) -> Iterator[Pass]:
    """Find passes as if the footage played `slowdown` times as fast. Their speeds are as filmed."""
    velocities = _velocities(detections, slowdown=slowdown)
    for run in _straight_runs(velocities * slowdown):
        straight = detections[run]
        if duration(straight) < STEP:
            continue
        usual = np.median(velocities[run], axis=0)
        progress = velocities[run] @ usual
        # The setting off and the stopping are trimmed from the ends.
        under_way = np.flatnonzero(progress >= UNDER_WAY * np.median(progress))
        across, closer = usual.tolist()
        yield Pass(straight[under_way[0] : under_way[-1] + 1], across, closer)


def _straight_runs(velocities: Floats) -> Iterator[slice]:
    """Yield the stretches of (n, 2) velocities that have no stop and no sharp turn."""
    # Complex numbers make angles easy. A last velocity of zero ends the last run.
    as_complex = [*(velocities @ (1, 1j)).tolist(), 0j]
    start = 0
    course = 0j  # The sum of the velocities in the current run, or zero between runs.
    for index, velocity in enumerate(as_complex):
        moving = abs(velocity) > SLOWEST
        if course and not (moving and _keeps_to(course, velocity)):
            yield slice(start, index)
            course = 0j
        if moving:
            if not course:
                start = index
            course += velocity


def _keeps_to(course: complex, velocity: complex) -> bool:
    """Whether the angle between a course and a velocity is less than the `SHARPEST_TURN`."""
    dot_product = (velocity * course.conjugate()).real
    return bool(dot_product > SHARPEST_TURN * abs(velocity * course))


def _velocities(detections: Sequence[Detection], *, slowdown: float = 1) -> Floats:
    """Return (n, 2): the speed across and closer at each detection.

    They are smoothed over `slowdown` times as long as usual.
    """
    rows = [(each.time, each.x, each.place.top, each.place.height) for each in detections]
    times, x, top, measured_height = np.array(rows).T
    log_height, growth = local_line(times, np.log(measured_height), STEP * slowdown)
    height = np.exp(log_height)
    # A body that comes closer grows at the rate of its speed over its distance. The guess of that
    # distance is capped, since it multiplies the noise too.
    focal_length = FOCAL_LENGTH * max(detections[0].view)
    distance = np.clip(focal_length / height, NEAREST, 2 * NEAREST)
    # Seen from above, it also moves down the picture.
    sinking = local_line(times, top + height / 2, STEP * slowdown).slope / height
    # The trunk's column is far steadier than the height, so it needs less smoothing.
    across = local_line(times, x, STEP / 2 * slowdown).slope / height
    return np.stack([across, growth * distance + sinking], axis=1)
