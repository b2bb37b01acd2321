"""Further decoders of a video track, which decode single packets without disturbing the main one."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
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
_CODEC_SETTINGS = "extradata", "codec_tag", "width", "height", "pix_fmt", "color_range", "color_trc"
"""What a container tells the decoder, and a second decoder of the same track must be told too."""
_ALONE = {"err_detect": "explode", "skip_loop_filter": "nokey"}
"""A frame that fails must not be patched up, or it could seem empty. Only key frames need smoothing."""


class Scouts:
    def __init__(self, codec: av.VideoCodecContext, threads: int) -> None:
        """`codec` is the main decoder, whose settings they take."""
        self._codec = codec
        self._pool = ThreadPoolExecutor(threads) if threads > 1 else None
        self._resting: list[av.VideoCodecContext] = []

    def start(
        self, work: Callable[[*Arguments], Result], *arguments: *Arguments
    ) -> Callable[[], Result]:
        """Return a function that gives the result of `work`. Another thread may begin on it."""
        if self._pool:
            return self._pool.submit(work, *arguments).result
        return partial(work, *arguments)

    def whole_picture(self, packet: Packet) -> av.VideoFrame | None:
        """With intra refresh, packets are marked as key frames though they hold no whole picture."""
        frame = self.picture(packet)
        is_whole = frame and frame.pict_type == PictureType.I and not frame.is_corrupt
        return frame if is_whole else None

    def picture(self, packet: Packet) -> av.VideoFrame | None:
        """Return what a packet gives alone. Any frame that it is predicted from is taken to be grey."""
        # PyAV gives a ValueError for a codec's tag that isn't text. Such a track is simply decoded in full.
        with suppress(av.FFmpegError, ValueError):
            scout = self._free_scout()
            try:
                frames = scout.decode(packet) + scout.decode(None)
            finally:
                scout.flush_buffers()
                self._resting.append(scout)
            return frames[-1] if frames else None
        return None

    def _free_scout(self) -> av.VideoCodecContext:
        with suppress(IndexError):
            return self._resting.pop()
        scout = av.CodecContext.create(self._codec.codec)
        assert isinstance(scout, av.VideoCodecContext)
        for name in _CODEC_SETTINGS:
            if (value := getattr(self._codec, name)) is not None:
                setattr(scout, name, value)
        scout.flags |= Flags.output_corrupt
        scout.thread_count = 1
        scout.options = PIXEL_LIMIT | _ALONE
        return scout
