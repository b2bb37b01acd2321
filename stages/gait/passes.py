"""Split a track into passes: stretches of steady travel in one direction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..tracking.detection import Detection
from ..walk import Heading

SLOWEST = 0.2
"""Body heights a second. An ordinary walk is 0.8."""
SHARPEST_TURN = np.cos(np.radians(75))


@dataclass(frozen=True)
class Pass:
    detections: Sequence[Detection]
    across: float
    """Body heights a second, to the right."""
    closer: float
    """Body heights a second, toward the camera. Only roughly, as the lens is unknown."""

    @property
    def heading(self) -> Heading:
        if abs(self.closer) < 0.6 * abs(self.across):
            return "sideways"
        return "toward" if self.closer > 0 else "away"

    @property
    def frontal(self) -> bool:
        """Whether the stride points so nearly at the camera that it hardly shows as width."""
        return abs(self.across) < max(0.17, 0.2 * abs(self.closer))


def local_line(times: Floats, values: Floats, spread: float) -> tuple[Floats, Floats]:
    """The level and slope at each time of a line fitted to the values within about `spread` seconds."""
    lag = (times[None] - times[:, None]).astype(np.float32)
    weights = np.exp(-0.5 * np.minimum((lag / spread) ** 2, 60))
    weights /= weights.sum(axis=1, keepdims=True)
    mean_lag = (weights * lag).sum(axis=1)
    lag -= mean_lag[:, None]
    slope = (weights * lag) @ (values - values.mean()) / ((weights * lag**2).sum(axis=1) + 1e-4)
    return weights @ values - slope * mean_lag, slope


def velocities(detections: Sequence[Detection]) -> Floats:
    """(n, 2): across and closer, in body heights a second."""
    times, x, top, height = np.array([(s.time, s.x, s.place.top, s.place.height) for s in detections]).T
    log_height, growth = local_line(times, np.log(height), 0.55)
    height = np.exp(log_height)
    # Coming closer, a body grows at its speed over its distance; seen from above, it also moves down.
    distance = np.clip(1.2 * max(detections[0].view) / height, 3, 6)
    sinking = local_line(times, top + height / 2, 0.4)[1] / height
    return np.stack([local_line(times, x, 0.25)[1] / height, growth * distance + sinking], axis=1)


def split_passes(detections: Sequence[Detection]) -> list[Pass]:
    velocity = velocities(detections)
    speed = np.hypot(*velocity.T)
    runs: list[list[int]] = []
    course = np.zeros(2)
    for index in np.flatnonzero(speed > SLOWEST).tolist():
        straight = velocity[index] @ course > SHARPEST_TURN * speed[index] * np.hypot(*course)
        if not (runs and runs[-1][-1] == index - 1 and straight):
            runs.append([])
            course = np.zeros(2)
        runs[-1].append(index)
        course += velocity[index]

    passes = []
    for run in _rejoined(runs, velocity, [detection.time for detection in detections]):
        # Setting off, stopping and turning are not the person's usual gait.
        usual = np.median(velocity[run], axis=0)
        under_way = np.array(run)[velocity[run] @ usual >= 0.6 * usual @ usual]
        passes.append(Pass(detections[under_way[0] : under_way[-1] + 1], *usual.tolist()))
    return passes


def _rejoined(runs: list[list[int]], velocity: Floats, times: list[float]) -> list[list[int]]:
    """Join runs that go the same way and that only a few broken frames have parted."""
    joined: list[list[int]] = []
    for run in (run for run in runs if times[run[-1]] - times[run[0]] > 0.3):
        if joined and times[run[0]] - times[joined[-1][-1]] < 0.8:
            before, after = (np.median(velocity[part], axis=0) for part in (joined[-1], run))
            if before @ after > 0.7 * np.hypot(*before) * np.hypot(*after):
                joined[-1] += run
                continue
        joined.append(run)
    return joined
