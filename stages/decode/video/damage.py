"""Notice that a video is damaged or cut off, which FFmpeg mostly passes over in silence."""

from collections.abc import Iterator
from contextlib import suppress
from math import gcd

import av
from av.container import InputContainer

from ..footage import USUAL_RATE
from .container import format_name
from .decoder import Packet

FORMATS_WITH_LENGTH = {"mov", "matroska", "flv", "hxvs"}
_MATROSKA_OVERHEAD = 1024
"""More bytes than lie between two packets of a sound Matroska file."""
_LENGTH_SLACK = 0.2
"""Seconds by which a sound file may fall short of the length that it states."""
_LATE_START, _LATEST_START = 0.3, 60.0
"""Seconds. A few frames may be dropped before the first picture, and a longer wait is a wild timestamp."""
_TRANSPORT_CELL = 188
"""A transport stream (MTS) states no length, but is made of equal cells of this many bytes or a few more."""


class DamageWatch:
    """Looks at the packets of all streams, since the length that a file states may be its sound's."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self.broken = False
        self._container, self._stream = container, stream
        self._interval = 1 / float(stream.guessed_rate or USUAL_RATE)
        self._stated = _stated_length(container, stream)
        self._format = format_name(container)
        self._size = container.size or 0
        self._cell = self._byte_reached = 0
        self._time_reached = 0.0
        self._lost_at_start = 0.0

    def packets(self) -> Iterator[Packet | None]:
        """Yield the video's packets for as far as the file can be read, and then None for its end."""
        try:
            # PyAV 18 raises an IndexError at the end of a file in which a further stream has turned up.
            with suppress(IndexError):
                for packet in self._container.demux():
                    self._see(packet)
                    # An empty packet would tell the decoder that the video is over.
                    if packet.size and packet.stream_index == self._stream.index:
                        yield packet
        except av.FFmpegError:
            # What can't be read after the whole of the stated length, such as HXVS's index, is no loss.
            self.broken |= not 0 < self._stated <= self._time_reached
        yield None

    def _see(self, packet: Packet) -> None:
        self.broken |= packet.is_corrupt
        if self._format == "mpegts" and packet.pos is not None:
            # Whether a decoder notices half a last frame depends on its content, and on the threads' timing.
            self._cell = gcd(self._cell, self._size - packet.pos)
            self.broken |= self._cell < _TRANSPORT_CELL
        if packet.pts is None or not packet.time_base:
            return
        time_base = float(packet.time_base)
        if self._format == "matroska" and packet.pos is not None:
            # Its reader skips what it can't parse. A variable frame rate leaps in time, but not in bytes too.
            leaps_in_bytes = 0 < self._byte_reached < packet.pos - _MATROSKA_OVERHEAD
            self.broken |= (
                leaps_in_bytes and packet.pts * time_base > self._time_reached + self._interval
            )
            self._byte_reached = max(self._byte_reached, packet.pos) + packet.size
        self._time_reached = max(
            self._time_reached, (packet.pts + (packet.duration or 0)) * time_base
        )

    def lost_origin(self, first: Packet | None, stamp: float | None) -> float | None:
        """Return the first packet's timestamp, if the first picture came only at a much later `stamp`."""
        # An edit list marks the packets that are meant not to be shown.
        if (
            first is None
            or first.pts is None
            or not first.time_base
            or first.is_discard
            or stamp is None
        ):
            return None
        origin = float(first.pts * first.time_base)
        if not _LATE_START < stamp - origin < _LATEST_START:
            return None
        self._lost_at_start = stamp - origin
        return origin

    def verdict(self) -> str | None:
        if self._lost_at_start:
            return (
                f"the first {self._lost_at_start:.1f} s of the video can't be decoded, since they depend on "
                "footage before it. Have the camera send whole key frames, without intra refresh"
            )
        if self._time_reached < self._stated - max(_LENGTH_SLACK, 2 * self._interval):
            return (
                f"the video is cut off after {self._time_reached:.1f} of its {self._stated:.1f} s"
            )
        return (
            "the video is damaged or cut off: some frames are missing or garbled"
            if self.broken
            else None
        )


def _stated_length(container: InputContainer, stream: av.VideoStream) -> float:
    """Return the seconds that the file's header promises, or 0."""
    if format_name(container) == "avi":
        # FFmpeg shortens the duration of a cut AVI to match its size, but not its count of frames.
        return stream.frames * float(stream.time_base or 0)
    return (
        (container.duration or 0) / av.time_base
        if format_name(container) in FORMATS_WITH_LENGTH
        else 0
    )
