"""Decode only the key frames of an idle scene, and go back for the rest when one of them shows a change."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from av import VideoFrame
from av.video.frame import PictureType

from ..arrays import Gray
from .decoder import Decoder, Packet
from .stillness import Stillness

SHORTEST_STRETCH = 0.9
"""Seconds. Key frames that come sooner after another, as in MJPEG, aren't looked at."""
LONGEST_STRETCH = 2.6
"""Seconds. Most passes are in sight for longer, and a longer wait would delay a live camera's reports."""
SAFE_STRETCH = 1.1
"""Seconds. Even through a gap a usable pass is in sight for 1.6 s, so one of the key frames shows it."""
GLIMPSE_INTERVAL = 0.7
"""Seconds between glimpses of a longer stretch. They are fainter than key frames, so a pass gets two."""
LIVE_SETTLING = 3.0
"""Seconds of stillness before a live camera's packets are held. By then the last walk has been reported."""
_BATCH = 8
"""Stretches of a recording that are judged together, so that several cores can decode their key frames."""
_LEAD_IN = 20
"""Packets that are simply decoded at first. Even 16 threads have then told how the pictures are turned."""
_NEIGHBOURS = 4
"""Packets in a row, among which one is not a B-frame."""
_MOST_PACKETS = 600
"""Bounds a stretch whose timestamps don't advance."""

Frames = Iterator[tuple[int | None, VideoFrame]]
"""Each comes with its timestamp in ticks, since one frame may stand for many."""


@dataclass
class _Stretch:
    """The packets from one key frame up to the next."""

    start: int
    """The key frame's timestamp, in ticks."""
    packets: list[Packet]
    held: bool = True
    """False if its packets were decoded as they came."""
    key: VideoFrame | None = None

    @property
    def ticks(self) -> list[int]:
        return [packet.pts or 0 for packet in self.packets]

    def glimpses(self, seconds: float) -> list[Packet]:
        """A few predicted frames, evenly spread. The largest of its neighbours changes the most."""
        predicted = [packet for packet in self.packets if not packet.is_keyframe]
        parts = math.ceil(seconds / GLIMPSE_INTERVAL) if seconds > SAFE_STRETCH and predicted else 0
        starts = {len(predicted) * part // parts for part in range(1, parts)}
        return [max(predicted[at : at + _NEIGHBOURS], key=lambda each: each.size) for at in sorted(starts)]


class IdleSkipper:
    """Holds packets back from a decoder until the next key frame has shown whether they are needed.

    Someone may come and go between two key frames, so a few frames between them are glimpsed too: decoded
    without the ones before them. That gives a wrong picture, but it is wrong only where something moves.

    A still stretch is given as its key frame, repeated for each packet, so that its times are those of a full
    decoding. Any other gives exactly the frames of a full decoding.
    """

    def __init__(
        self, decoder: Decoder, view: Callable[[VideoFrame], Gray], *, time_base: float, live: bool
    ) -> None:
        """`view` gives the part of a frame that matters."""
        self._decoder, self._view = decoder, view
        self._time_base, self._live = time_base, live
        self._stillness = Stillness()
        self._stretches: list[_Stretch] = []
        self._still_for = LIVE_SETTLING if live else 0.0
        """Seconds for which nothing has happened. Cameras start together, so each must go idle at once."""
        self._pause = _LEAD_IN
        """Packets that are still to be decoded before another stretch begins."""
        self._skipped_to: int | None = None

    def frames(self, packet: Packet | None) -> Frames:
        """Yield the frames that are settled by this packet. None ends the track."""
        if self._stretches and not self._within_reach(packet):
            # The last stretch can't be judged, for want of a key frame to end it.
            yield from self._judge()
            self._still_for = 0
            yield from self._play(self._stretches.pop())
        if packet is not None:
            self._pause -= 1
            if packet.is_keyframe and packet.pts is not None and self._is_due(packet.pts):
                yield from self._begin(_Stretch(packet.pts, [packet]))
            elif self._stretches:
                self._stretches[-1].packets.append(packet)
        if not (self._stretches and self._stretches[-1].held):
            yield from self._decode(packet)

    def _within_reach(self, packet: Packet | None) -> bool:
        """Whether a packet comes soon enough after the last key frame for its stretch to be judged."""
        if packet is None or packet.pts is None or len(self._stretches[-1].packets) >= _MOST_PACKETS:
            return False
        return abs(self._seconds(self._stretches[-1], packet.pts)) <= LONGEST_STRETCH

    def _is_due(self, key: int) -> bool:
        """Whether a key frame with this timestamp begins a stretch."""
        if self._stretches:
            return self._seconds(self._stretches[-1], key) >= SHORTEST_STRETCH
        return self._pause < 0

    def _seconds(self, stretch: _Stretch, until: int) -> float:
        return (until - stretch.start) * self._time_base

    def _begin(self, stretch: _Stretch) -> Frames:
        self._stretches.append(stretch)
        if self._live:
            yield from self._judge()
            stretch.held = self._still_for >= LIVE_SETTLING
        elif len(self._stretches) > _BATCH:
            packets, skipped_to = sum(len(each.packets) for each in self._stretches), self._skipped_to
            yield from self._judge()
            if self._skipped_to == skipped_to:
                # Nothing could be skipped, so the footage is spared the looks for as long again.
                self._pause, self._stretches = packets, []

    def _judge(self) -> Frames:
        """Give or skip every stretch that has ended."""
        for (stretch, following), key in zip(pairwise(self._stretches), self._still_pictures(), strict=True):
            # In an open group, frames that are shown before the key frame belong to the visit before it.
            ends_a_visit = not self._still_for and min(stretch.ticks) < stretch.start
            self._still_for = self._still_for + self._seconds(stretch, following.start) if key else 0
            if key and stretch.held and not ends_a_visit:
                yield from self._decode(None)
                self._skipped_to = following.start
                yield from ((ticks, key) for ticks in sorted(stretch.ticks))
            else:
                yield from self._play(stretch)
        del self._stretches[:-1]

    def _still_pictures(self) -> Iterator[VideoFrame | None]:
        """For each stretch that has ended: its key frame if nothing happened in it, or else None."""
        first, pairs = self._stretches[0], list(pairwise(self._stretches))
        if not pairs:
            return
        glimpses = [each.glimpses(self._seconds(each, following.start)) for each, following in pairs]
        # In a still scene the next key frame is as good a reference as their own, and is decoded anyway.
        groups = [[each.packets[0], *some] for each, some in zip(self._stretches[1:], glimpses, strict=True)]
        seen = self._decoder.preview(groups if first.key else [first.packets[:1], *groups])
        if first.key is None and (key := _whole(seen.get(first.start))):
            first.key = key
            self._stillness.begin(self._view(key))
        for (stretch, following), some in zip(pairs, glimpses, strict=True):
            following.key = _whole(seen.get(following.start))
            between = (self._view(seen[each.pts]) if each.pts in seen else None for each in some)
            still = following.key and self._stillness.lasts_until(self._view(following.key), between)
            yield stretch.key if still else None

    def _play(self, stretch: _Stretch) -> Frames:
        for packet in stretch.packets if stretch.held else ():
            # Frames that are shown before their key frame are predicted from the stretch before it.
            if stretch.start != self._skipped_to or (packet.pts or 0) >= stretch.start:
                yield from self._decode(packet)

    def _decode(self, packet: Packet | None) -> Frames:
        return ((frame.pts, frame) for frame in self._decoder.decode(packet))


def _whole(key: VideoFrame | None) -> VideoFrame | None:
    """With intra refresh, packets are marked as key frames though they hold no whole picture."""
    return key if key and key.pict_type == PictureType.I and not key.is_corrupt else None
