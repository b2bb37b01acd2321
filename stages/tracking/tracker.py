"""Link bodies from frame to frame. In doubt a track ends: two people must never share one.

This is tracking by detection: each track predicts its next place at a constant velocity, and
detections go to tracks greedily, the best match first. `State` names what may happen to a track in
between.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..frame import Frame
from ..segment.targets import is_small
from .detection import Detection, duration
from .merging import find_merged
from .track import State, Track

MOST_WALKERS = 24
"""The most bodies in view that are followed. Leaves, and bodies too small to use, don't count."""
LONGEST = 60.0
"""Seconds. A longer track goes on as a new one, which bounds memory."""


class _Link(NamedTuple):
    """A way to carry on a track."""

    track: Track
    number: int
    """Which of the frame's detections it would take."""
    mismatch: float


class Tracker:
    """Follows the bodies in one piece of footage. `active` holds the tracks that haven't ended."""

    def __init__(self) -> None:
        self.active: list[Track] = []

    def follow(self, frames: Iterable[Frame]) -> Iterator[Track]:
        """Yield each track once its body has gone or stopped."""
        shot = 0
        for frame in frames:
            yield from self._end_expired(frame.time, after_cut=frame.shot != shot)
            shot = frame.shot
            if _count_walkers(frame) > MOST_WALKERS:
                followed = [track for track in self.active if track.state is not State.PAST_LIMIT]
                for track in followed:
                    yield self._end(track)
                self._note_crowd(frame)
            elif frame.bodies:
                self._link([Detection.of(body, frame) for body in frame.bodies])
                self._rejoin_hidden(frame.time)
                yield from self._end_at_stops()
        for track in list(self.active):
            yield self._end(track)

    def _end(self, track: Track) -> Track:
        self.active.remove(track)
        return track

    def _in_state(self, *states: State) -> list[Track]:
        return [track for track in self.active if track.state in states]

    def _end_expired(self, time: float, *, after_cut: bool) -> Iterator[Track]:
        """End the tracks that have been unseen or followed for too long, or all after a cut."""
        for track in list(self.active):
            if track.state is State.FOLLOWED and track.is_overdue(time):
                track.hide()
            if after_cut or track.is_overdue(time) or duration(track.detections) > LONGEST:
                yield self._end(track)

    def _note_crowd(self, frame: Frame) -> None:
        """Keep the largest of too many bodies, so that the skipped stretch can be pointed out."""
        if not self.active:
            self.active.append(Track([], State.PAST_LIMIT))
        largest = max(frame.bodies, key=lambda body: body.box.area)
        self.active[0].add(Detection.of(largest, frame))

    def _link(self, detections: list[Detection]) -> None:
        """Give each of one frame's detections to a track, or start one with it."""
        merged = find_merged(detections, self.active)
        unclaimed = dict(enumerate(detections))
        links = self._possible_links(detections, merged)
        for track, number, _ in sorted(links, key=lambda link: link.mismatch):
            track_is_free = track.last.time < detections[number].time
            if number in unclaimed and track_is_free:
                track.add(unclaimed.pop(number))
        for number, detection in unclaimed.items():
            state = State.MERGED if merged[number] else State.FOLLOWED
            self.active.append(Track([detection], state))

    def _possible_links(self, detections: list[Detection], merged: list[bool]) -> list[_Link]:
        """Pair tracks with detections that fit them. Only a merged track takes a merged one."""
        links = []
        for track in self._in_state(State.FOLLOWED, State.CROSSING, State.MERGED):
            for number, detection in enumerate(detections):
                if merged[number] != (track.state is State.MERGED):
                    continue
                mismatch = track.mismatch(detection)
                if mismatch < 1:
                    links.append(_Link(track, number, mismatch))
        return links

    def _rejoin_hidden(self, time: float) -> None:
        """Join each hidden walker to the new track that carries them on, if exactly one does."""
        for hidden in self._in_state(State.HIDDEN):
            in_view = [track for track in self._in_state(State.FOLLOWED) if track.last.time == time]
            sequels = [track for track in in_view if _carries_on(track, hidden)]
            if len(sequels) == 1:
                self.active.remove(sequels[0])
                for detection in sequels[0].detections:
                    hidden.add(detection)

    def _end_at_stops(self) -> Iterator[Track]:
        """End the track of each walker who has stopped. A new one follows them as they stand."""
        for track in self._in_state(State.FOLLOWED):
            stop = track.stops.standing_from(track.detections)
            if stop is not None:
                self.active.append(Track(track.detections[stop:]))
                del track.detections[stop:]
                yield self._end(track)


def _carries_on(track: Track, hidden: Track) -> bool:
    """Whether a track began after a walker was hidden, and has their direction, place and looks."""
    if track.first.time <= hidden.last.time or not track.established:
        return False
    same_direction = track.velocity.across * hidden.velocity.across > 0
    return same_direction and hidden.mismatch(track.last) < 1


def _count_walkers(frame: Frame) -> int:
    """Count the bodies that are tall enough for a walk, and don't lie wholly within foliage."""
    boxes = [body.box for body in frame.bodies if not is_small(body)]
    if frame.background is None or frame.background.foliage is None:
        return len(boxes)
    foliage = frame.background.foliage
    windows = [box.mapped(1 / frame.picture.shrink).window() for box in boxes]
    return len([window for window in windows if not foliage[window].all()])
