"""Receive a connection's packets on their own thread, so that a slow analysis builds no delay."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from pathlib import Path
from threading import Condition, Thread
from typing import NamedTuple

import av
from av.container import InputContainer

from ...stages.decode.video.decoder import Packet
from ...stages.decode.video.reader import VideoReader
from ...stages.decode.wall_clock import time_in_metadata
from ...stages.reason import Reason, ReasonedError
from ...stages.threads import usable_cores
from ..camera import Camera
from ..status import CONNECTED

SHORT_ANALYSIS = {"analyzeduration": "1000000"}
"""Options that have FFmpeg study a stream for one second before its first frame, and not five."""
STALL = 2.5
"""Seconds without a packet after which a camera counts as stalled."""
MOST_DELAY = 8.0
"""Seconds that a live packet may wait. Then all are dropped, and the analysis goes on from now."""
_MOST_BYTES = 64_000_000
_MOST_PACKETS = 1000
_LONGEST_KEY_WAIT = 10.0
"""Seconds to wait for a key frame after dropping packets. Some streams mark none."""
_RECORDING_SPEED = 1.5
"""A pipe that delivers footage this many times faster than it plays carries a recording."""
_FASTEST_CAMERA = 60
"""Frames a second, for judging a pipe that states no rate."""
_LONGEST_FRAME = 1
"""Seconds. A longer step between timestamps is a leap of the clock."""
_DECODER_THREADS = 2
"""Each further thread would hold back one more frame, and the cameras share the cores anyway."""

_CONNECTED = Reason(CONNECTED, "connected.")
_STALLED = Reason("stalled", "stalled: its pictures have stopped coming. Waiting for more.")
FALLING_BEHIND = Reason(
    "behind",
    "the analysis is behind, so frames are being dropped. Use a smaller stream, or fewer cameras.",
)


class OpenStream(NamedTuple):
    """A connection from which FFmpeg is ready to read."""

    container: InputContainer
    is_file: bool = False
    """Whether it has an end, and is to be read only once."""
    pace: Callable[[Iterator[Packet]], Iterator[Packet]] = iter
    """Evens out packets that come in bursts."""


Connect = Callable[[], AbstractContextManager[OpenStream]]


class Arrival(NamedTuple):
    packet: Packet
    moment: float
    """When it came, by `time.monotonic`."""


class Receiver:
    """Opens one connection, and queues its packets until they are taken.

    When too many wait, a live stream's are dropped. A recording is made to wait instead.
    """

    reader: VideoReader
    """Decodes the packets. It is there once the first packet is."""

    def __init__(self, connect: Connect, camera: Camera, *, piped: bool) -> None:
        self.is_file = False
        self.is_recording = False
        """Whether it is a file, or a pipe that delivers faster than its footage plays."""
        self.created: datetime | None = None
        """When it was filmed, if its metadata says."""
        self.opened_at = math.inf
        """When FFmpeg had finished its first look at the stream, by `time.monotonic`."""
        self.ended = False
        self.failure: Reason | None = None
        """Why it ended, unless the other side simply had no more."""

        self._camera = camera
        self._piped = piped
        self._queue: deque[Arrival] = deque()
        self._queued_bytes = 0
        self._changed = Condition()
        self._closed = False
        self._key_wait_ends = -math.inf
        # It is a daemon, since nothing can interrupt the reading of a silent pipe.
        self._thread = Thread(target=self._run, args=(connect,), daemon=True)
        self._thread.start()

    @property
    def is_exhausted(self) -> bool:
        """Whether it has ended, and every packet has been taken."""
        return self.ended and not self._queue

    @property
    def delay(self) -> float:
        """Seconds for which the oldest packet has waited for the analysis."""
        with self._changed:
            return time.monotonic() - self._queue[0].moment if self._queue else 0

    def take(self, timeout: float) -> Arrival | None:
        """Return the oldest packet, or None if none comes in time."""
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self.ended, timeout)
            if not self._queue:
                return None
            arrival = self._queue.popleft()
            self._queued_bytes -= arrival.packet.size
            self._changed.notify_all()
            return arrival

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join(timeout=0.5)

    def _run(self, connect: Connect) -> None:
        try:
            with connect() as stream:
                self.is_file = stream.is_file
                self.is_recording = stream.is_file
                self.created = time_in_metadata(stream.container.metadata)
                self.reader = self._new_reader(stream.container)
                self._receive(stream.pace(self._packets(stream.container)))
        except ReasonedError as error:
            self.failure = error.reason
        except (av.FFmpegError, OSError) as error:
            self.failure = Reason("disconnected", f"it can't be read ({error.strerror})")
        except Exception as error:
            # Only the kind is given, since a library's own words might hold the password.
            self.failure = Reason("crashed", f"reading it failed ({type(error).__name__})")
        finally:
            with self._changed:
                self.ended = True
                self._changed.notify_all()

    def _new_reader(self, container: InputContainer) -> VideoReader:
        pipeline = self._camera.pipeline
        return VideoReader(
            container,
            Path("the stream"),
            fps=pipeline.fps,
            threads=min(_DECODER_THREADS, usable_cores()),
            colour=pipeline.needs_colour,
            analysed=None if pipeline.needs_colour else pipeline.framing,
            live=True,
        )

    def _packets(self, container: InputContainer) -> Iterator[Packet]:
        """Yield the video's packets, until it ends or this is closed."""
        while not self._closed:
            # A webcam on macOS says "try again" whenever its next picture isn't ready. PyAV 18 may
            # raise an IndexError at the end of a stream in which a further track has turned up.
            with suppress(BlockingIOError, IndexError):
                for packet in container.demux(self.reader.stream):
                    if self._closed:
                        break
                    if packet.size:
                        yield packet
                return
            time.sleep(1 / _FASTEST_CAMERA / 2)

    def _receive(self, packets: Iterator[Packet]) -> None:
        """Queue the packets, and meanwhile judge whether a pipe carries a recording."""
        footage_seconds = 0.0
        waited_seconds = 0.0
        last_stamp = None
        self.opened_at = time.monotonic()
        waiting_since = self.opened_at
        for packet in packets:
            arrival = Arrival(packet, time.monotonic())
            if self._piped and not self.is_file:
                waited_seconds += arrival.moment - waiting_since
                footage_seconds += self._duration(packet, last_stamp)
                last_stamp = packet.dts
                self.is_recording = footage_seconds > _RECORDING_SPEED * waited_seconds
            self._put(arrival)
            waiting_since = time.monotonic()

    def _duration(self, packet: Packet, last_stamp: int | None) -> float:
        """Return the seconds of footage that a packet adds."""
        reader = self.reader
        if reader.has_stamps and packet.dts is not None and last_stamp is not None:
            step = (packet.dts - last_stamp) * reader.time_base
            return min(max(step, 0), _LONGEST_FRAME)
        return reader.interval if reader.rate_known else 1 / _FASTEST_CAMERA

    def _put(self, arrival: Arrival) -> None:
        with self._changed:
            if self.is_recording:
                # However long it has to wait here, it has not stalled.
                self._camera.set_state(_CONNECTED)
                self._changed.wait_for(lambda: self._closed or not self._is_full())
            elif self._is_full() or self.delay > MOST_DELAY:
                self._camera.warn(FALLING_BEHIND)
                self._queue.clear()
                self._queued_bytes = 0
                self._key_wait_ends = arrival.moment + _LONGEST_KEY_WAIT
            self._camera.set_state(_CONNECTED, STALL, then=_STALLED)

            # After a drop, nothing can be decoded before the next key frame.
            if arrival.packet.is_keyframe or arrival.moment >= self._key_wait_ends:
                self._key_wait_ends = -math.inf
                self._queue.append(arrival)
                self._queued_bytes += arrival.packet.size
                self._changed.notify_all()

    def _is_full(self) -> bool:
        return self._queued_bytes > _MOST_BYTES or len(self._queue) >= _MOST_PACKETS
