"""Decode a feed into footage: one stretch after another, each of one picture size and without a stall."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from threading import Event

from av import VideoFrame

from ..stages.decode import DecodedFrame, Footage
from ..stages.decode.clock import Clock, Stamped, timed
from ..stages.decode.footage import check_size
from ..stages.decode.luma import Straightener
from .feed import Feed

STALL = 2.5
"""Seconds without a picture after which a stretch ends, so that no walk waits for a camera to come back."""
BEHIND = 1.5
"""Seconds of delay beyond which frames are left out, so as to catch up without losing whole walks."""
_THINNED_STEP = 0.095
"""Seconds from frame to frame meanwhile. Gait can still be read at that rate."""
_FIRST_RUSH = 0.1
"""Seconds within which the frames that FFmpeg read while opening the stream all seem to arrive."""
_BEHIND_NOTICE_EVERY = 60.0
_STOP_CHECK = 0.2
"""Seconds."""


class Reception(Footage):
    """Each iteration gives the next stretch. Times go on from one to the next."""

    def __init__(self, feed: Feed, *, tell: Callable[[str, str], None], stop: Event) -> None:
        """`tell` is given the code and text of each notice."""
        self._feed = feed
        self._tell = tell
        self._stop = stop
        self._decoded: deque[VideoFrame] = deque()
        self._clock: Clock | None = None
        self._arrived = 0.0
        self._flushed = False
        self._thinned = self._told_of = 0
        self._next_notice = -math.inf
        self.start = 0.0
        """The time to give the first frame."""
        self.time = 0.0
        """The time of the latest frame."""

    def wait(self, patience: float = math.inf) -> bool:
        """Return whether there is another frame, once that is known or the `patience` is used up."""
        deadline = time.monotonic() + patience
        while not (self._decoded or self._flushed or self._stop.is_set()):
            if arrival := self._feed.take(_STOP_CHECK):
                self._arrived = arrival.moment
                self._decoded += self._feed.track.decode(arrival.packet)
            elif self._feed.exhausted:
                self._flushed = True
                self._decoded += self._feed.track.decode(None) if self._arrived else []
            elif time.monotonic() > deadline:
                break
        return bool(self._decoded) and not self._stop.is_set()

    def __iter__(self) -> Iterator[DecodedFrame]:
        self._clock = self._clock or Clock(interval=self._feed.track.interval)
        passed = -math.inf
        for decoded in timed(self._pictures(), self._clock):
            self.time = self.start + decoded.time
            delay = time.monotonic() - self._arrived
            self._set_wall_clock(delay)
            is_live = not (self._feed.is_recording or self._feed.ended)
            if is_live and delay > BEHIND and self.time - passed < _THINNED_STEP:
                self._thinned += 1
            else:
                passed = self.time
                yield DecodedFrame(self.time, decoded.picture)
            self._tell_of_drops()

    def _pictures(self) -> Iterator[Stamped]:
        track, first = self._feed.track, self._decoded[0]
        straighten = Straightener(first, pixel_aspect=track.pixel_aspect)
        check_size(Path("the stream"), *straighten.size)
        while self.wait(STALL):
            frame = self._decoded[0]
            if (frame.width, frame.height) != (first.width, first.height):
                self._tell("size_changed", f"the picture is now {frame.width}x{frame.height}.")
                return
            self._decoded.popleft()
            yield Stamped(self._stamp(frame), straighten(frame))
        if not (self._flushed or self._stop.is_set()):
            self._tell("stalled", f"stalled: no picture has come for {STALL:g} s. Waiting for more.")

    def _stamp(self, frame: VideoFrame) -> float | None:
        """A live stream that has neither timestamps nor a rate, as MJPEG, is timed by its arrival."""
        feed = self._feed
        if feed.track.rate_known or feed.is_recording or self._arrived < feed.opened + _FIRST_RUSH:
            return feed.track.stamp(frame)
        return self._arrived

    def _set_wall_clock(self, delay: float) -> None:
        """A camera's clock drifts, so a live picture is dated by its arrival."""
        if self._feed.is_recording and self._feed.created:
            self.recorded = self._feed.created - timedelta(seconds=self.start)
        elif self.recorded is None or not self._feed.is_recording:
            self.recorded = datetime.now().astimezone() - timedelta(seconds=delay + self.time)

    def _tell_of_drops(self) -> None:
        dropped = self._thinned + self._feed.dropped - self._told_of
        if dropped and time.monotonic() >= self._next_notice:
            self._told_of += dropped
            self._next_notice = time.monotonic() + _BEHIND_NOTICE_EVERY
            self._tell(
                "behind",
                f"the analysis is behind, so frames are being dropped ({dropped} since this was last said). "
                "Use a smaller stream, or fewer cameras.",
            )
