"""Split a track into passes: stretches of steady travel in one direction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..arrays import Floats
from ..tracking.detection import Detection
from ..walk import Heading
from .smoothing import local_line

USUAL_SPEED = 0.8
"""Body heights a second, in an ordinary walk."""
SLOWEST = 0.2
"""Body heights a second. Someone who stands sways at up to about half of this."""
SHARPEST_TURN = np.cos(np.radians(75))
"""A sharper turn starts a new pass. The course is too noisy for a tighter limit."""
UNDER_WAY = 0.6
"""The share of a pass's usual speed below which the walker is setting off, stopping or turning."""
BRIEFEST_RUN = 0.3
"""Seconds. Briefer travel is a jump of a broken mask."""
LONGEST_BREAK = 0.8
"""Seconds. Runs that are parted by less are one pass, if they go the same way."""
SAME_WAY = np.cos(np.radians(45))

# Seconds over which each measure is smoothed. The noisier it is, the longer it needs.
ACROSS_SMOOTHING = 0.25
SINKING_SMOOTHING = 0.4
GROWTH_SMOOTHING = 0.55

FOCAL_LENGTH = 1.2
"""In lengths of the picture's longer side. The lens is unknown, and this is a usual one."""
DISTANCES = (3, 6)
"""Body heights. The guess at a walker's distance is kept in this range, since it multiplies the noise."""
SIDEWAYS = 0.6
"""The most travel in depth, for each unit across, of a sideways pass: about 30 degrees."""
FRONTAL = 0.2
"""The most travel across, for each unit in depth, of a frontal pass: about 11 degrees."""
FRONTAL_SPEED = 0.17
"""Body heights a second. A pass that is slower across is frontal however little it grows."""


@dataclass(frozen=True)
class Pass:
    detections: Sequence[Detection]
    across: float
    """Body heights a second, to the right."""
    closer: float
    """Body heights a second, toward the camera. This is rough, as the lens is unknown."""
    kind: Literal["ordinary", "slow", "cropped", "treadmill"] = "ordinary"
    """A cropped or treadmill pass doesn't travel, so its velocity gives only the direction that it faces."""

    @property
    def in_place(self) -> bool:
        return self.kind in ("cropped", "treadmill")

    @property
    def speed(self) -> float:
        return float(np.hypot(self.across, self.closer))

    @property
    def heading(self) -> Heading:
        if abs(self.closer) < SIDEWAYS * abs(self.across):
            return "sideways"
        return "toward" if self.closer > 0 else "away"

    @property
    def frontal(self) -> bool:
        """Whether the stride points so nearly at the camera that it hardly shows as width."""
        least = FRONTAL_SPEED * (self.speed / USUAL_SPEED if self.kind == "slow" else 1)
        return abs(self.across) < max(least, FRONTAL * abs(self.closer))


def velocities(detections: Sequence[Detection], *, slowdown: float = 1) -> Floats:
    """(n, 2): across and closer, in body heights a second, smoothed for `slowdown` times as long as usual."""
    times, x, top, height = np.array([(s.time, s.x, s.place.top, s.place.height) for s in detections]).T
    log_height, growth = local_line(times, np.log(height), GROWTH_SMOOTHING * slowdown)
    height = np.exp(log_height)
    # A body that comes closer grows at its speed over its distance. Seen from above, it also moves down.
    distance = np.clip(FOCAL_LENGTH * max(detections[0].view) / height, *DISTANCES)
    sinking = local_line(times, top + height / 2, SINKING_SMOOTHING * slowdown)[1] / height
    across = local_line(times, x, ACROSS_SMOOTHING * slowdown)[1] / height
    return np.stack([across, growth * distance + sinking], axis=1)


def split_passes(detections: Sequence[Detection], *, slowdown: float = 1) -> list[Pass]:
    """Find the passes as if the footage played `slowdown` times as fast. Their velocities are as filmed."""
    velocity = velocities(detections, slowdown=slowdown)
    speed = np.hypot(*velocity.T)
    runs: list[list[int]] = []
    course = np.zeros(2)
    for index in np.flatnonzero(speed * slowdown > SLOWEST).tolist():
        straight = velocity[index] @ course > SHARPEST_TURN * speed[index] * np.hypot(*course)
        if not (runs and runs[-1][-1] == index - 1 and straight):
            runs.append([])
            course = np.zeros(2)
        runs[-1].append(index)
        course += velocity[index]

    passes = []
    for run in _rejoined(runs, velocity, [detection.time / slowdown for detection in detections]):
        usual = np.median(velocity[run], axis=0)
        under_way = np.array(run)[velocity[run] @ usual >= UNDER_WAY * usual @ usual]
        passes.append(Pass(detections[under_way[0] : under_way[-1] + 1], *usual.tolist()))
    return passes


def _rejoined(runs: list[list[int]], velocity: Floats, times: list[float]) -> list[list[int]]:
    """Join runs that go the same way and that only a few broken frames have parted."""
    joined: list[list[int]] = []
    for run in (run for run in runs if times[run[-1]] - times[run[0]] > BRIEFEST_RUN):
        if joined and times[run[0]] - times[joined[-1][-1]] < LONGEST_BREAK:
            before, after = (np.median(velocity[part], axis=0) for part in (joined[-1], run))
            if before @ after > SAME_WAY * np.hypot(*before) * np.hypot(*after):
                joined[-1] += run
                continue
        joined.append(run)
    return joined
