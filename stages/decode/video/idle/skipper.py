"""Hold back the packets of an idle scene, and decode them only if something turns out to have happened."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from av import VideoFrame

from ....arrays import Gray
from ....geometry import shrunken
from ..decoder import Decoder, Packet
from .probes import LONG_GAP, Glimpse, Lookout, seconds_between
from .stillness import Stillness

LONGEST_HOLD = 25.0
"""Seconds. It bounds the memory, and the time in which a live camera must catch up."""
LIVE_SETTLING = 3.0
"""Seconds of stillness before a live camera's packets are held. By then the last walk has been reported."""
_LOOKS_AHEAD = 4
"""Looks at a recording that are under way at once, so that several cores can share them."""
_MOST_WARINESS = 30.0
"""Seconds. Footage that always fails its looks, as with intra refresh or in wind, seldom pays for them."""
_MOST_PACKETS = 1600
"""Bounds the packets whose timestamps don't advance."""

Frames = Iterator[tuple[int | None, VideoFrame]]
"""Each comes with its timestamp in ticks, since one frame may stand for many."""


@dataclass
class _Sleep:
    lookout: Lookout
    held: list[Packet] = field(default_factory=list)
    key: VideoFrame | None = None
    """The picture of the first packet that is held, if those before it were skipped."""

    def can_hold(self, packet: Packet) -> bool:
        clock_leaps = seconds_between(self.held[-1], packet) > LONG_GAP
        seconds = seconds_between(self.lookout.last_key or self.held[0], packet)
        return not clock_leaps and seconds <= LONGEST_HOLD and len(self.held) < _MOST_PACKETS


class IdleSkipper:
    """Is awake, and decodes every packet, until two samples of its pictures are alike. Then it sleeps.

    Asleep, it holds the packets, and only looks at the key frames and at glimpses between them. If a
    look shows a change, it wakes and decodes what it holds, which gives exactly the frames of a full
    decoding. If a key frame shows none, the packets before it are dropped. The key frame is given once
    for each of them, so that the times are still those of a full decoding.
    """

    def __init__(self, decoder: Decoder, view: Callable[[VideoFrame], Gray], *, live: bool) -> None:
        """`view` gives the part of a frame that matters."""
        self._decoder, self._live = decoder, live
        self._small: Callable[[VideoFrame], Gray] = lambda frame: shrunken(view(frame))[0]
        self._stillness = Stillness()
        self._sleep: _Sleep | None = None
        self._since_sample: list[Packet] = []
        """While awake: the packet of the next sample, and those after it."""
        self._sample: Gray | None = None
        """Its picture, once the decoder has given it."""
        self._changed: Packet | None = None
        """Where something last happened."""
        self._wariness = 0.0
        """Seconds to stay awake after that. It grows with each sleep in which nothing could be skipped."""

    def frames(self, packet: Packet | None) -> Frames:
        """Yield the frames that are settled by this packet. None ends the track."""
        if (
            packet is None
            or packet.pts is None
            or (self._sleep and not self._sleep.can_hold(packet))
        ):
            yield from self._judge_looks(leaving=0)
            if packet is None:
                yield from self._skip_the_end()
            yield from self._wake()
            yield from self._decode(packet)
            return
        if not self._sleep and len(self._since_sample) >= self._decoder.longest_lag:
            self._judge_sample(packet)
        if self._sleep:
            self._sleep.held.append(packet)
            self._sleep.lookout.add(packet)
            yield from self._judge_looks(leaving=0 if self._live else _LOOKS_AHEAD)
        else:
            # A spare packet gives no picture to take as a sample.
            if self._since_sample or not self._decoder.is_spare(packet):
                self._since_sample.append(packet)
            yield from self._decode(packet)

    def _judge_sample(self, now: Packet) -> None:
        """This waits until any number of threads would have given the sample, so that they change nothing."""
        sampled, *since = self._since_sample
        is_first = not self._stillness.has_begun
        is_still = self._sample is not None and self._stillness.lasts_until(self._sample)
        self._since_sample, self._sample = [], None
        if not (is_still or is_first):
            self._changed = sampled
        # Live cameras start together, so each must go idle at once.
        if (is_still or (is_first and self._live)) and self._has_settled(now):
            self._sleep = _Sleep(
                Lookout(sampled, self._decoder.scouts, self._small, self._stillness)
            )
            # Somebody may have come in since the sample.
            for packet in since:
                self._sleep.lookout.add(packet)

    def _has_settled(self, now: Packet) -> bool:
        settling = max(self._wariness, LIVE_SETTLING if self._live else 0)
        return self._changed is None or seconds_between(self._changed, now) >= settling

    def _judge_looks(self, *, leaving: int) -> Frames:
        while self._sleep and len(self._sleep.lookout.looks) > leaving:
            sleep = self._sleep
            look = sleep.lookout.looks.popleft()
            if isinstance(look, Glimpse):
                if look.shows_movement():
                    yield from self._wake(at=look.packet)
                continue
            key = look.picture()
            if key is None or not self._stillness.lasts_until(self._small(key)):
                yield from self._wake(at=look.packet)
            elif look.packet in sleep.held:
                count = sleep.held.index(look.packet)
                skipped, sleep.held = sleep.held[:count], sleep.held[count:]
                sleep.key = key
                yield from self._skip(skipped, key)

    def _skip_the_end(self) -> Frames:
        """No key frame ends the last interval, so only a long one is skipped, after glimpses to its end."""
        sleep = self._sleep
        if sleep and sleep.key and seconds_between(sleep.held[0], sleep.held[-1]) > LONG_GAP:
            sleep.lookout.glimpse_to_the_end()
            yield from self._judge_looks(leaving=0)
            if self._sleep:
                self._sleep = None
                yield from self._skip(sleep.held, sleep.key)

    def _skip(self, packets: list[Packet], key: VideoFrame) -> Frames:
        """Give what the decoder still holds, and then the key frame in place of each packet."""
        skipped = sorted(packet.pts or 0 for packet in packets)
        for ticks, frame in self._decode(None):
            # A frame that was decoded ahead of its turn has overtaken the B-frames before it.
            skipped = [each for each in skipped if ticks is None or each > ticks]
            yield ticks, frame
        yield from ((ticks, key) for ticks in skipped)

    def _wake(self, *, at: Packet | None = None) -> Frames:
        """Decode what is held. The packets after `at` are taken as if they were new."""
        if self._sleep is None:
            return
        held, has_skipped = self._sleep.held, self._sleep.key is not None
        self._sleep = None
        self._wariness = 0 if has_skipped else min(2 * self._wariness + 1, _MOST_WARINESS)
        count = held.index(at) + 1 if at in held else len(held)
        self._changed = held[count - 1]
        for packet in held[:count]:
            # In an open group, frames that are shown before the key frame need those that were skipped.
            if not has_skipped or (packet.pts or 0) >= (held[0].pts or 0):
                yield from self._decode(packet)
        for packet in held[count:]:
            yield from self.frames(packet)

    def _decode(self, packet: Packet | None) -> Frames:
        for frame in self._decoder.decode(packet):
            yield frame.pts, frame
            if self._since_sample and frame.pts == self._since_sample[0].pts:
                self._sample = self._small(frame)
