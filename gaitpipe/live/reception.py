"""Decode a feed into footage: one stretch after another, each of one picture size and with no long stall."""

import math
import time
from collections import deque
from collections.abc import Iterator
from datetime import datetime, timedelta
from threading import Event

from ..stages.decode import DecodedFrame, Footage
from ..stages.decode.clock import Clock, Stamped, timed
from ..stages.decode.continuity import Continuity
from ..stages.decode.repeats import once_for_repeats
from ..stages.reason import Reason
from . import feed as feeds
from .camera import RATE_ASSUMED, Camera

BUSY_STALL = 8.0
"""Seconds to wait for a stalled camera in which somebody was moving, before their walk is judged as it is."""
BEHIND = 3.0
"""Seconds of delay beyond which frames are left out, so as to catch up without losing whole walks."""
_THINNED_STEP = 0.095
"""Seconds from frame to frame meanwhile. Gait can still be read at that rate."""
_FIRST_RUSH = 0.1
"""Seconds within which the frames that FFmpeg read while opening the stream all seem to arrive."""
_FIRST_BURST = 3.0
"""Seconds of footage that a live pipe may hold at the start, and then seem to be a recording."""
_STOP_CHECK = 0.2
"""Seconds."""
_BEHIND = Reason(
    "behind", "the analysis is behind, so frames are being dropped. Use a smaller stream, or fewer cameras."
)


class Reception(Footage):
    """Each iteration gives the next stretch, in the camera's framing. Times go on from one to the next."""

    def __init__(self, feed: feeds.Feed, camera: Camera, breaks: deque[float], stop: Event) -> None:
        """`breaks` gets the time of the last frame before each stall or loss of packets."""
        self._feed, self._camera, self._breaks, self._stop = feed, camera, breaks, stop
        self._decoding: Iterator[Stamped] = iter(())
        self._next: Stamped | None = None
        self._clock: Clock | None = None
        self._arrived = 0.0
        self._flushed = False
        self._dropped = 0
        self.start = 0.0
        """The time to give the first frame."""
        self.time = 0.0
        """The time of the latest frame."""

    def wait(self, patience: float = math.inf) -> bool:
        """Return whether there is another picture, once that is known or no packet comes for `patience`."""
        since = time.monotonic()
        while not self._stop.is_set():
            self._next = self._next or next(self._decoding, None)
            if self._next or self._flushed:
                return self._next is not None
            if arrival := self._feed.take(_STOP_CHECK):
                self._note_break(arrival)
                self._arrived, since = arrival.moment, time.monotonic()
                self._decoding = self._feed.track.pictures(arrival.packet)
            elif self._feed.exhausted:
                self._flushed = True
                self._decoding = self._feed.track.pictures(None) if self._arrived else iter(())
            elif time.monotonic() - since > patience:
                break
        return False

    def __iter__(self) -> Iterator[DecodedFrame]:
        self._clock = self._clock or Clock(interval=self._feed.track.interval)
        reshape, passed = once_for_repeats(self._camera.pipeline.framing.reshape), -math.inf
        for decoded in timed(self._pictures(), self._clock):
            self.time = self.start + decoded.time
            recorded = self.recorded = self._date()
            is_live = not (self._feed.is_recording or self._feed.ended)
            if is_live and self.time - passed < _THINNED_STEP and self._feed.delay > BEHIND:
                self._camera.warn(_BEHIND)
                continue
            if self._feed.is_recording and not self._feed.track.rate_known and decoded.time > _FIRST_BURST:
                self._camera.warn(RATE_ASSUMED)
            passed, frame = self.time, DecodedFrame(self.time, reshape(decoded.picture))
            self._camera.see(frame, recorded and recorded + timedelta(seconds=self.time))
            yield frame

    def _pictures(self) -> Iterator[Stamped]:
        continuity, shape = Continuity(), None
        while self.wait(feeds.STALL) or (continuity.moving and self.wait(BUSY_STALL - feeds.STALL)):
            assert self._next is not None
            stamp, picture = self._next
            if picture.shape != (shape := shape or picture.shape):
                size = f"{picture.shape[1]}x{picture.shape[0]}"
                self._camera.warn(Reason("size_changed", f"the picture is now {size}."))
                return
            self._next = None
            continuity.see(picture)
            yield Stamped(self._arrived if self._is_timed_by_arrival() else stamp, picture)

    def _is_timed_by_arrival(self) -> bool:
        """That is so of a live stream that has neither timestamps nor a rate, as MJPEG."""
        feed = self._feed
        return not (feed.track.rate_known or feed.is_recording or self._arrived < feed.opened + _FIRST_RUSH)

    def _note_break(self, arrival: feeds.Arrival) -> None:
        if self._feed.dropped > self._dropped:
            self._camera.warn(_BEHIND)
        if self._arrived and (
            self._feed.dropped > self._dropped or arrival.moment - self._arrived > feeds.STALL
        ):
            self._breaks.append(self.time)
        self._dropped = self._feed.dropped

    def _date(self) -> datetime | None:
        """Return when time 0 was. A camera's clock drifts, so a live picture is dated by its arrival."""
        if self._feed.is_recording and self._feed.created:
            return self._feed.created - timedelta(seconds=self.start)
        if self._feed.is_file or (self._feed.is_recording and self.recorded):
            return self.recorded
        age = time.monotonic() - self._arrived + self._feed.track.held
        return datetime.now().astimezone() - timedelta(seconds=age + self.time)
