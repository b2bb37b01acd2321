"""FFmpeg's decoder for one video track, which goes on past the packets that it can't decode."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import av

from ...threads import usable_cores
from .single_packets import PIXEL_LIMIT, Packet, Scouts

__all__ = ["PIXEL_LIMIT", "Decoder", "Packet"]

_MOST_THREADS = 8
"""They already decode faster than the stages work, and each holds back one more frame."""
_REORDERING = 6
"""Packets by which B-frames may delay a frame further."""
_UNSEEN = -(2**60)
"""The timestamp that marks the frames of a run-up."""


class Decoder:
    def __init__(self, codec: av.VideoCodecContext, *, threads: int, scouts: int) -> None:
        """`scouts` is the number of threads for those. For either count, 0 uses every core."""
        cores = usable_cores()
        self._codec = codec
        codec.options = dict(PIXEL_LIMIT)
        codec.thread_type = "AUTO"
        # One thread more than there are cores keeps them busy while another waits for a reference.
        codec.thread_count = min(threads or cores + 1, _MOST_THREADS)
        self.longest_lag = _MOST_THREADS + (_REORDERING if codec.has_b_frames else 0)
        """Packets after which a frame has come out, whatever the number of threads."""
        self.scouts = Scouts(codec, scouts or cores)
        self.is_spare: Callable[[Packet], bool] = lambda _: False
        """A packet that is spare is left out, unless another frame is predicted from it."""
        self.broken = False
        """Whether a frame could not be decoded, or only in part."""

    def skip_smoothing(self) -> None:
        """Leave H.264's B-frames with the edges of their blocks, which a shrunken picture doesn't show.

        Errors in other frames would add up until the next key frame, and H.265 may have only B-frames.
        """
        if self._codec.name == "h264":
            self._codec.options = PIXEL_LIMIT | {"skip_loop_filter": "bidir"}

    def decode(self, packet: Packet | None) -> list[av.VideoFrame]:
        """Return the frames that a packet completes.

        None gives those that the decoder still holds. The next packet must then be a key frame.
        """
        self._codec.skip_frame = (
            "NONREF" if packet is not None and self.is_spare(packet) else "DEFAULT"
        )
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            self.broken = True
            frames = []
        if packet is None:
            self._codec.flush_buffers()
        frames = [frame for frame in frames if frame.pts != _UNSEEN]
        self.broken |= any(frame.is_corrupt for frame in frames)
        return frames

    def warm_up(self, packets: Sequence[Packet]) -> None:
        """Decode packets only so that later ones can be predicted from them."""
        for packet in packets:
            packet.pts = packet.dts = _UNSEEN
            with suppress(av.FFmpegError):
                self._codec.decode(packet)
