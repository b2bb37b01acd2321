"""Decode and date the packets of one connection, as footage for the pipeline."""

import math
import time
from collections import deque
from collections.abc import Iterator
from datetime import datetime, timedelta
from threading import Event

from ...stages.decode import DecodedFrame, Footage
from ...stages.decode.continuity import Continuity
from ...stages.decode.video.timestamps import Clock, Stamped, timed
from ...stages.reason import Reason
from ..camera import RATE_ASSUMED, Camera
from ..memory import give_back_memory
from . import receiver as receiving
from .receiver import FALLING_BEHIND, Arrival, Receiver

BUSY_STALL = 8.0
"""Seconds to wait for a camera that stalled while somebody moved, before their walk is ended."""
BEHIND = 3.0
"""Seconds of delay beyond which frames are left out, to catch up without losing whole walks."""
_THINNED_STEP = 0.095
"""Seconds from frame to frame meanwhile. Gait can still be read at that rate."""
_OPENING_BURST = 0.1
"""Seconds within which all the frames that FFmpeg read while opening the stream seem to arrive."""
_PIPE_BACKLOG = 3.0
"""Seconds of footage that a live pipe may hold at the start, and so seem to be a recording."""
_STOP_CHECK = 0.2
"""Seconds between checks whether to stop."""


class StreamFootage(Footage):
    """The frames of one connection, in the camera's framing.

    An iteration ends when the stream stalls or changes its size. The next iteration goes on from
    there, and so do its times.

    Args:
        breaks: Is given the time of the last frame before each stall or loss of packets.
    """

    def __init__(
        self, receiver: Receiver, camera: Camera, breaks: deque[float], stop: Event
    ) -> None:
        self.start = 0.0
        """The time to give the first frame."""
        self.time = 0.0
        """That of the latest frame."""
        self._receiver = receiver
        self._camera = camera
        self._breaks = breaks
        self._stop = stop
        self._clock: Clock | None = None
        self._decoded: Iterator[Stamped] = iter(())
        """The pictures of the latest packet."""
        self._next_picture: Stamped | None = None
        self._arrived_at = 0.0
        """When the latest packet came, by `time.monotonic`. It is 0 before the first."""
        self._is_flushed = False

    def wait_for_picture(self, patience: float = math.inf) -> bool:
        """Return whether another picture comes. Give up after so many seconds without a packet."""
        waiting_since = time.monotonic()
        while not self._stop.is_set():
            if self._next_picture is None:
                self._next_picture = next(self._decoded, None)
            if self._next_picture is not None:
                return True
            if self._is_flushed:
                return False

            arrival = self._receiver.take(_STOP_CHECK)
            if arrival:
                waiting_since = time.monotonic()
                self._decode(arrival)
            elif self._receiver.is_exhausted:
                self._flush()
            elif time.monotonic() - waiting_since > patience:
                break
        return False

    def __iter__(self) -> Iterator[DecodedFrame]:
        receiver = self._receiver
        if self._clock is None:
            self._clock = Clock(interval=receiver.reader.interval)
        reshape = self._camera.pipeline.framing.reshaper()
        last_given = -math.inf
        for decoded in timed(self._pictures(), self._clock):
            self.time = self.start + decoded.time
            self.recorded = self._date()
            if self.time - last_given < _THINNED_STEP and self._is_behind():
                self._camera.warn(FALLING_BEHIND)
                continue
            is_surely_recording = receiver.is_recording and decoded.time > _PIPE_BACKLOG
            if is_surely_recording and not receiver.reader.rate_known:
                self._camera.warn(RATE_ASSUMED)

            last_given = self.time
            frame = reshape(decoded._replace(time=self.time))
            filmed = self.recorded + timedelta(seconds=self.time) if self.recorded else None
            self._camera.see(frame, filmed)
            give_back_memory()
            yield frame

    def _decode(self, arrival: Arrival) -> None:
        if self._arrived_at and arrival.moment - self._arrived_at > receiving.STALL:
            self._breaks.append(self.time)
        self._arrived_at = arrival.moment
        self._decoded = self._receiver.reader.pictures(arrival.packet)

    def _flush(self) -> None:
        """Take the pictures that the decoder still holds."""
        self._is_flushed = True
        if self._arrived_at:
            self._decoded = self._receiver.reader.pictures(None)

    def _pictures(self) -> Iterator[Stamped]:
        """Yield the pictures up to the next stall or change of size."""
        continuity = Continuity()
        first_shape = None
        while self._wait_through_short_stall(continuity):
            assert self._next_picture is not None
            stamp, picture, chroma = self._next_picture
            if first_shape is None:
                first_shape = picture.shape
            if picture.shape != first_shape:
                height, width = picture.shape[:2]
                self._camera.warn(Reason("size_changed", f"the picture is now {width}x{height}."))
                return
            self._next_picture = None
            continuity.see(picture)
            if self._is_timed_by_arrival():
                stamp = self._arrived_at
            yield Stamped(stamp, picture, chroma)

    def _wait_through_short_stall(self, continuity: Continuity) -> bool:
        """Wait for a picture, and for longer if somebody is in the middle of a walk."""
        if self.wait_for_picture(receiving.STALL):
            return True
        return continuity.moving and self.wait_for_picture(BUSY_STALL - receiving.STALL)

    def _is_behind(self) -> bool:
        is_live = not (self._receiver.is_recording or self._receiver.ended)
        return is_live and self._receiver.delay > BEHIND

    def _is_timed_by_arrival(self) -> bool:
        """Whether it is a live stream with neither timestamps nor a rate, such as MJPEG."""
        receiver = self._receiver
        if receiver.reader.rate_known or receiver.is_recording:
            return False
        return self._arrived_at >= receiver.opened_at + _OPENING_BURST

    def _date(self) -> datetime | None:
        """Return when time 0 was. Cameras' clocks drift, so a live picture goes by its arrival."""
        receiver = self._receiver
        if receiver.is_recording and receiver.created:
            return receiver.created - timedelta(seconds=self.start)
        if receiver.is_file or (receiver.is_recording and self.recorded):
            return self.recorded
        age = time.monotonic() - self._arrived_at + receiver.reader.held
        return datetime.now().astimezone() - timedelta(seconds=age + self.time)
