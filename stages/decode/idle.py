"""Hold back the packets of an idle scene, and decode them only if something turns out to have happened."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from av import VideoFrame

from ..arrays import Gray
from ..geometry import shrunken
from .decoder import Decoder, Packet
from .glimpse import shows_movement
from .stillness import Stillness

KEY_INTERVAL = 0.9
"""Seconds. Key frames that come sooner after another, as in MJPEG, aren't looked at."""
SAFE_GAP = 1.1
"""Seconds that may pass without a look. Even through a gap, a usable pass is in sight for 1.6 s."""
GLIMPSE_INTERVAL = 0.7
"""Seconds between the glimpses of a gap that one can't bridge. They are faint, so a pass gets two."""
LONGEST_HOLD = 25.0
"""Seconds. It bounds the memory, and the time in which a live camera must catch up."""
LIVE_SETTLING = 3.0
"""Seconds of stillness before a live camera's packets are held. By then the last walk has been reported."""
_LOOKS_AHEAD = 4
"""Looks at a recording that are under way at once, so that several cores can share them."""
_MOST_PACKETS = 1600
"""Bounds the packets whose timestamps don't advance."""

Frames = Iterator[tuple[int | None, VideoFrame]]
"""Each comes with its timestamp in ticks, since one frame may stand for many."""


class _KeyLook(NamedTuple):
    packet: Packet
    picture: Callable[[], VideoFrame | None]


class _Glimpse(NamedTuple):
    packet: Packet
    """The newest when it was started."""
    shows_movement: Callable[[], bool]


class IdleSkipper:
    """Is awake, and decodes every packet, until two of its pictures are alike. Then it falls asleep.

    Asleep, it holds the packets, and only looks at the key frames and at glimpses between them. If a
    look shows a change, it wakes and decodes all that it holds, which gives exactly the frames of a full
    decoding. If a key frame shows none, the packets before it are dropped. The key frame is given once
    for each of them, so that the times are still those of a full decoding.
    """

    def __init__(
        self, decoder: Decoder, view: Callable[[VideoFrame], Gray], *, time_base: float, live: bool
    ) -> None:
        """`view` gives the part of a frame that matters."""
        self._decoder = decoder
        self._small: Callable[[VideoFrame], Gray] = lambda frame: shrunken(view(frame))[0]
        self._time_base = time_base
        self._live = live
        self._stillness = Stillness()
        self._unseen: list[Packet] = []
        """The packet of the latest look, and those since."""
        self._sample: Gray | None = None
        """While awake, the picture of the first of them, once the decoder has given it."""
        self._changed: Packet | None = None
        """Where something last happened."""
        self._held: list[Packet] = []
        """It is empty while awake."""
        self._looks: deque[_KeyLook | _Glimpse] = deque()
        self._last_key: Packet | None = None
        """The latest that was looked at in this sleep."""
        self._key: VideoFrame | None = None
        """The picture of the first packet that is held, if those before it were skipped."""

    def frames(self, packet: Packet | None) -> Frames:
        """Yield the frames that are settled by this packet. None ends the track."""
        if packet is None or packet.pts is None or self._has_held_too_long(packet):
            yield from self._judge_looks(leaving=0)
            if packet is None:
                yield from self._skip_the_end()
            yield from self._wake()
            yield from self._decode(packet)
        elif self._held or self._falls_asleep(packet):
            self._hold(packet)
            yield from self._judge_looks(leaving=0 if self._live else _LOOKS_AHEAD)
        else:
            # A spare packet gives no picture to take as a sample.
            if self._unseen or not self._decoder.is_spare(packet):
                self._unseen.append(packet)
            yield from self._decode(packet)

    def _has_held_too_long(self, packet: Packet) -> bool:
        if not self._held:
            return False
        since = self._last_key or self._held[0]
        return self._seconds(since, packet) > LONGEST_HOLD or len(self._held) >= _MOST_PACKETS

    def _falls_asleep(self, packet: Packet) -> bool:
        """A sample is judged only when any number of threads would have given it, so they change nothing."""
        if len(self._unseen) < self._decoder.longest_lag:
            return False
        is_first = not self._stillness.has_begun
        is_still = self._sample is not None and self._stillness.lasts_until(self._sample)
        if not (is_still or is_first):
            self._changed = self._unseen[0]
        # Live cameras start together, so each must go idle at once.
        if (is_still or (is_first and self._live)) and self._has_settled(packet):
            return True
        self._unseen, self._sample = [], None
        return False

    def _has_settled(self, packet: Packet) -> bool:
        if self._changed is None or not self._live:
            return True
        return self._seconds(self._changed, packet) >= LIVE_SETTLING

    def _hold(self, packet: Packet) -> None:
        if not self._held:
            # Somebody may have come in since the sample.
            self._unseen, since = self._unseen[:1], self._unseen[1:]
            for each in since:
                self._start_looks(each)
        self._held.append(packet)
        self._start_looks(packet)

    def _start_looks(self, packet: Packet) -> None:
        self._unseen.append(packet)
        while self._seconds(self._unseen[0], packet) > 2 * SAFE_GAP:
            self._start_glimpse(after=GLIMPSE_INTERVAL)
        is_due = self._last_key is None or self._seconds(self._last_key, packet) >= KEY_INTERVAL
        if packet.is_keyframe and is_due:
            gap = self._seconds(self._unseen[0], packet)
            if gap > SAFE_GAP:
                self._start_glimpse(after=gap / 2)
            scouts = self._decoder.scouts
            self._looks.append(_KeyLook(packet, scouts.start(scouts.whole_picture, packet)))
            self._last_key, self._unseen = packet, [packet]

    def _start_glimpse(self, *, after: float) -> None:
        """Look so many seconds on from the last look."""
        last_seen = self._unseen[0]
        while self._seconds(last_seen, self._unseen[0]) < after:
            del self._unseen[0]
        scouts, clocks = self._decoder.scouts, self._stillness.clocks
        if predicted := [each for each in self._unseen if not each.is_keyframe]:
            answer = scouts.start(shows_movement, predicted, scouts.picture, self._small, clocks)
            self._looks.append(_Glimpse(self._unseen[-1], answer))

    def _judge_looks(self, *, leaving: int) -> Frames:
        while len(self._looks) > leaving:
            look = self._looks.popleft()
            if isinstance(look, _Glimpse):
                if look.shows_movement():
                    yield from self._wake(at=look.packet)
                continue
            key = look.picture()
            if key is None or not self._stillness.lasts_until(self._small(key)):
                yield from self._wake(at=look.packet)
            elif look.packet in self._held:
                self._key = key
                yield from self._skip(self._held.index(look.packet), key)

    def _skip_the_end(self) -> Frames:
        """No key frame ends the last interval, so only a long one is skipped, after glimpses to its end."""
        if self._key and self._seconds(self._held[0], self._held[-1]) > 2 * SAFE_GAP:
            while (gap := self._seconds(self._unseen[0], self._unseen[-1])) > GLIMPSE_INTERVAL / 2:
                self._start_glimpse(after=min(GLIMPSE_INTERVAL, 3 / 4 * gap))
            yield from self._judge_looks(leaving=0)
            if self._key:
                yield from self._skip(len(self._held), self._key)

    def _skip(self, count: int, key: VideoFrame) -> Frames:
        """Give a key frame in place of the first `count` packets that are held."""
        skipped = sorted(each.pts or 0 for each in self._held[:count])
        del self._held[:count]
        for ticks, frame in self._decode(None):
            # A frame that was decoded ahead of its turn has overtaken the B-frames before it.
            skipped = [each for each in skipped if ticks is None or each > ticks]
            yield ticks, frame
        yield from ((ticks, key) for ticks in skipped)

    def _wake(self, *, at: Packet | None = None) -> Frames:
        """Decode what is held. The packets after `at` are taken as if they were new."""
        held, key = self._held, self._key
        count = held.index(at) + 1 if at in held else len(held)
        self._held, self._unseen = [], []
        self._key = self._last_key = self._sample = None
        self._looks.clear()
        for packet in held[:count]:
            self._changed = packet
            # In an open group, frames that are shown before the key frame need those that were skipped.
            if key is None or (packet.pts or 0) >= (held[0].pts or 0):
                yield from self._decode(packet)
        for packet in held[count:]:
            yield from self.frames(packet)

    def _decode(self, packet: Packet | None) -> Frames:
        for frame in self._decoder.decode(packet):
            yield frame.pts, frame
            if self._unseen and frame.pts == self._unseen[0].pts:
                self._sample = self._small(frame)

    def _seconds(self, first: Packet, second: Packet) -> float:
        """A clock that was set back makes a gap like any other."""
        return abs((second.pts or 0) - (first.pts or 0)) * self._time_base
