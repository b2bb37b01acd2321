"""Link bodies from frame to frame. In doubt a track ends: two people must never share one."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from .frame import Frame
from .geometry import Box
from .sighting import Sighting

MOST_WALKERS = 24
"""In view at once."""
LONGEST = 60.0
"""Seconds. A longer track goes on as a new one, which bounds memory."""
BLINK = 0.35
"""Seconds a body may go unseen."""
CROSSING = 2.0
"""Seconds a body may stay merged with someone passing the other way."""
MERGED = 4.0
"""Seconds for which a body that two tracks ran into is taken for both."""


class TooManyWalkersError(Exception):
    def __init__(self, time: float) -> None:
        super().__init__(
            f"more than {MOST_WALKERS} things move at once at {time:.1f} s, which is past gaitpipe's limit. "
            "Film a quieter place, or crop the video to the path of interest"
        )


@dataclass(eq=False)
class Track:
    sightings: list[Sighting]
    crowded: bool = False
    """Whether this follows several people who overlap."""
    patience: float = BLINK
    velocity: tuple[float, float] = (0, 0)

    @property
    def last(self) -> Sighting:
        return self.sightings[-1]

    @property
    def established(self) -> bool:
        return self.last.time - self.sightings[0].time >= 0.2

    def add(self, sighting: Sighting) -> None:
        earlier = self.sightings[max(len(self.sightings) - 12, 0)]
        elapsed = sighting.time - earlier.time
        self.velocity = (sighting.x - earlier.x) / elapsed, (sighting.place.top - earlier.place.top) / elapsed
        self.sightings.append(sighting)
        self.patience = BLINK

    def expected(self, time: float) -> Box:
        elapsed = time - self.last.time
        return self.last.place.mapped(1, self.velocity[0] * elapsed, self.velocity[1] * elapsed)

    def mismatch(self, sighting: Sighting) -> float:
        """Below 1 if the sighting may continue this track."""
        expected, seen = self.expected(sighting.time), sighting.place
        height = max(expected.height, seen.height)
        x = self.last.x + expected.left - self.last.place.left
        # A mask that has lost its head still has its feet in the right place, and the other way round.
        rise = min(abs(seen.top - expected.top), abs(seen.bottom - expected.bottom))
        distance = np.hypot(sighting.x - x, rise) / height
        growth = abs(np.log(seen.height / expected.height))
        if sighting.time - self.last.time <= BLINK:
            return float(max(distance / 0.3, growth / 1.3))
        shades = np.median([earlier.shades for earlier in self.sightings[-10:]], axis=0)
        return float(max(distance / 0.35, growth / 0.15, np.abs(sighting.shades - shades).max() / 0.15))


def track(frames: Iterator[Frame]) -> Iterator[Track]:
    """Yield each track once it has ended."""
    active: list[Track] = []
    shot = 0
    for frame in frames:
        if len(frame.bodies) > MOST_WALKERS:
            raise TooManyWalkersError(frame.time)
        for ended in [each for each in active if frame.shot != shot or _is_over(each, frame.time)]:
            active.remove(ended)
            yield ended
        shot = frame.shot

        sightings = [Sighting.of(body, frame) for body in frame.bodies]
        crowded = []
        for sighting in sightings:
            merging = _merging(sighting, active)
            # Those who pass each other briskly come out on known sides. Others could swap.
            patience = CROSSING if _pass_briskly(merging, sighting) else 0
            for each in merging:
                each.patience = patience
            crowded.append(bool(merging) or _still_merged(sighting, sightings, active))
        links = [
            (each.mismatch(sighting), index, each)
            for index, sighting in enumerate(sightings)
            for each in active
            if each.crowded == crowded[index] and each.patience
        ]
        unclaimed = dict(enumerate(sightings))
        for mismatch, index, each in sorted(links, key=lambda link: link[0]):
            if mismatch < 1 and index in unclaimed and each.last.time < frame.time:
                each.add(unclaimed.pop(index))
        active += [Track([sighting], crowded[index]) for index, sighting in unclaimed.items()]
    yield from active


def _is_over(track: Track, time: float) -> bool:
    return time - track.last.time > track.patience or time - track.sightings[0].time > LONGEST


def _merging(sighting: Sighting, tracks: list[Track]) -> list[Track]:
    """The walkers who have run together in this body, if there are several."""
    inside = [
        each
        for each in tracks
        if not each.crowded
        and each.established
        and each.last.place.height > 0.4 * sighting.place.height
        and each.expected(sighting.time).share_within(sighting.place) > 0.6
    ]
    # Two pieces of one broken mask are each lower than the whole.
    if len(inside) < 2 or max(each.last.place.height for each in inside) < 0.75 * sighting.place.height:
        return []
    return inside


def _pass_briskly(tracks: list[Track], merged: Sighting) -> bool:
    return all(
        abs(a.velocity[0] - b.velocity[0]) > 0.5 * merged.place.height for a, b in combinations(tracks, 2)
    )


def _still_merged(sighting: Sighting, sightings: list[Sighting], tracks: list[Track]) -> bool:
    """People who ran together count as one crowd until they are seen apart, though one may hide the other."""
    if any(each.patience == CROSSING and each.mismatch(sighting) < 0.5 for each in tracks):
        return False
    for each in tracks:
        if each.crowded and sighting.time - each.sightings[0].time < MERGED and each.mismatch(sighting) < 1:
            around = each.last.place.grown(0.3 * each.last.place.height, 0)
            return sum(other.place.share_within(around) > 0.5 for other in sightings) < 2
    return False
