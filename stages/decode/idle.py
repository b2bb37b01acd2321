"""Decode only the key frames of an idle scene, and go back for the rest when one of them shows a change."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from av import Packet, VideoFrame
from av.video.frame import PictureType

from ..arrays import Gray
from .decoder import Decoder
from .stillness import Stillness

SHORTEST_STRETCH = 0.9
"""Seconds. Key frames that come sooner after another, as in MJPEG, aren't looked at."""
LONGEST_STRETCH = 2.2
"""Seconds. Crossing a picture takes longer, so with key frames this close, one of them shows each pass."""
LIVE_SETTLING = 3.0
"""Seconds of stillness before a live camera's packets are held. By then the last walk has been reported."""
_MOST_PACKETS = 600
"""Bounds a stretch whose timestamps don't advance."""


@dataclass
class _Stretch:
    """The packets from one key frame up to the next."""

    start: int
    """The key frame's timestamp, in ticks."""
    packets: list["Packet[Any]"] = field(default_factory=list)


class IdleSkipper:
    """Holds packets back from a decoder for as long as the key frames show a still scene.

    A still stretch is given as its key frame, repeated for each packet, so that its times are those of a full
    decoding. Any other is decoded from its key frame, which gives exactly the frames of a full decoding.
    """

    def __init__(
        self, decoder: Decoder, view: Callable[[VideoFrame], Gray], *, time_base: float, settling: float
    ) -> None:
        """`view` gives the part of a frame that matters, which must be still for `settling` seconds."""
        self._decoder, self._view = decoder, view
        self._time_base, self._settling = time_base, settling
        self._stillness, self._still_since = Stillness(), -math.inf
        self._stretch: _Stretch | None = None
        """None if the current one can't be held."""
        self._ended: _Stretch | None = None
        """The one before it, if that could be."""
        self._judged = False
        self._still: VideoFrame | None = None
        """The current stretch's key frame, while the scene is idle."""

    def frames(self, packet: "Packet[Any] | None") -> Iterator[tuple[int | None, VideoFrame]]:
        """Yield the frames that are settled by this packet, with their ticks. None ends the track."""
        if packet is None or packet.pts is None or not self._continues(packet.pts):
            yield from self._wake()
            self._stretch = None
        if packet is not None and packet.pts is not None and self._begins_stretch(packet, packet.pts):
            yield from self._end_stretch(packet, packet.pts)
        # Frames shown before their key frame are predicted from the stretch before, and can't be replayed.
        if self._stretch and packet is not None and (packet.pts or 0) >= self._stretch.start:
            self._stretch.packets.append(packet)
        if self._still is None:
            yield from self._decode(packet)

    def _continues(self, ticks: int) -> bool:
        if self._stretch is None or len(self._stretch.packets) >= _MOST_PACKETS:
            return False
        return abs(ticks - self._stretch.start) * self._time_base <= LONGEST_STRETCH

    def _begins_stretch(self, packet: "Packet[Any]", ticks: int) -> bool:
        return packet.is_keyframe and (
            self._stretch is None or (ticks - self._stretch.start) * self._time_base >= SHORTEST_STRETCH
        )

    def _end_stretch(self, key: "Packet[Any]", ticks: int) -> Iterator[tuple[int | None, VideoFrame]]:
        self._ended, self._judged = self._stretch, False
        if self._stretch and (still := self._still) is not None:
            frame = self._decoder.decode_alone(key)
            if frame is not None and self._is_idle_at(frame, ticks):
                self._still = frame
                yield from ((each, still) for each in sorted(held.pts or 0 for held in self._stretch.packets))
            else:
                yield from self._wake()
        self._stretch = _Stretch(ticks)

    def _wake(self) -> Iterator[tuple[int | None, VideoFrame]]:
        if self._stretch and self._still is not None:
            self._still = None
            self._decoder.restart()
            for packet in self._stretch.packets:
                yield from ((frame.pts, frame) for frame in self._decoder.decode(packet))

    def _decode(self, packet: "Packet[Any] | None") -> Iterator[tuple[int | None, VideoFrame]]:
        for frame in self._decoder.decode(packet):
            stretch = self._stretch
            is_due = stretch is not None and frame.pts == stretch.start and not self._judged
            if stretch and is_due and self._is_idle_at(frame, stretch.start):
                self._still = frame
                return
            yield frame.pts, frame

    def _is_idle_at(self, key: VideoFrame, ticks: int) -> bool:
        self._judged, time = True, ticks * self._time_base
        coded_bytes = sum(packet.size for packet in self._ended.packets) if self._ended else None
        still = self._stillness.lasts_until(self._view(key), coded_bytes=coded_bytes)
        # With intra refresh, the frames that are marked as key frames can't be decoded alone.
        if not still or key.pict_type != PictureType.I:
            self._still_since = time
            return False
        return time - self._still_since >= self._settling
