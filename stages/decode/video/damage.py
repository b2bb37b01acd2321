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
"""The formats whose header states how long the video is."""
_LENGTH_SLACK = 0.2
"""Seconds by which an intact file may fall short of the length that it states."""
_MATROSKA_OVERHEAD = 1024
"""More bytes than lie between two packets of an intact Matroska file."""
_TRANSPORT_CELL = 188
"""A transport stream (MTS) is made of equal cells of this many bytes, or of a few more."""
_LATE_START = 0.3
"""Seconds. A first picture that comes sooner has lost only a few frames, which is no damage."""
_LATEST_START = 60.0
"""Seconds. A first picture that seems to come later than this has a wild timestamp."""


class DamageWatch:
    """Reads a file's packets, and looks for signs of damage as they go by.

    It looks at the packets of all streams, since the length that a file states may be its audio's.
    """

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self.broken = False
        """Whether some frames are missing or garbled."""
        self._container = container
        self._stream = stream
        self._format = format_name(container)
        self._file_size = container.size or 0
        self._interval = 1 / float(stream.guessed_rate or USUAL_RATE)
        self._stated_length = _stated_length(container, stream)
        self._cell_size = 0
        self._byte_reached = 0
        self._time_reached = 0.0
        self._lost_at_start = 0.0

    def packets(self) -> Iterator[Packet | None]:
        """Yield the video's packets as far as the file can be read, and then None for its end."""
        try:
            # PyAV 18 raises an IndexError at the end of a file in which a further stream turned up.
            with suppress(IndexError):
                for packet in self._container.demux():
                    self._inspect(packet)
                    # An empty packet would tell the decoder that the video is over.
                    if packet.size and packet.stream_index == self._stream.index:
                        yield packet
        except av.FFmpegError:
            # What can't be read after the whole stated length, such as HXVS's index, is no loss.
            is_complete = 0 < self._stated_length <= self._time_reached
            if not is_complete:
                self.broken = True
        yield None

    def origin_if_start_is_lost(self, first: Packet | None, stamp: float | None) -> float | None:
        """Notice if the first packets gave no pictures.

        Args:
            first: The video's first packet.
            stamp: The timestamp of its first picture, in seconds.

        Returns:
            The packet's timestamp in seconds, if the picture came much later, or else None.
        """
        if stamp is None or first is None or first.pts is None or not first.time_base:
            return None
        if first.is_discard:
            return None  # An edit list says that this packet is not meant to be shown.
        origin = float(first.pts * first.time_base)
        if not _LATE_START < stamp - origin < _LATEST_START:
            return None
        self._lost_at_start = stamp - origin
        return origin

    def verdict(self) -> str | None:
        """Say what is wrong with the video, if anything, once all its packets have been read."""
        if self._lost_at_start:
            return (
                f"the first {self._lost_at_start:.1f} s of the video can't be decoded, since they "
                "depend on footage before it. "
                "Have the camera send whole key frames, without intra refresh"
            )
        reached, stated = self._time_reached, self._stated_length
        if reached < stated - max(_LENGTH_SLACK, 2 * self._interval):
            return f"the video is cut off after {reached:.1f} of its {stated:.1f} s"
        if self.broken:
            return "the video is damaged or cut off: some frames are missing or garbled"
        return None

    def _inspect(self, packet: Packet) -> None:
        if packet.is_corrupt:
            self.broken = True
        if self._format == "mpegts" and packet.pos is not None:
            self._check_whole_cells(packet.pos)
        if packet.pts is None or not packet.time_base:
            return
        time_base = float(packet.time_base)
        if self._format == "matroska" and packet.pos is not None:
            self._check_nothing_skipped(packet.pos, packet.size, packet.pts * time_base)
        end = (packet.pts + (packet.duration or 0)) * time_base
        self._time_reached = max(self._time_reached, end)

    def _check_whole_cells(self, position: int) -> None:
        """A transport stream states no length, but one that was cut ends in a part of a cell.

        The decoder can't be relied on for this. Whether it notices half a last frame depends on
        the frame's content, and on the timing of its threads.
        """
        self._cell_size = gcd(self._cell_size, self._file_size - position)
        if self._cell_size < _TRANSPORT_CELL:
            self.broken = True

    def _check_nothing_skipped(self, position: int, size: int, time: float) -> None:
        """FFmpeg skips what it can't parse of Matroska, which leaves a gap in bytes and in time.

        A variable frame rate leaves gaps in time alone.
        """
        gap_in_bytes = 0 < self._byte_reached < position - _MATROSKA_OVERHEAD
        gap_in_time = time > self._time_reached + self._interval
        if gap_in_bytes and gap_in_time:
            self.broken = True
        self._byte_reached = max(self._byte_reached, position) + size


def _stated_length(container: InputContainer, stream: av.VideoStream) -> float:
    """Return the seconds that the file's header promises, or 0."""
    name = format_name(container)
    if name == "avi":
        # FFmpeg shortens the duration of a cut AVI to match its size, but not its count of frames.
        return stream.frames * float(stream.time_base or 0)
    if name in FORMATS_WITH_LENGTH:
        return (container.duration or 0) / av.time_base
    return 0
