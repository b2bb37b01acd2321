"""Decode single packets of a video stream, without disturbing its main decoder."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, TypeVarTuple

import av
from av.codec.context import Flags
from av.video.frame import PictureType

from ..footage import MAX_PIXELS

if TYPE_CHECKING:
    Packet: TypeAlias = av.Packet[Any]
else:
    Packet = av.Packet
Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

PIXEL_LIMIT: dict[str, Any] = {"max_pixels": str(MAX_PIXELS)}
"""The option that makes FFmpeg refuse pictures that are too large."""

_CODEC_SETTINGS = "extradata", "codec_tag", "width", "height", "pix_fmt", "color_range", "color_trc"
"""What a container tells the decoder. Any further decoder of the stream must be told the same."""
_SINGLE_PACKET_OPTIONS = {
    # A frame that fails must not be patched up, or it could seem empty.
    "err_detect": "explode",
    # Only key frames need their blocks' edges smoothed.
    "skip_loop_filter": "nokey",
}


class SinglePacketDecoder:
    """Decodes each packet as if it were the first. Any number of threads may use it at once."""

    def __init__(self, codec: av.VideoCodecContext, threads: int) -> None:
        """`codec` is the stream's main decoder, whose settings are copied."""
        self._main_codec = codec
        self._pool = ThreadPoolExecutor(threads) if threads > 1 else None
        self._free_codecs: list[av.VideoCodecContext] = []

    def submit(
        self, work: Callable[[*Arguments], Result], *arguments: *Arguments
    ) -> Callable[[], Result]:
        """Return a function that gives the result of `work`.

        With several threads the work begins now. With one, it is done only if it is asked for.
        """
        if self._pool is None:
            return partial(work, *arguments)
        return self._pool.submit(work, *arguments).result

    def decode(self, packet: Packet) -> av.VideoFrame | None:
        """Return the frame that a packet gives by itself, or None if that fails.

        Any frame that it is predicted from is taken to be plain grey.
        """
        try:
            codec = self._take_codec()
            try:
                frames = codec.decode(packet) + codec.decode(None)
            finally:
                codec.flush_buffers()
                self._free_codecs.append(codec)
        except (av.FFmpegError, ValueError):
            # PyAV raises a ValueError if the codec's tag isn't text. Such a stream is never
            # skipped, but decoded in full.
            return None
        return frames[-1] if frames else None

    def decode_if_whole(self, packet: Packet) -> av.VideoFrame | None:
        """Return a packet's frame, or None unless that is a complete picture by itself.

        It is not enough that the packet is marked as a key frame. With intra refresh, packets are
        so marked though they hold only a strip of the picture.
        """
        frame = self.decode(packet)
        if frame is None or frame.pict_type != PictureType.I or frame.is_corrupt:
            return None
        return frame

    def _take_codec(self) -> av.VideoCodecContext:
        """Return a decoder that no other thread is using."""
        try:
            return self._free_codecs.pop()
        except IndexError:
            return self._new_codec()

    def _new_codec(self) -> av.VideoCodecContext:
        codec = av.CodecContext.create(self._main_codec.codec)
        assert isinstance(codec, av.VideoCodecContext)
        for name in _CODEC_SETTINGS:
            value = getattr(self._main_codec, name)
            if value is not None:
                setattr(codec, name, value)
        codec.flags |= Flags.output_corrupt
        codec.thread_count = 1
        codec.options = PIXEL_LIMIT | _SINGLE_PACKET_OPTIONS
        return codec
