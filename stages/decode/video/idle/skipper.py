"""Hold back the packets of an idle scene, and decode them only if something has happened."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from av import VideoFrame

from ....arrays import Gray
from ....geometry import shrunken
from ..decoder import Decoder, Packet
from .probes import LONG_GAP, Glimpse, KeyFrameProbe, Prober, seconds_between
from .stillness import Stillness

LONGEST_HOLD = 25.0
"""Seconds. It bounds the memory, and the time in which a live camera must catch up."""
LIVE_SETTLING = 3.0
"""Seconds of stillness before a live camera's packets are held, so that its last walk is over."""
_MOST_HELD_PACKETS = 1600
"""Bounds the memory if timestamps don't advance."""
_PROBES_AHEAD = 4
"""Probes of a recording that are under way at once, so that several cores can share them."""
_LONGEST_BACKOFF = 30.0
"""Seconds. Footage whose probes always fail, as in wind or with intra refresh, is seldom probed."""

Frames = Iterator[tuple[int | None, VideoFrame]]
"""Frames, each after its timestamp in ticks. That is apart, since one frame may stand for many."""


@dataclass
class _Hold:
    """A stretch of the video in which packets are held back."""

    prober: Prober
    packets: list[Packet] = field(default_factory=list)
    key_frame: VideoFrame | None = None
    """The frame of the first of the `packets`. None until some packets have been skipped."""

    def can_take(self, packet: Packet) -> bool:
        if len(self.packets) >= _MOST_HELD_PACKETS:
            return False
        if seconds_between(self.packets[-1], packet) > LONG_GAP:
            return False  # The clock has jumped.
        start = self.prober.last_key_packet or self.packets[0]
        return seconds_between(start, packet) <= LONGEST_HOLD


class IdleSkipper:
    """Stands before the decoder, and is always in one of two states.

    **Decoding.** It decodes every packet, and takes a snapshot of the scene every few frames. When
    two snapshots are alike, it starts holding.

    **Holding.** It holds the packets back, and only probes key frames and glimpses between them.

    - If a probe shows a change, it decodes what it holds, and goes back to decoding. That gives
      exactly the frames of a full decoding.
    - If a key frame shows no change, the packets before it are skipped. The key frame is given
      once for each of them, so that the times are still those of a full decoding.
    """

    def __init__(self, decoder: Decoder, view: Callable[[VideoFrame], Gray], *, live: bool) -> None:
        """`view` gives the part of a frame that is analysed."""

        def small_view(frame: VideoFrame) -> Gray:
            small, _ = shrunken(view(frame))
            return small

        self._decoder = decoder
        self._small_view = small_view
        self._live = live
        self._stillness = Stillness()
        self._hold: _Hold | None = None
        """None while decoding."""
        self._since_snapshot: list[Packet] = []
        """While decoding: the packet of the next snapshot, and those after it."""
        self._snapshot: Gray | None = None
        """That snapshot, once the decoder has given it."""
        self._last_change: Packet | None = None
        """Where something last happened."""
        self._backoff = 0.0
        """Seconds to go on decoding after that. It grows with each hold that skipped nothing."""

    def frames(self, packet: Packet | None) -> Frames:
        """Yield the frames that are settled by this packet. None ends the video."""
        if packet is None or not self._may_hold(packet):
            yield from self._judge_probes(leaving=0)
            if packet is None:
                yield from self._skip_the_end()
            yield from self._stop_holding()
            yield from self._decode(packet)
            return

        # A snapshot is judged only when any number of threads would have given it. So that number
        # has no effect on the result.
        if self._hold is None and len(self._since_snapshot) >= self._decoder.longest_lag:
            self._judge_snapshot(packet)

        if self._hold is None:
            # A spare packet gives no picture, so it can't be that of a snapshot.
            if self._since_snapshot or not self._decoder.is_spare(packet):
                self._since_snapshot.append(packet)
            yield from self._decode(packet)
        else:
            self._hold.packets.append(packet)
            self._hold.prober.add(packet)
            yield from self._judge_probes(leaving=0 if self._live else _PROBES_AHEAD)

    def _may_hold(self, packet: Packet) -> bool:
        if packet.pts is None:
            return False
        return self._hold is None or self._hold.can_take(packet)

    def _decode(self, packet: Packet | None) -> Frames:
        for frame in self._decoder.decode(packet):
            yield frame.pts, frame
            if self._since_snapshot and frame.pts == self._since_snapshot[0].pts:
                self._snapshot = self._small_view(frame)

    def _judge_snapshot(self, now: Packet) -> None:
        """Start holding, if the snapshot shows that the scene is still."""
        snapshot_packet, *later_packets = self._since_snapshot
        is_first = not self._stillness.has_begun
        is_still = self._snapshot is not None and self._stillness.remains_still(self._snapshot)
        self._since_snapshot = []
        self._snapshot = None
        if not is_still and not is_first:
            self._last_change = snapshot_packet

        # Live cameras all start together, so each goes idle without waiting for a second snapshot.
        seems_idle = is_still or (is_first and self._live)
        if seems_idle and self._has_settled(now):
            prober = Prober(
                snapshot_packet, self._decoder.single_packets, self._small_view, self._stillness
            )
            self._hold = _Hold(prober)
            # Somebody may have come in since the snapshot.
            for packet in later_packets:
                prober.add(packet)

    def _has_settled(self, now: Packet) -> bool:
        if self._last_change is None:
            return True
        settling = max(self._backoff, LIVE_SETTLING if self._live else 0)
        return seconds_between(self._last_change, now) >= settling

    def _judge_probes(self, *, leaving: int) -> Frames:
        """Act on the results of the oldest probes, until only so many are under way."""
        while self._hold is not None and len(self._hold.prober.under_way) > leaving:
            probe = self._hold.prober.under_way.popleft()
            if not isinstance(probe, Glimpse):
                yield from self._judge_key_frame(self._hold, probe)
            elif probe.shows_movement():
                yield from self._stop_holding(changed_at=probe.packet)

    def _judge_key_frame(self, hold: _Hold, probe: KeyFrameProbe) -> Frames:
        key_frame = probe.frame()
        if key_frame is None or not self._stillness.remains_still(self._small_view(key_frame)):
            yield from self._stop_holding(changed_at=probe.packet)
        elif probe.packet in hold.packets:
            index = hold.packets.index(probe.packet)
            skipped = hold.packets[:index]
            hold.packets = hold.packets[index:]
            hold.key_frame = key_frame
            yield from self._skip(skipped, key_frame)

    def _skip(self, packets: list[Packet], key_frame: VideoFrame) -> Frames:
        """Give what the decoder still holds, and then the key frame in place of each packet."""
        skipped_ticks = sorted(packet.pts or 0 for packet in packets)
        for ticks, frame in self._decode(None):
            # A frame that was decoded ahead of its turn has overtaken the B-frames before it.
            if ticks is not None:
                skipped_ticks = [each for each in skipped_ticks if each > ticks]
            yield ticks, frame
        for ticks in skipped_ticks:
            yield ticks, key_frame

    def _skip_the_end(self) -> Frames:
        """Skip the packets after the video's last key frame, if glimpses show nothing in them.

        No key frame follows to confirm that, so a short stretch is simply decoded.
        """
        hold = self._hold
        if hold is None or hold.key_frame is None:
            return
        if seconds_between(hold.packets[0], hold.packets[-1]) <= LONG_GAP:
            return
        hold.prober.glimpse_to_the_end()
        yield from self._judge_probes(leaving=0)
        if self._hold is not None:
            self._hold = None
            yield from self._skip(hold.packets, hold.key_frame)

    def _stop_holding(self, *, changed_at: Packet | None = None) -> Frames:
        """Decode what is held. Any packets after `changed_at` are taken as if they were new."""
        if self._hold is None:
            return
        held = self._hold.packets
        has_skipped = self._hold.key_frame is not None
        self._hold = None
        self._backoff = 0 if has_skipped else min(2 * self._backoff + 1, _LONGEST_BACKOFF)

        count = held.index(changed_at) + 1 if changed_at in held else len(held)
        self._last_change = held[count - 1]
        first_tick = held[0].pts or 0
        for packet in held[:count]:
            # In an open group of pictures, those shown before the key frame depend on earlier ones.
            needs_skipped = has_skipped and (packet.pts or 0) < first_tick
            if not needs_skipped:
                yield from self._decode(packet)
        for packet in held[count:]:
            yield from self.frames(packet)
