"""Link bodies from frame to frame. In doubt a track ends: two people must never share one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, count

import numpy as np

from ..frame import Frame
from ..geometry import Box
from ..reason import StoppedError
from .detection import Detection

MOST_WALKERS = 24
"""In view at once."""
LONGEST = 60.0
"""Seconds. A longer track goes on as a new one, which bounds memory."""
MAX_AGE = 0.35
"""Seconds a body may go unseen."""
CROSSING = 2.0
"""Seconds a body may stay merged with someone passing the other way."""
MERGED = 4.0
"""Seconds for which a body that two tracks ran into is taken for both."""


class TooManyWalkersError(StoppedError):
    def __init__(self, time: float) -> None:
        super().__init__(
            "too_crowded",
            f"more than {MOST_WALKERS} things move at once at {time:.1f} s, which is past gaitpipe's limit. "
            "Film a quieter place, or crop the video to the path of interest",
        )


@dataclass(eq=False)
class Track:
    id: int
    detections: list[Detection]
    crowded: bool = False
    """Whether this follows several people who overlap."""
    past_limit: bool = False
    """Whether this stands for a stretch with over `MOST_WALKERS` in view, in which nobody is followed."""
    max_age: float = MAX_AGE
    velocity: tuple[float, float] = (0, 0)

    @property
    def last(self) -> Detection:
        return self.detections[-1]

    @property
    def established(self) -> bool:
        return self.last.time - self.detections[0].time >= 0.2

    def add(self, detection: Detection) -> None:
        earlier = self.detections[max(len(self.detections) - 12, 0)]
        elapsed = detection.time - earlier.time
        self.velocity = (
            (detection.x - earlier.x) / elapsed,
            (detection.place.top - earlier.place.top) / elapsed,
        )
        self.detections.append(detection)
        self.max_age = MAX_AGE

    def expected(self, time: float) -> Box:
        elapsed = time - self.last.time
        return self.last.place.mapped(1, self.velocity[0] * elapsed, self.velocity[1] * elapsed)

    def mismatch(self, detection: Detection) -> float:
        """Below 1 if the detection may continue this track."""
        expected, seen = self.expected(detection.time), detection.place
        height = max(expected.height, seen.height)
        x = self.last.x + expected.left - self.last.place.left
        # A mask that has lost its head still has its feet in the right place, and the other way round.
        rise = min(abs(seen.top - expected.top), abs(seen.bottom - expected.bottom))
        distance = np.hypot(detection.x - x, rise) / height
        growth = abs(np.log(seen.height / expected.height))
        if detection.time - self.last.time <= MAX_AGE:
            return float(max(distance / 0.3, growth / 1.3))
        shades = np.median([earlier.shades for earlier in self.detections[-10:]], axis=0)
        return float(max(distance / 0.35, growth / 0.15, np.abs(detection.shades - shades).max() / 0.15))


class Tracker:
    """Follows the bodies in frames, and gives each track an id."""

    def __init__(self) -> None:
        self.active: list[Track] = []
        self._ids = count(1)

    def follow(self, frames: Iterable[Frame]) -> Iterator[Track]:
        """Yield each track once it has ended, which is known at most `CROSSING` seconds later."""
        shot = 0
        for frame in frames:
            if len(frame.bodies) > MOST_WALKERS:
                raise TooManyWalkersError(frame.time)
            yield from self._end(
                [each for each in self.active if frame.shot != shot or _is_over(each, frame.time)]
            )
            shot = frame.shot
            self._link([Detection.of(body, frame) for body in frame.bodies], frame.time)
        yield from self._end(list(self.active))

    def _end(self, tracks: list[Track]) -> Iterator[Track]:
        for track in tracks:
            self.active.remove(track)
            yield track

    def _link(self, detections: list[Detection], time: float) -> None:
        crowded = []
        for detection in detections:
            merging = _merging(detection, self.active)
            # Those who pass each other briskly come out on known sides. Others could swap.
            max_age = CROSSING if _pass_briskly(merging, detection) else 0
            for each in merging:
                each.max_age = max_age
            crowded.append(bool(merging) or _still_merged(detection, detections, self.active))
        links = [
            (each.mismatch(detection), index, each)
            for index, detection in enumerate(detections)
            for each in self.active
            if each.crowded == crowded[index] and each.max_age
        ]
        unclaimed = dict(enumerate(detections))
        for mismatch, index, each in sorted(links, key=lambda link: link[0]):
            if mismatch < 1 and index in unclaimed and each.last.time < time:
                each.add(unclaimed.pop(index))
        self.active += [Track(next(self._ids), [each], crowded[index]) for index, each in unclaimed.items()]


def _is_over(track: Track, time: float) -> bool:
    return time - track.last.time > track.max_age or time - track.detections[0].time > LONGEST


def _merging(detection: Detection, tracks: list[Track]) -> list[Track]:
    """The walkers who have run together in this body, if there are several."""
    inside = [
        each
        for each in tracks
        if not each.crowded
        and each.established
        and each.last.place.height > 0.4 * detection.place.height
        and each.expected(detection.time).share_within(detection.place) > 0.6
    ]
    # Two pieces of one broken mask are each lower than the whole.
    if len(inside) < 2 or max(each.last.place.height for each in inside) < 0.75 * detection.place.height:
        return []
    return inside


def _pass_briskly(tracks: list[Track], merged: Detection) -> bool:
    return all(
        abs(a.velocity[0] - b.velocity[0]) > 0.5 * merged.place.height for a, b in combinations(tracks, 2)
    )


def _still_merged(detection: Detection, detections: list[Detection], tracks: list[Track]) -> bool:
    """People who ran together count as one crowd until they are seen apart, though one may hide the other."""
    if any(each.max_age == CROSSING and each.mismatch(detection) < 0.5 for each in tracks):
        return False
    for each in tracks:
        if (
            each.crowded
            and detection.time - each.detections[0].time < MERGED
            and each.mismatch(detection) < 1
        ):
            around = each.last.place.grown(0.3 * each.last.place.height, 0)
            return sum(other.place.share_within(around) > 0.5 for other in detections) < 2
    return False
