"""Link bodies from frame to frame. In doubt a track ends: two people must never share one."""

from collections.abc import Iterable, Iterator
from itertools import count

from ..frame import Frame
from ..segment.blobs import WALKER_HEIGHT
from .detection import Detection, duration
from .merging import INSIDE, merging, pass_briskly, still_merged
from .pace import slowdown
from .track import MAX_AGE, Track

__all__ = ["CROSSING", "LONGEST", "MOST_WALKERS", "Track", "Tracker"]

MOST_WALKERS = 24
"""The most bodies in view that are followed. Leaves and what is too small for a walk don't count."""
LONGEST = 60.0
"""Seconds. A longer track goes on as a new one, which bounds memory."""
CROSSING = 2.0
"""Seconds for which a body may stay merged with someone passing the other way. No track is kept longer."""
HIDDEN = 1.6
"""Seconds for which a walker may be behind a pole. Leaving by a door takes as long to notice."""
MERGED = 4.0
"""Seconds, at an ordinary pace, for which a body that two tracks ran into is taken for both."""
CLEARLY = 0.5
"""A body whose mismatch with a crossing walker is below this has come out of the crossing."""
SAME_PACE = 0.5
"""The least speed of whoever comes out from behind something, as a share of the speed of who went in."""
PIECE_REACH = 0.25
"""Body heights within which a piece that a pole has cut off may lie."""
LACKING, ONE_BODY = 0.9, 1.15
"""Shares of a walker's usual area: the most that they have without such a piece, and the most with it."""


class Tracker:
    """Follows the bodies in frames, and gives each track an id."""

    def __init__(self) -> None:
        self.active: list[Track] = []
        self._ids = count(1)

    def follow(self, frames: Iterable[Frame]) -> Iterator[Track]:
        """Yield each track once its body has gone or stopped, which is known within `CROSSING` seconds."""
        shot = 0
        for frame in frames:
            for track in self.active:
                if track.max_age == MAX_AGE < frame.time - track.last.time:
                    track.hide(HIDDEN)
            yield from self._end(
                [each for each in self.active if frame.shot != shot or _is_over(each, frame.time)]
            )
            shot = frame.shot
            if _count_walkers(frame) > MOST_WALKERS:
                yield from self._end([each for each in self.active if not each.past_limit])
                self._skip(frame)
            else:
                self._link([Detection.of(body, frame) for body in frame.bodies], frame.time)
                self._rejoin_hidden(frame.time)
                yield from self._end_at_stops()
        yield from self._end(list(self.active))

    def _end(self, tracks: list[Track]) -> Iterator[Track]:
        for track in tracks:
            self.active.remove(track)
            yield track

    def _end_at_stops(self) -> Iterator[Track]:
        for track in list(self.active):
            if standing := track.split_at_stop():
                self.active.append(Track(next(self._ids), standing))
                yield from self._end([track])

    def _skip(self, frame: Frame) -> None:
        """Note a crowded frame by its largest body. Crowds less than `CROSSING` apart are one stretch."""
        if not self.active:
            self.active.append(Track(next(self._ids), [], crowded=True, past_limit=True, max_age=CROSSING))
        largest = max(frame.bodies, key=lambda body: body.box.area)
        self.active[0].detections.append(Detection.of(largest, frame))

    def _link(self, detections: list[Detection], time: float) -> None:
        tracks = [each for each in self.active if not each.past_limit]
        members = self._note_merges(detections, tracks, time)
        crowded = [
            bool(walkers) or (still_merged(detection, detections, tracks) and not _emerges(detection, tracks))
            for detection, walkers in zip(detections, members, strict=True)
        ]
        links = [
            (mismatch, index, track)
            for track in tracks
            if track.max_age and not track.hidden
            for index, detection in enumerate(detections)
            if track.crowded == crowded[index] and (mismatch := track.mismatch(detection)) < 1
        ]
        unclaimed = dict(enumerate(detections))
        for _, index, track in sorted(links, key=lambda link: link[0]):
            if index in unclaimed and track.last.time < time:
                track.add(unclaimed.pop(index))
        for index, detection in unclaimed.items():
            if crowded[index]:
                stretch = min((slowdown(each.detections) for each in members[index]), default=1)
                self.active.append(
                    Track(next(self._ids), [detection], True, merged_until=time + MERGED * stretch)
                )
            elif not any(_is_piece_of(track, detection) for track in tracks):
                self.active.append(Track(next(self._ids), [detection]))

    @staticmethod
    def _note_merges(detections: list[Detection], tracks: list[Track], time: float) -> list[list[Track]]:
        """For each detection, the tracks that have run together in it. These end, or wait to come apart."""
        expected = [
            (track, track.expected(time))
            for track in tracks
            if track.established and not (track.crowded or track.hidden)
        ]
        members = [
            merging(
                detection, [track for track, box in expected if box.share_within(detection.place) > INSIDE]
            )
            for detection in detections
        ]
        for detection, walkers in zip(detections, members, strict=True):
            for track in walkers:
                track.max_age = CROSSING if pass_briskly(walkers, detection) else 0
        return members

    def _rejoin_hidden(self, time: float) -> None:
        """Give a hidden walker the new track that alone has their place, looks and pace."""
        for track in [each for each in self.active if each.hidden]:
            heirs = [
                other
                for other in self.active
                if other.last.time == time
                and other.first.time > track.last.time
                and other.established
                and not other.crowded
                and other.velocity[0] * track.velocity[0] > SAME_PACE * track.velocity[0] ** 2
                and track.mismatch(other.last) < 1
            ]
            if len(heirs) == 1:
                self.active.remove(heirs[0])
                for detection in heirs[0].detections:
                    track.add(detection)


def _count_walkers(frame: Frame) -> int:
    boxes = [body.box for body in frame.bodies if body.box.height >= WALKER_HEIGHT]
    if frame.background is None or (foliage := frame.background.foliage) is None:
        return len(boxes)
    return sum(not foliage[box.mapped(1 / frame.picture.shrink).window()].all() for box in boxes)


def _is_over(track: Track, time: float) -> bool:
    return time - track.last.time > track.max_age or duration(track.detections) > LONGEST


def _emerges(detection: Detection, tracks: list[Track]) -> bool:
    return any(each.max_age == CROSSING and each.mismatch(detection) < CLEARLY for each in tracks)


def _is_piece_of(track: Track, detection: Detection) -> bool:
    """Whether a pole or a rail has cut this off the walker's body in the same frame."""
    last = track.last
    reach = PIECE_REACH * last.place.height
    return (
        last.time == detection.time
        and track.established
        and not last.cut
        and min(last.place.overlap(detection.place)) > -reach
        and last.area < LACKING * track.usual_area
        and last.area + detection.area < ONE_BODY * track.usual_area
    )
