"""Receive one connection's packets on their own thread, so that a slow analysis never builds up a delay."""

import math
import time
from collections import deque
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from threading import Condition, Thread
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from ..stages.decode import UnreadableError
from ..stages.decode.track import VideoTrack
from ..stages.decode.wall_clock import time_in_metadata
from .source import DECODER_THREADS

MOST_DELAY = 5.0
"""Seconds that a live packet may wait. Then all that wait are dropped, and the analysis starts from now."""
_MOST_BYTES = 64_000_000
_MOST_PACKETS = 1000
_LONGEST_KEY_WAIT = 10.0
"""Seconds to wait for a key frame after dropping packets. Some streams mark none."""
_FASTER_THAN_LIFE = 1.5
"""A pipe that delivers footage this many times faster than it plays carries a recording."""
_FASTEST_CAMERA = 60
"""Frames a second, for judging a pipe that states no rate."""


class Arrival(NamedTuple):
    packet: "av.Packet[Any]"
    moment: float
    """When it came, by `time.monotonic`."""


class Feed:
    """A live feed drops packets when too many wait. A recording is made to wait instead."""

    track: VideoTrack
    """Is there once the first packet is."""

    def __init__(self, connect: Callable[[], InputContainer], *, fps: float | None, piped: bool) -> None:
        self.is_file = False
        self.is_recording = False
        self.created: datetime | None = None
        self.opened = math.inf
        """When FFmpeg had finished its first look at the stream, by `time.monotonic`."""
        self.dropped = 0
        self.ended = False
        self.failure: str | None = None
        """Why it ended, unless the other side simply had no more."""
        self._piped = piped
        self._waiting: deque[Arrival] = deque()
        self._bytes = 0
        self._changed = Condition()
        self._closed = False
        self._key_wait_ends = -math.inf
        # Nothing can interrupt the reading of a silent pipe, so this thread must not keep the program alive.
        self._thread = Thread(target=self._run, args=(connect, fps), daemon=True)
        self._thread.start()

    @property
    def exhausted(self) -> bool:
        return self.ended and not self._waiting

    def take(self, timeout: float) -> Arrival | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self.ended, timeout)
            if not self._waiting:
                return None
            arrival = self._waiting.popleft()
            self._bytes -= arrival.packet.size
            self._changed.notify_all()
            return arrival

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join(timeout=0.5)

    def _run(self, connect: Callable[[], InputContainer], fps: float | None) -> None:
        try:
            with connect() as container:
                self.track = VideoTrack(container, Path("the stream"), fps=fps, threads=DECODER_THREADS)
                self.is_file = self.is_recording = (container.size or 0) > 0
                self.created = time_in_metadata(container.metadata)
                self._receive(container)
        except (av.FFmpegError, OSError) as error:
            # The error's full text holds the address, with its password.
            self.failure = "it did not answer in time" if isinstance(error, av.ExitError) else error.strerror
        except UnreadableError as error:
            self.failure = error.reason
        finally:
            with self._changed:
                self.ended = True
                self._changed.notify_all()

    def _receive(self, container: InputContainer) -> None:
        footage = reading = 0.0
        stamp = None
        self.opened = resumed = time.monotonic()
        for packet in container.demux(self.track.stream):
            if self._closed:
                return
            if not packet.size:
                continue
            arrival = Arrival(packet, time.monotonic())
            if self._piped and not self.is_file:
                reading += arrival.moment - resumed
                footage += self._duration(packet, stamp)
                self.is_recording, stamp = footage > _FASTER_THAN_LIFE * reading, packet.dts
            self._put(arrival)
            resumed = time.monotonic()

    def _duration(self, packet: "av.Packet[Any]", earlier_stamp: int | None) -> float:
        if self.track.has_stamps and packet.dts is not None and earlier_stamp is not None:
            return min(max((packet.dts - earlier_stamp) * self.track.time_base, 0), 1)
        return self.track.interval if self.track.rate_known else 1 / _FASTEST_CAMERA

    def _put(self, arrival: Arrival) -> None:
        with self._changed:
            if self.is_recording:
                self._changed.wait_for(lambda: self._closed or not self._is_full())
            elif self._is_full() or (self._waiting and arrival.moment - self._waiting[0].moment > MOST_DELAY):
                self.dropped += len(self._waiting)
                self._waiting.clear()
                self._bytes, self._key_wait_ends = 0, arrival.moment + _LONGEST_KEY_WAIT
            if arrival.moment < self._key_wait_ends and not arrival.packet.is_keyframe:
                self.dropped += 1
                return
            self._key_wait_ends = -math.inf
            self._waiting.append(arrival)
            self._bytes += arrival.packet.size
            self._changed.notify_all()

    def _is_full(self) -> bool:
        return self._bytes > _MOST_BYTES or len(self._waiting) >= _MOST_PACKETS
