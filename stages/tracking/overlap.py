"""Leave out the frames in which the refiner sees two people in one body."""

from collections.abc import Sequence
from itertools import groupby

from .detection import Detection, duration
from .pace import slowdown

MAYBE, SURELY = 0.4, 0.8
"""Levels of crowding. An open coat or a rucksack often passes the first, but the second only briefly."""
LASTING = 0.4
"""Seconds at an ordinary pace. In a longer overlap, two people can change places unseen."""
ALONE_SHARE = 0.72
"""The least share of a track's frames that must show one person. With less, the refiner misses some too."""


def stretches_alone(detections: Sequence[Detection]) -> list[list[Detection]]:
    """The stretches with one person in them. After a lasting overlap, it may be the other who goes on.

    There are none if overlaps fill much of the track: in the rest, one probably hides behind the other.
    """
    stretches: list[list[Detection]] = [[]]
    for _, group in groupby(detections, key=lambda detection: detection.crowding > MAYBE):
        run = list(group)
        overlap = duration(run) * sum(detection.crowding > SURELY for detection in run) / len(run)
        if overlap > LASTING and overlap > LASTING * slowdown(detections):
            stretches.append([])
        else:
            stretches[-1] += [detection for detection in run if detection.crowding <= SURELY]
    if sum(map(len, stretches)) < ALONE_SHARE * len(detections):
        return []
    return [stretch for stretch in stretches if stretch]
