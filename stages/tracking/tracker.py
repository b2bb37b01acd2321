"""Link bodies from frame to frame. In doubt a track ends: two people must never share one.

This is tracking by detection: each track predicts its next place at a constant velocity, and detections go
to tracks greedily, the best match first. `State` names what may happen to a track in between.
"""

from collections.abc import Iterable, Iterator

from ..frame import Frame
from ..segment.blobs import WALKER_HEIGHT
from .detection import Detection, duration
from .merging import find_merged
from .track import State, Track

MOST_WALKERS = 24
"""The most bodies in view that are followed. Leaves and what is too small for a walk don't count."""
LONGEST = 60.0
"""Seconds. A longer track goes on as a new one, which bounds memory."""


class Tracker:
    def __init__(self) -> None:
        self.active: list[Track] = []

    def follow(self, frames: Iterable[Frame]) -> Iterator[Track]:
        """Yield each track once its body has gone or stopped."""
        shot = 0
        for frame in frames:
            for track in list(self.active):
                if track.state is State.FOLLOWED and track.is_overdue(frame.time):
                    track.hide()
                if (
                    frame.shot != shot
                    or track.is_overdue(frame.time)
                    or duration(track.detections) > LONGEST
                ):
                    yield from self._end([track])
            shot = frame.shot
            if _count_walkers(frame) > MOST_WALKERS:
                yield from self._end(
                    [each for each in self.active if each.state is not State.PAST_LIMIT]
                )
                self._skip(frame)
            elif frame.bodies:
                self._link([Detection.of(body, frame) for body in frame.bodies])
                self._rejoin_hidden(frame.time)
                yield from self._end_at_stops()
        yield from self._end(list(self.active))

    def _end(self, tracks: list[Track]) -> Iterator[Track]:
        for track in tracks:
            self.active.remove(track)
            yield track

    def _in_state(self, *states: State) -> list[Track]:
        return [each for each in self.active if each.state in states]

    def _skip(self, frame: Frame) -> None:
        """Note a frame with too many bodies by its largest, so that the stretch can be pointed out."""
        if not self.active:
            self.active.append(Track([], State.PAST_LIMIT))
        self.active[0].add(Detection.of(max(frame.bodies, key=lambda body: body.box.area), frame))

    def _link(self, detections: list[Detection]) -> None:
        """Give each of one frame's detections to a track, or start one with it."""
        merged = find_merged(detections, self.active)
        links = [
            (mismatch, index, track)
            for track in self._in_state(State.FOLLOWED, State.CROSSING, State.MERGED)
            for index, detection in enumerate(detections)
            if merged[index] == (track.state is State.MERGED)
            and (mismatch := track.mismatch(detection)) < 1
        ]
        unclaimed = dict(enumerate(detections))
        for _, index, track in sorted(links, key=lambda link: link[0]):
            if index in unclaimed and track.last.time < detections[index].time:
                track.add(unclaimed.pop(index))
        for index, detection in unclaimed.items():
            self.active.append(
                Track([detection], State.MERGED if merged[index] else State.FOLLOWED)
            )

    def _rejoin_hidden(self, time: float) -> None:
        """Give a hidden walker the new track that alone has their place, looks and direction."""
        for track in self._in_state(State.HIDDEN):
            heirs = [
                other
                for other in self._in_state(State.FOLLOWED)
                if other.last.time == time
                and other.first.time > track.last.time
                and other.established
                and other.velocity[0] * track.velocity[0] > 0
                and track.mismatch(other.last) < 1
            ]
            if len(heirs) == 1:
                self.active.remove(heirs[0])
                for detection in heirs[0].detections:
                    track.add(detection)

    def _end_at_stops(self) -> Iterator[Track]:
        """End the track of each walker who has stopped. A new one follows them as they stand."""
        for track in self._in_state(State.FOLLOWED):
            if stop := track.stops.standing_from(track.detections):
                self.active.append(Track(track.detections[stop:]))
                del track.detections[stop:]
                yield from self._end([track])


def _count_walkers(frame: Frame) -> int:
    boxes = [body.box for body in frame.bodies if body.box.height >= WALKER_HEIGHT]
    if frame.background is None or (foliage := frame.background.foliage) is None:
        return len(boxes)
    return sum(not foliage[box.mapped(1 / frame.picture.shrink).window()].all() for box in boxes)
