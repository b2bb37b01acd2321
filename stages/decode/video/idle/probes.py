"""Choose which packets of a still scene to probe, and start decoding them."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from av import VideoFrame

from ....arrays import Gray
from ..single_packets import Packet, SinglePacketDecoder
from .glimpse import shows_movement
from .stillness import Stillness

KEY_INTERVAL = 0.9
"""Seconds. A key frame that comes sooner after another, as in MJPEG, isn't probed."""
SAFE_GAP = 1.1
"""Seconds that may go by without a probe. Even through a gap, a usable pass is seen for 1.6 s."""
LONG_GAP = 2 * SAFE_GAP
"""Seconds. One glimpse in the middle bridges a shorter gap between key frames."""
GLIMPSE_INTERVAL = 0.75
"""Seconds between the glimpses of a long gap.

A glimpse shows a walker more faintly than a key frame does, so each pass gets two.
"""


class KeyFrameProbe(NamedTuple):
    packet: Packet
    frame: Callable[[], VideoFrame | None]
    """Waits for the packet's frame. That is None unless it is a whole picture."""


class Glimpse(NamedTuple):
    packet: Packet
    """The newest packet when the glimpse was started."""
    shows_movement: Callable[[], bool]
    """Waits for the answer."""


class Prober:
    """Is given each packet that is held, and starts probes often enough that no pass is missed."""

    def __init__(
        self,
        still_at: Packet,
        decoder: SinglePacketDecoder,
        small_view: Callable[[VideoFrame], Gray],
        stillness: Stillness,
    ) -> None:
        """
        Args:
            still_at: The packet whose picture last showed the still scene.
            small_view: Gives the part of a frame that is analysed, shrunken.
            stillness: Knows where the picture has burnt-in clocks.
        """
        self._decoder = decoder
        self._small_view = small_view
        self._stillness = stillness
        self._since_probe = [still_at]
        """The packet of the latest probe, and those after it."""
        self.last_key_packet: Packet | None = None
        """The latest key frame that was probed."""
        self.under_way: deque[KeyFrameProbe | Glimpse] = deque()
        """The probes whose results have yet to be taken, oldest first."""

    def add(self, packet: Packet) -> None:
        self._since_probe.append(packet)
        while self._gap > LONG_GAP:
            self._start_glimpse(after=GLIMPSE_INTERVAL)
        if packet.is_keyframe and self._is_key_frame_due(packet):
            if self._gap > SAFE_GAP:
                self._start_glimpse(after=self._gap / 2)
            self._start_key_frame(packet)

    def glimpse_to_the_end(self) -> None:
        """Probe the video's last packets, which no key frame follows."""
        while self._gap > GLIMPSE_INTERVAL / 2:
            # The last quarter is left for the glimpse's own packets.
            self._start_glimpse(after=min(GLIMPSE_INTERVAL, 3 / 4 * self._gap))

    @property
    def _gap(self) -> float:
        """The seconds from the latest probe to the newest packet."""
        return seconds_between(self._since_probe[0], self._since_probe[-1])

    def _is_key_frame_due(self, packet: Packet) -> bool:
        last = self.last_key_packet
        return last is None or seconds_between(last, packet) >= KEY_INTERVAL

    def _start_key_frame(self, packet: Packet) -> None:
        frame = self._decoder.submit(self._decoder.decode_if_whole, packet)
        self.under_way.append(KeyFrameProbe(packet, frame))
        self.last_key_packet = packet
        self._since_probe = [packet]

    def _start_glimpse(self, *, after: float) -> None:
        """Start a glimpse of the packets that come so many seconds after the latest probe."""
        last_probed = self._since_probe[0]
        while seconds_between(last_probed, self._since_probe[0]) < after:
            del self._since_probe[0]
        predicted = [packet for packet in self._since_probe if not packet.is_keyframe]
        if not predicted:
            return
        clocks = self._stillness.clocks
        answer = self._decoder.submit(
            shows_movement, predicted, self._decoder.decode, self._small_view, clocks
        )
        self.under_way.append(Glimpse(self._since_probe[-1], answer))


def seconds_between(first: Packet, second: Packet) -> float:
    """Never negative, so a clock that was set back makes a gap like any other."""
    time_base = first.time_base
    if not time_base:
        return 0
    ticks = abs((second.pts or 0) - (first.pts or 0))
    return ticks * time_base.numerator / time_base.denominator
