"""Receive one connection's packets on their own thread, so that a slow analysis never builds up a delay."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from threading import Condition, Thread
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from ...stages.decode.video.reader import VideoReader
from ...stages.decode.wall_clock import time_in_metadata
from ...stages.reason import Reason, ReasonedError
from ...stages.threads import usable_cores
from ..camera import Camera
from ..status import CONNECTED

PROMPTLY = {"analyzeduration": "1000000"}
"""FFmpeg would otherwise study a stream for five seconds before it gives the first frame."""
STALL = 2.5
"""Seconds without a packet after which a camera counts as stalled."""
MOST_DELAY = 8.0
"""Seconds that a live packet may wait. Then all that wait are dropped, and the analysis starts from now."""
_MOST_BYTES = 64_000_000
_MOST_PACKETS = 1000
_LONGEST_KEY_WAIT = 10.0
"""Seconds to wait for a key frame after dropping packets. Some streams mark none."""
_FASTER_THAN_LIFE = 1.5
"""A pipe that delivers footage this many times faster than it plays carries a recording."""
_FASTEST_CAMERA = 60
"""Frames a second, for judging a pipe that states no rate."""
_DECODER_THREADS = 2
"""Each further thread would hold back one more frame, and cameras share the cores among them anyway."""
_CONNECTED = Reason(CONNECTED, "connected.")
_STALLED = Reason("stalled", "stalled: its pictures have stopped coming. Waiting for more.")
FALLING_BEHIND = Reason(
    "behind",
    "the analysis is behind, so frames are being dropped. Use a smaller stream, or fewer cameras.",
)


class Opened(NamedTuple):
    container: InputContainer
    is_file: bool = False
    """Whether it has an end, and is to be read only once."""
    pace: Callable[[Iterator["av.Packet[Any]"]], Iterator["av.Packet[Any]"]] = iter
    """Evens out packets that come in bursts."""


Connect = Callable[[], AbstractContextManager[Opened]]


class Arrival(NamedTuple):
    packet: "av.Packet[Any]"
    moment: float
    """When it came, by `time.monotonic`."""


class Feed:
    """A live feed drops packets when too many wait. A recording is made to wait instead."""

    track: VideoReader
    """Is there once the first packet is."""

    def __init__(self, connect: Connect, camera: Camera, *, piped: bool) -> None:
        self.is_file = self.is_recording = self.ended = False
        self.created: datetime | None = None
        self.opened = math.inf
        """When FFmpeg had finished its first look at the stream, by `time.monotonic`."""
        self.failure: Reason | None = None
        """Why it ended, unless the other side simply had no more."""
        self._camera, self._piped = camera, piped
        self._waiting: deque[Arrival] = deque()
        self._bytes = 0
        self._changed = Condition()
        self._closed = False
        self._key_wait_ends = -math.inf
        # Nothing can interrupt the reading of a silent pipe, so this thread must not keep the program alive.
        self._thread = Thread(target=self._run, args=(connect,), daemon=True)
        self._thread.start()

    @property
    def exhausted(self) -> bool:
        return self.ended and not self._waiting

    @property
    def delay(self) -> float:
        """Seconds for which the oldest packet has waited for the analysis."""
        with self._changed:
            return time.monotonic() - self._waiting[0].moment if self._waiting else 0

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

    def _run(self, connect: Connect) -> None:
        pipeline = self._camera.pipeline
        try:
            with connect() as (container, self.is_file, pace):
                self.is_recording, self.created = self.is_file, time_in_metadata(container.metadata)
                self.track = VideoReader(
                    container,
                    Path("the stream"),
                    fps=pipeline.fps,
                    threads=min(_DECODER_THREADS, usable_cores()),
                    colour=pipeline.needs_colour,
                    analysed=None if pipeline.needs_colour else pipeline.framing,
                    live=True,
                )
                self._receive(pace(self._packets(container)))
        except ReasonedError as error:
            self.failure = error.reason
        except (av.FFmpegError, OSError) as error:
            self.failure = Reason("disconnected", f"it can't be read ({error.strerror})")
        except Exception as error:
            # Only the kind is told, since a library's own words might hold the address with its password.
            self.failure = Reason("crashed", f"reading it failed ({type(error).__name__})")
        finally:
            with self._changed:
                self.ended = True
                self._changed.notify_all()

    def _receive(self, packets: Iterator["av.Packet[Any]"]) -> None:
        footage = reading = 0.0
        stamp = None
        self.opened = resumed = time.monotonic()
        for packet in packets:
            arrival = Arrival(packet, time.monotonic())
            if self._piped and not self.is_file:
                reading += arrival.moment - resumed
                footage += self._duration(packet, stamp)
                self.is_recording, stamp = footage > _FASTER_THAN_LIFE * reading, packet.dts
            self._put(arrival)
            resumed = time.monotonic()

    def _packets(self, container: InputContainer) -> Iterator["av.Packet[Any]"]:
        while not self._closed:
            # A webcam on macOS says "try again" whenever its next picture isn't ready.
            # PyAV 18 may raise an IndexError at the end of a stream in which a further track has turned up.
            with suppress(BlockingIOError, IndexError):
                packets = takewhile(lambda _: not self._closed, container.demux(self.track.stream))
                yield from (packet for packet in packets if packet.size)
                return
            time.sleep(1 / _FASTEST_CAMERA / 2)

    def _duration(self, packet: "av.Packet[Any]", earlier_stamp: int | None) -> float:
        if self.track.has_stamps and packet.dts is not None and earlier_stamp is not None:
            return min(max((packet.dts - earlier_stamp) * self.track.time_base, 0), 1)
        return self.track.interval if self.track.rate_known else 1 / _FASTEST_CAMERA

    def _put(self, arrival: Arrival) -> None:
        with self._changed:
            if self.is_recording:
                self._camera.set_state(_CONNECTED)
                self._changed.wait_for(lambda: self._closed or not self._is_full())
            elif self._is_full() or self.delay > MOST_DELAY:
                self._camera.warn(FALLING_BEHIND)
                self._waiting.clear()
                self._bytes, self._key_wait_ends = 0, arrival.moment + _LONGEST_KEY_WAIT
            self._camera.set_state(_CONNECTED, STALL, _STALLED)
            if arrival.packet.is_keyframe or arrival.moment >= self._key_wait_ends:
                self._waiting.append(arrival)
                self._bytes, self._key_wait_ends = self._bytes + arrival.packet.size, -math.inf
                self._changed.notify_all()

    def _is_full(self) -> bool:
        return self._bytes > _MOST_BYTES or len(self._waiting) >= _MOST_PACKETS
