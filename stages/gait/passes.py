"""Split a track into passes: stretches of steady travel in one direction.

Lengths are in body heights and speeds in body heights a second, so that the camera's distance doesn't matter.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal, Self

import numpy as np

from ..arrays import Flags, Floats
from ..tracking.detection import NEAREST, Detection, duration, times_of
from ..tracking.stops import CRAWL
from ..walk import Heading
from .cycle import USUAL_PERIOD, local_line

USUAL_SPEED = 0.8
"""Of an ordinary walk."""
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
"""A sharper turn starts a new pass. The course is too noisy for a tighter limit."""
SLOWDOWN = 4
"""Slow passes are sought as if the footage played this much faster, which serves for 2x to 8x slow motion."""
SLOW = 0.55
"""The speed of a brisk walk that plays at half speed is just under this."""
FOCAL_LENGTH = 1.2
"""In lengths of the picture's longer side. The lens is unknown, and this is a usual one."""
SIDEWAYS = 0.6
"""The most travel in depth, for each unit across, of a sideways pass: about 30 degrees."""
FRONTAL = 0.25
"""The most travel across, for each unit in depth, of a frontal pass: about 14 degrees."""

Kind = Literal["ordinary", "slow", "cropped", "treadmill"]
"""How a pass was found. The last two don't travel, so their velocity gives only the way that they face."""


@dataclass(frozen=True)
class Pass:
    detections: Sequence[Detection]
    across: float
    """The usual speed to the right."""
    closer: float
    """The usual speed toward the camera. This is rough, as the lens is unknown."""
    kind: Kind = "ordinary"

    @property
    def in_place(self) -> bool:
        return self.kind in ("cropped", "treadmill")

    @property
    def speed(self) -> float:
        return float(np.hypot(self.across, self.closer))

    @property
    def slowdown(self) -> float:
        """How many times slower than usual a slow pass plays, if its strides are of the usual length."""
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
        return replace(self, detections=list(compress(self.detections, kept)))

    def filled_from(self, track: Sequence[Detection]) -> Self:
        """The same stretch of time, with all of the track's detections in it."""
        first, last = self.detections[0].time, self.detections[-1].time
        return replace(self, detections=[each for each in track if first <= each.time <= last])

    def distances(self) -> Floats:
        """(n,) the ground covered by each detection. It always increases, so that it can serve as a clock."""
        speeds = _velocities(self.detections) @ (self.across, self.closer) / self.speed
        between = np.maximum((speeds[:-1] + speeds[1:]) / 2, CRAWL)
        return np.concatenate([[0], np.cumsum(between * np.diff(times_of(self.detections)))])


def ordinary_passes(detections: Sequence[Detection]) -> list[Pass]:
    return list(_split(detections, slowdown=1))


def slow_passes(detections: Sequence[Detection]) -> Iterator[Pass]:
    """The passes that are slow, in whole or in part. A phone's slow motion begins and ends at full speed."""
    for travel in _split(detections, slowdown=SLOWDOWN):
        advances = np.diff(travel.distances())
        # Stopping and setting off again are slow too, but cover little ground.
        if (
            advances[advances < SLOW * np.diff(times_of(travel.detections))].sum()
            > SHORTEST_DISTANCE
        ):
            yield replace(travel, kind="slow")


def _split(detections: Sequence[Detection], *, slowdown: float) -> Iterator[Pass]:
    """Find the passes as if the footage played `slowdown` times as fast. Their velocities are as filmed."""
    velocity = _velocities(detections, slowdown=slowdown)
    for run in _straight_runs(velocity * slowdown):
        if duration(detections[run]) >= STEP:
            usual = np.median(velocity[run], axis=0)
            progress = velocity[run] @ usual
            under_way = np.flatnonzero(progress >= UNDER_WAY * np.median(progress))
            yield Pass(detections[run][under_way[0] : under_way[-1] + 1], *usual.tolist())


def _straight_runs(velocity: Floats) -> Iterator[slice]:
    """The stretches without a stop or a sharp turn. Velocities are complex numbers here, for their angles."""
    start, course = 0, 0j
    for index, now in enumerate([*(velocity @ (1, 1j)).tolist(), 0j]):
        moving = abs(now) > SLOWEST
        if course and not (
            moving and (now * course.conjugate()).real > SHARPEST_TURN * abs(now * course)
        ):
            yield slice(start, index)
            course = 0j
        if moving:
            start, course = start if course else index, course + now


def _velocities(detections: Sequence[Detection], *, slowdown: float = 1) -> Floats:
    """(n, 2): the speed across and closer at each detection, smoothed `slowdown` times as long as usual."""
    times, x, top, height = np.array(
        [(s.time, s.x, s.place.top, s.place.height) for s in detections]
    ).T
    log_height, growth = local_line(times, np.log(height), STEP * slowdown)
    height = np.exp(log_height)
    # A body that comes closer grows at its speed over its distance. That guess is capped, as it scales noise.
    distance = np.clip(FOCAL_LENGTH * max(detections[0].view) / height, NEAREST, 2 * NEAREST)
    # Seen from above, it also moves down the picture.
    sinking = local_line(times, top + height / 2, STEP * slowdown)[1] / height
    # The trunk's column is far steadier than the height, so it needs less smoothing.
    across = local_line(times, x, STEP / 2 * slowdown)[1] / height
    return np.stack([across, growth * distance + sinking], axis=1)
