"""Leave out the frames in which the refiner sees two people in one body."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from .detection import Detection, duration

MAYBE, SURELY = 0.4, 0.8
"""Of the refiner's belief. An open coat or a rucksack often passes the first, but the second only briefly."""
LASTING = 0.4
"""Seconds."""


def stretches_alone(detections: Sequence[Detection]) -> list[list[Detection]]:
    """The stretches with one person in them. After a lasting overlap, it may be the other who goes on.

    There are none if overlaps fill much of the track: in the rest, one probably hides behind the other.
    """
    stretches: list[list[Detection]] = [[]]
    for _, group in groupby(detections, key=lambda detection: detection.crowding > MAYBE):
        run = list(group)
        if duration(run) * np.mean([detection.crowding > SURELY for detection in run]) > LASTING:
            stretches.append([])
        else:
            stretches[-1] += [detection for detection in run if detection.crowding <= SURELY]
    if sum(map(len, stretches)) < 0.72 * len(detections):
        return []
    return [stretch for stretch in stretches if stretch]
