"""Turn a video's timestamps, whatever their faults, into strictly increasing seconds.

`timed` mends three faults, in this order:

- An *outlier* is a frame whose timestamp jumps away, while the next frames go on as before.
- A *burst* is several frames with nearly the same timestamp. A recorder stamped them as they
  arrived, after the network had stalled.
- The recorder's clock was set, so that all later timestamps are shifted.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from ...arrays import Gray
from ...chroma import Chroma
from ..continuity import Continuity
from ..footage import USUAL_RATE, DecodedFrame

_JUMP = 1.0
"""Seconds by which timestamps must jump, back or forward, for the clock to have been set."""
_JUMP_IN_STEPS = 10
"""A jump forward must also be longer than this many of the latest steps from frame to frame."""
_SAME_TIME = 1e-6
"""Seconds. A timestamp must advance by more than this to be believed."""
_MOST_OUTLIERS = 3
"""The most outliers in a row. More of them mean that the clock was set."""
_BURST_STEP = 0.0025
"""Seconds. Frames closer than this are a burst, whatever the stated rate."""
_SLOW_BURST_STEP = 0.008
"""Seconds. Frames closer than this are a burst, if the stated rate is 25 or less."""
_LONGEST_BURST = 32
"""Frames. They are held back until the burst ends, so this bounds the memory and the delay."""
_SLOWEST_STEP = 0.2
"""Seconds. A burst is spread no thinner than this: a longer pause beside it is a real one."""


class Stamped(NamedTuple):
    """A picture with its timestamp as the video gives it, which may be wrong or missing."""

    stamp: float | None
    """Seconds on the recorder's clock."""
    picture: Gray
    chroma: Chroma | None = None


class Clock:
    """Gives each frame a time after the last one's, by its timestamp if that can be believed."""

    def __init__(self, *, interval: float, origin: float | None = None) -> None:
        """
        Args:
            interval: The seconds from frame to frame wherever timestamps don't tell.
            origin: The timestamp of time 0, if that is not the first frame's.
        """
        self.interval = interval
        self._origin = origin
        self._last_time: float | None = None
        self._last_step = interval

    def tick(self, stamp: float | None) -> float:
        """Return the time of the next frame."""
        last = self._last_time
        time = 0.0 if last is None else last + self.interval
        if stamp is not None:
            if self._origin is None or stamp - self._origin < time - _JUMP - self.interval:
                # This is the first timestamp, or the clock was set back. Count on from here.
                self._origin = stamp - time
            elif last is None or stamp - self._origin > last + _SAME_TIME:
                time = stamp - self._origin
        if last is not None:
            self._last_step = time - last
        self._last_time = time
        return time

    def leaps_to(self, stamp: float | None) -> bool:
        """Whether the next frame is stamped far later than the pace so far would have it."""
        if stamp is None or self._origin is None or self._last_time is None:
            return False
        step = stamp - self._origin - self._last_time
        return step > max(_JUMP, _JUMP_IN_STEPS * self._last_step)

    def restart(self) -> None:
        """Take the next frame to follow the last, whatever its timestamp."""
        self._origin = None


def timed(frames: Iterable[Stamped], clock: Clock) -> Iterator[DecodedFrame]:
    """Give each picture its time. Frames are held back only while their timestamps are in doubt."""
    frames = _unstamp_outliers(frames, clock.interval)
    frames = _spread_bursts(frames, clock.interval)
    continuity = Continuity()
    for stamp, picture, chroma in frames:
        # A recorder that pauses leaves a real gap. If a movement goes straight on across the gap,
        # then only the clock was set.
        if clock.leaps_to(stamp) and continuity.moving and continuity.leads_to(picture):
            clock.restart()
        continuity.see(picture)
        yield DecodedFrame(clock.tick(stamp), picture, chroma)


def _unstamp_outliers(frames: Iterable[Stamped], interval: float) -> Iterator[Stamped]:
    """Take the timestamp off each outlier, so that the clock places it after the frame before."""
    source = iter(frames)
    ahead: deque[Stamped] = deque()
    last: float | None = None
    while True:
        frame = ahead.popleft() if ahead else next(source, None)
        if frame is None:
            return
        stamp = frame.stamp
        if stamp is not None and last is not None and not last <= stamp <= last + 2 * interval:
            ahead.extend(islice(source, _MOST_OUTLIERS - len(ahead)))
            if _is_outlier(stamp, last, ahead):
                stamp = None
        if stamp is not None:
            last = stamp
        yield frame._replace(stamp=stamp)


def _is_outlier(stamp: float, last: float, ahead: Iterable[Stamped]) -> bool:
    """Whether one of the frames `ahead` goes on from the `last` timestamp, and not from `stamp`."""
    limit = stamp if stamp > last else last + _JUMP
    return any(later.stamp is not None and last < later.stamp < limit for later in ahead)


def _spread_bursts(frames: Iterable[Stamped], interval: float) -> Iterator[Stamped]:
    """Space the frames of each burst evenly over the pauses before and after it."""
    burst_step = min(max(_BURST_STEP, interval / 5), _SLOW_BURST_STEP)
    step = interval if _BURST_STEP < interval <= _SLOWEST_STEP else 1 / USUAL_RATE
    before: float | None = None
    for burst, after in _bursts(frames, burst_step):
        start = burst[0].stamp
        count = len(burst)
        if start is not None and count > 1:
            longest_pause = count * _SLOWEST_STEP
            if after is None or not 0 < after - start <= longest_pause:
                after = start + count * step
            if before is not None and 0 <= start - before <= longest_pause:
                start = before + (after - before) / (count + 1)
            step = (after - start) / count
            burst = [each._replace(stamp=start + index * step) for index, each in enumerate(burst)]
        yield from burst
        before = burst[-1].stamp


def _bursts(frames: Iterable[Stamped], step: float) -> Iterator[tuple[list[Stamped], float | None]]:
    """Yield each run of frames that are less than `step` apart, with the timestamp after it.

    An ordinary frame is a run of one. So is each frame of a run that is too long for a burst,
    since that is just fast footage.
    """
    pending: list[Stamped] = []
    run_length = 0
    last: float | None = None
    for frame in frames:
        joins_run = frame.stamp is not None and last is not None and 0 <= frame.stamp - last < step
        if not joins_run:
            if pending:
                yield pending, frame.stamp
            pending = []
            run_length = 0
        pending.append(frame)
        run_length += 1
        last = frame.stamp
        if run_length > _LONGEST_BURST:
            for each in pending:
                yield [each], None
            pending = []
    if pending:
        yield pending, None
