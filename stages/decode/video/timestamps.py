"""Turn a video's timestamps, whatever their faults, into strictly increasing seconds."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from ...arrays import Gray
from ...chroma import Chroma
from ..continuity import Continuity
from ..footage import USUAL_RATE, DecodedFrame

_LEAP = 1.0
"""Seconds by which timestamps must jump, back or forward, for the clock to have been set."""
_MOST_ROGUES = 3
"""Frames in a row that may bear a wild timestamp. More of them are a change of the clock."""
_BURST_STEP = 0.0025
_SLOW_BURST_STEP = 0.008
"""Seconds. Frames this close were stamped on arrival. The second holds for a stated rate of 25 or less."""
_LONGEST_BURST = 32
"""Frames. They are held back until the burst ends, so this bounds the memory and the delay."""
_SLOWEST_STEP = 0.2
"""Seconds. A burst is spread no thinner than this: a longer pause beside it is a real one."""


class Stamped(NamedTuple):
    stamp: float | None
    """Seconds on the recorder's clock."""
    picture: Gray
    chroma: Chroma | None = None


class Clock:
    def __init__(self, *, interval: float, origin: float | None = None) -> None:
        """
        Args:
            interval: The seconds from frame to frame wherever timestamps don't tell.
            origin: The timestamp of time 0, if that is not the first frame's.
        """
        self.interval = interval
        self._origin = origin
        self._last: float | None = None
        self._step = interval

    def tick(self, stamp: float | None) -> float:
        """Return the time of the next frame."""
        time = 0.0 if self._last is None else self._last + self.interval
        if stamp is not None:
            if self._origin is None or stamp - self._origin < time - _LEAP - self.interval:
                self._origin = stamp - time
            elif self._last is None or stamp - self._origin > self._last + 1e-6:
                time = stamp - self._origin
        if self._last is not None:
            self._step = time - self._last
        self._last = time
        return time

    def leaps_to(self, stamp: float | None) -> bool:
        """Whether the next frame is stamped far later than the pace of the last would have it."""
        if stamp is None or self._origin is None or self._last is None:
            return False
        return stamp - self._origin - self._last > max(_LEAP, 10 * self._step)

    def restart(self) -> None:
        """Take the next frame to follow the last, whatever its timestamp."""
        self._origin = None


def timed(frames: Iterable[Stamped], clock: Clock) -> Iterator[DecodedFrame]:
    """Give each picture its time. Frames are held back only while their timestamps are in doubt."""
    continuity = Continuity()
    for stamp, picture, chroma in _spread_bursts(
        _drop_rogues(frames, clock.interval), clock.interval
    ):
        # A recorder that pauses leaves a real gap. If a movement goes straight on, only the clock was set.
        if clock.leaps_to(stamp) and continuity.moving and continuity.leads_to(picture):
            clock.restart()
        continuity.see(picture)
        yield DecodedFrame(clock.tick(stamp), picture, chroma)


def _drop_rogues(frames: Iterable[Stamped], interval: float) -> Iterator[Stamped]:
    """Take the timestamp off a frame that jumps away while the next ones go on from those before it."""
    source = iter(frames)
    ahead: deque[Stamped] = deque()
    last: float | None = None
    while frame := ahead.popleft() if ahead else next(source, None):
        stamp = frame.stamp
        if stamp is not None and last is not None and not last <= stamp <= last + 2 * interval:
            ahead.extend(islice(source, _MOST_ROGUES - len(ahead)))
            reach = stamp if stamp > last else last + _LEAP
            if any(later.stamp is not None and last < later.stamp < reach for later in ahead):
                stamp = None
        last = last if stamp is None else stamp
        yield frame._replace(stamp=stamp)


def _spread_bursts(frames: Iterable[Stamped], interval: float) -> Iterator[Stamped]:
    """Space the frames of each burst evenly over the pauses before and after it."""
    before: float | None = None
    usual = interval if _BURST_STEP < interval <= _SLOWEST_STEP else 1 / USUAL_RATE
    for burst, after in _bursts(frames, min(max(_BURST_STEP, interval / 5), _SLOW_BURST_STEP)):
        first, count = burst[0].stamp, len(burst)
        if first is not None and count > 1:
            if after is None or not 0 < after - first <= count * _SLOWEST_STEP:
                after = first + count * usual
            if before is not None and 0 <= first - before <= count * _SLOWEST_STEP:
                first = before + (after - before) / (count + 1)
            usual = (after - first) / count
            burst = [each._replace(stamp=first + index * usual) for index, each in enumerate(burst)]
        yield from burst
        before = burst[-1].stamp


def _bursts(frames: Iterable[Stamped], step: float) -> Iterator[tuple[list[Stamped], float | None]]:
    """Yield each run of frames that are stamped within `step` of one another, and the next timestamp.

    A run that is too long for a burst is fast footage, and its frames come singly.
    """
    run: list[Stamped] = []
    last, length = None, 0
    for frame in frames:
        if frame.stamp is None or last is None or not 0 <= frame.stamp - last < step:
            if run:
                yield run, frame.stamp
            run, length = [], 0
        run.append(frame)
        last, length = frame.stamp, length + 1
        if length > _LONGEST_BURST:
            yield from (([each], None) for each in run)
            run = []
    if run:
        yield run, None
