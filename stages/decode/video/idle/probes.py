"""Choose which packets of a still scene to look at, and set the scouts to work on them."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from av import VideoFrame

from ....arrays import Gray
from ..decoder import Packet
from ..single_packets import Scouts
from .glimpse import shows_movement
from .stillness import Stillness

KEY_INTERVAL = 0.9
"""Seconds. Key frames that come sooner after another, as in MJPEG, aren't looked at."""
SAFE_GAP = 1.1
"""Seconds that may pass without a look. Even through a gap, a usable pass is in sight for 1.6 s."""
LONG_GAP = 2 * SAFE_GAP
"""Seconds. One glimpse in the middle bridges a shorter gap between key frames."""
GLIMPSE_INTERVAL = 0.75
"""Seconds between the glimpses of a long gap. They are fainter than key frames, so a pass gets two."""


class KeyLook(NamedTuple):
    packet: Packet
    picture: Callable[[], VideoFrame | None]


class Glimpse(NamedTuple):
    packet: Packet
    """The newest when it was started."""
    shows_movement: Callable[[], bool]


class Lookout:
    def __init__(
        self,
        seen: Packet,
        scouts: Scouts,
        small: Callable[[VideoFrame], Gray],
        stillness: Stillness,
    ) -> None:
        """`seen` is the packet whose picture last showed the still scene."""
        self._scouts, self._small, self._stillness = scouts, small, stillness
        self._unseen = [seen]
        """The packet of the latest look, and those since."""
        self.last_key: Packet | None = None
        self.looks: deque[KeyLook | Glimpse] = deque()
        """Those that are under way, oldest first."""

    def add(self, packet: Packet) -> None:
        self._unseen.append(packet)
        while self._gap > LONG_GAP:
            self._glimpse(after=GLIMPSE_INTERVAL)
        is_due = self.last_key is None or seconds_between(self.last_key, packet) >= KEY_INTERVAL
        if packet.is_keyframe and is_due:
            if self._gap > SAFE_GAP:
                self._glimpse(after=self._gap / 2)
            self.looks.append(
                KeyLook(packet, self._scouts.start(self._scouts.whole_picture, packet))
            )
            self.last_key, self._unseen = packet, [packet]

    def glimpse_to_the_end(self) -> None:
        while self._gap > GLIMPSE_INTERVAL / 2:
            # The last quarter is left for the glimpse's own packets.
            self._glimpse(after=min(GLIMPSE_INTERVAL, 3 / 4 * self._gap))

    @property
    def _gap(self) -> float:
        return seconds_between(self._unseen[0], self._unseen[-1])

    def _glimpse(self, *, after: float) -> None:
        """Look so many seconds on from the last look."""
        seen = self._unseen[0]
        while seconds_between(seen, self._unseen[0]) < after:
            del self._unseen[0]
        predicted = [each for each in self._unseen if not each.is_keyframe]
        if predicted:
            scouts, clocks = self._scouts, self._stillness.clocks
            answer = scouts.start(shows_movement, predicted, scouts.picture, self._small, clocks)
            self.looks.append(Glimpse(self._unseen[-1], answer))


def seconds_between(first: Packet, second: Packet) -> float:
    """A clock that was set back makes a gap like any other."""
    time_base = first.time_base
    ticks = abs((second.pts or 0) - (first.pts or 0))
    return ticks * time_base.numerator / time_base.denominator if time_base else 0
