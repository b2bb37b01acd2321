"""FFmpeg's decoder for one video track, which goes on past the packets that it can't decode."""

from collections.abc import Callable
from typing import Any

import av

from .footage import MAX_PIXELS

PIXEL_LIMIT: dict[str, Any] = {"max_pixels": str(MAX_PIXELS)}


class Decoder:
    def __init__(
        self, codec: av.VideoCodecContext, *, threads: int, is_spare: Callable[["av.Packet[Any]"], bool]
    ) -> None:
        """A packet that `is_spare` is left out, unless another frame is predicted from it."""
        self._codec, self._is_spare = codec, is_spare
        codec.options = dict(PIXEL_LIMIT)
        codec.thread_type, codec.thread_count = "AUTO", threads
        self.broken = False
        """Whether a frame could not be decoded, or only in part."""

    def decode(self, packet: "av.Packet[Any] | None") -> list[av.VideoFrame]:
        """Return the frames that a packet completes. None gives those that the decoder still holds."""
        self._codec.skip_frame = "NONREF" if packet is not None and self._is_spare(packet) else "DEFAULT"
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            self.broken = True
            return []
        self.broken |= any(frame.is_corrupt for frame in frames)
        return frames

    def restart(self) -> None:
        """Forget every frame, so that the next packet must be a key frame."""
        self._codec.flush_buffers()

    def decode_alone(self, key: "av.Packet[Any]") -> av.VideoFrame | None:
        """Return a key frame at once, though threads and reordering would delay it. Then `restart`."""
        self.restart()
        return next(iter(self.decode(key) + self.decode(None)), None)
