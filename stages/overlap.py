"""Leave out the frames in which the refiner sees two people in one body."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from .sighting import Sighting, duration

MAYBE, SURELY = 0.4, 0.8
"""Of the refiner's belief. An open coat or a rucksack often passes the first, but the second only briefly."""
LASTING = 0.4
"""Seconds."""


def stretches_alone(sightings: Sequence[Sighting]) -> list[list[Sighting]]:
    """The stretches with one person in them. After a lasting overlap, it may be the other who goes on.

    There are none if overlaps fill much of the track: in the rest, one probably hides behind the other.
    """
    stretches: list[list[Sighting]] = [[]]
    for _, group in groupby(sightings, key=lambda sighting: sighting.crowding > MAYBE):
        run = list(group)
        if duration(run) * np.mean([sighting.crowding > SURELY for sighting in run]) > LASTING:
            stretches.append([])
        else:
            stretches[-1] += [sighting for sighting in run if sighting.crowding <= SURELY]
    if sum(map(len, stretches)) < 0.72 * len(sightings):
        return []
    return [stretch for stretch in stretches if stretch]
