"""Find passes that are too slow for the ordinary search: slow motion, and people who walk very slowly."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..tracking.detection import Detection
from .passes import Pass, split_passes, velocities

SLOWDOWN = 4
"""Passes are sought as if the footage played this much faster, which serves for 2x to 8x slow motion."""
SLOW = 0.55
"""Body heights a second. A brisk walk that plays at half speed is just under this."""
SLOW_DISTANCE = 0.5
"""Body heights that a slow pass covers at a slow speed. Stopping and setting off again cover less."""
LEAST_PROGRESS = 0.1
"""The share of the usual speed at which `even_times` still runs where the body seems to stand still."""


def slow_passes(detections: Sequence[Detection]) -> Iterator[Pass]:
    """The passes that are slow, in whole or in part. A phone's slow motion begins and ends at full speed."""
    for each in split_passes(detections, slowdown=SLOWDOWN):
        if len(each.detections) > 1:
            speeds, intervals = _progress(each, each.detections)
            if (speeds * intervals)[speeds < SLOW].sum() > SLOW_DISTANCE:
                yield replace(each, kind="slow")


def even_times(travel: Pass, detections: Sequence[Detection]) -> Floats:
    """(n,) the seconds at which the walker would have reached each detection, at the pass's usual speed.

    Strides keep their length when the footage speeds up or slows down, so cycles are even on this clock.
    """
    speeds, intervals = _progress(travel, detections)
    return np.concatenate([[0], np.cumsum(np.maximum(speeds / travel.speed, LEAST_PROGRESS) * intervals)])


def _progress(travel: Pass, detections: Sequence[Detection]) -> tuple[Floats, Floats]:
    """The speed along the pass, and the seconds, from each detection to the next."""
    speeds = velocities(detections) @ (travel.across, travel.closer) / travel.speed
    return (speeds[:-1] + speeds[1:]) / 2, np.diff([detection.time for detection in detections])
