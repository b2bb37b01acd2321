"""FFmpeg's decoder for one video stream, which goes on past the packets that it can't decode."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import av

from ...threads import usable_cores
from .single_packets import PIXEL_LIMIT, Packet, SinglePacketDecoder

__all__ = ["Decoder", "Packet"]

_MOST_THREADS = 8
"""So many already decode faster than the stages work, and each holds back one more frame."""
_REORDERING = 6
"""The number of packets by which B-frames may delay a frame further."""
_PREROLL_TICKS = -(2**60)
"""The timestamp that marks the frames of a preroll, which are not to be given."""


class Decoder:
    """Decodes a stream's packets in order.

    Attributes:
        broken: Whether any frame could not be decoded, or only in part.
        is_spare: Says which packets are not wanted. Such a packet is left out, unless another
            frame is predicted from it.
        longest_lag: The number of packets after which a frame is sure to have come out, whatever
            the number of threads.
        single_packets: Decodes packets out of turn.
    """

    def __init__(
        self, codec: av.VideoCodecContext, *, threads: int, single_packet_threads: int
    ) -> None:
        """For either number of threads, 0 uses every core."""
        cores = usable_cores()
        self._codec = codec
        codec.options = dict(PIXEL_LIMIT)
        codec.thread_type = "AUTO"
        # One thread more than there are cores keeps them busy while another waits for a reference.
        codec.thread_count = min(threads or cores + 1, _MOST_THREADS)

        self.broken = False
        self.is_spare: Callable[[Packet], bool] = lambda packet: False
        self.longest_lag = _MOST_THREADS + (_REORDERING if codec.has_b_frames else 0)
        self.single_packets = SinglePacketDecoder(codec, single_packet_threads or cores)

    def skip_smoothing(self) -> None:
        """Don't smooth the edges of the blocks in H.264's B-frames. A shrunken picture hides them.

        In other frames the errors would add up until the next key frame. H.265 is left alone,
        because it may have nothing but B-frames.
        """
        if self._codec.name == "h264":
            self._codec.options = PIXEL_LIMIT | {"skip_loop_filter": "bidir"}

    def decode(self, packet: Packet | None) -> list[av.VideoFrame]:
        """Return the frames that a packet completes.

        None gives those that the decoder still holds. The next packet must then be a key frame.
        """
        is_spare = packet is not None and self.is_spare(packet)
        self._codec.skip_frame = "NONREF" if is_spare else "DEFAULT"
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            self.broken = True
            frames = []
        if packet is None:
            self._codec.flush_buffers()

        frames = [frame for frame in frames if frame.pts != _PREROLL_TICKS]
        if any(frame.is_corrupt for frame in frames):
            self.broken = True
        return frames

    def preroll(self, packets: Sequence[Packet]) -> None:
        """Decode packets only so that later ones can be predicted from them."""
        for packet in packets:
            packet.pts = packet.dts = _PREROLL_TICKS
            with suppress(av.FFmpegError):
                self._codec.decode(packet)
