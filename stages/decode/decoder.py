"""FFmpeg's decoder for one video track, which goes on past the packets that it can't decode."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

import av
from av.codec.context import Flags

from .footage import MAX_PIXELS

if TYPE_CHECKING:
    Packet: TypeAlias = av.Packet[Any]
else:
    Packet = av.Packet

PIXEL_LIMIT: dict[str, Any] = {"max_pixels": str(MAX_PIXELS)}
_CODEC_SETTINGS = "extradata", "codec_tag", "width", "height", "pix_fmt", "color_range", "color_trc"
"""What a container tells the decoder, and a second decoder of the same track must be told too."""
_UNSEEN = -(2**60)
"""The timestamp that marks the frames of a run-up."""


class Decoder:
    def __init__(self, codec: av.VideoCodecContext, *, threads: int, scouts: int) -> None:
        """Scouts are further decoders, which give previews. For either count, 0 gives one for each core."""
        self._codec, self._scouts = _set_up(codec, threads), scouts
        self._resting: list[av.VideoCodecContext] = []
        self.is_spare: Callable[[Packet], bool] = lambda _: False
        """A packet that is spare is left out, unless another frame is predicted from it."""
        self.broken = False
        """Whether a frame could not be decoded, or only in part."""

    def decode(self, packet: Packet | None) -> list[av.VideoFrame]:
        """Return the frames that a packet completes.

        None gives those that the decoder still holds. The next packet must then be a key frame.
        """
        self._codec.skip_frame = "NONREF" if packet is not None and self.is_spare(packet) else "DEFAULT"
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

    def preview(self, groups: Sequence[Sequence[Packet]]) -> dict[int | None, av.VideoFrame]:
        """Return by their timestamps the frames that each group gives alone. `decode` is not disturbed.

        A group begins with a key frame. A frame whose references are left out is a wrong picture, but still
        shows where its packet changes something.
        """
        if self._scouts == 1:
            return {frame.pts: frame for group in groups for frame in self._scout(group)}
        # FFmpeg's own threads would wait for each missing reference in turn.
        with ThreadPoolExecutor(self._scouts or os.cpu_count()) as pool:
            return {frame.pts: frame for frames in pool.map(self._scout, groups) for frame in frames}

    def _scout(self, packets: Sequence[Packet]) -> list[av.VideoFrame]:
        # PyAV gives a ValueError for a codec's tag that isn't text. Such a track is simply decoded in full.
        with suppress(av.FFmpegError, ValueError):
            try:
                scout = self._resting.pop()
            except IndexError:
                scout = self._new_scout()
            frames = [frame for packet in (*packets, None) for frame in scout.decode(packet)]
            scout.flush_buffers()
            self._resting.append(scout)
            # H.264 counts its frames in a few bits, so after a gap one may seem out of order and be dropped.
            dropped = [each for each in packets[1:] if each.pts not in {frame.pts for frame in frames}]
            if 0 < len(dropped) < len(packets) - 1:
                frames += self._scout([packets[0], *dropped])
            return frames
        return []

    def _new_scout(self) -> av.VideoCodecContext:
        scout = av.CodecContext.create(self._codec.codec)
        assert isinstance(scout, av.VideoCodecContext)
        for name in _CODEC_SETTINGS:
            if (value := getattr(self._codec, name)) is not None:
                setattr(scout, name, value)
        scout.flags |= Flags.output_corrupt
        return _set_up(scout, 1)


def _set_up(codec: av.VideoCodecContext, threads: int) -> av.VideoCodecContext:
    codec.options = dict(PIXEL_LIMIT)
    codec.thread_type, codec.thread_count = "AUTO", threads
    return codec
