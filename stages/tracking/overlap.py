"""Leave out the frames in which the refiner sees two people in one body."""

from collections.abc import Sequence
from itertools import groupby

from .detection import Detection, duration
from .track import MAX_AGE

OVERLAPPING = 0.8
"""The crowding above which a body is two people. An open coat or a rucksack reaches it only briefly."""
ALONE_SHARE = 0.72
"""The least share of a track's frames that must show one person. With less, the refiner misses some too."""


def is_overlap(detection: Detection) -> bool:
    return detection.crowding > OVERLAPPING


def stretches_alone(detections: Sequence[Detection]) -> list[list[Detection]]:
    """The stretches with one person in them. After a lasting overlap, it may be the other who goes on.

    There are none if overlaps fill much of the track: in the rest, one probably hides behind the other.
    """
    stretches: list[list[Detection]] = [[]]
    for overlapping, run in groupby(detections, key=is_overlap):
        if not overlapping:
            stretches[-1] += run
        elif duration(list(run)) > MAX_AGE:
            stretches.append([])
    if sum(map(len, stretches)) < ALONE_SHARE * len(detections):
        return []
    return [stretch for stretch in stretches if stretch]
