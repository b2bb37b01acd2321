"""Read a video file with FFmpeg, taking whatever a damaged one still holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from .clock import Clock
from .damage import DamageWatch, format_name
from .footage import MAX_PIXELS, DecodedFrame, Footage, UnreadableError, check_size
from .luma import Straightener

# Only formats that hold their own pictures. Playlists, concat lists and name patterns open other things.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg,mxf,dv,nut,ivf,dhav,rm,wtv,gif,apng,yuv4mpegpipe,"
    "h264,hevc,m4v,mpegvideo,obu,mjpeg,mpjpeg,jpeg_pipe,png_pipe"
)
_BARE_STREAMS = {"h264", "hevc", "obu"}
"""These have no timestamps, though the codec may state a rate."""
_PICTURE_STREAMS = {"mjpeg", "mpjpeg", "jpeg_pipe", "png_pipe"}
"""These are pictures end to end, with neither timestamps nor a rate."""
_PIXEL_LIMIT: dict[str, Any] = {"max_pixels": str(MAX_PIXELS)}
# PyAV 19 needs Python 3.12. Its predecessor fails on a title that isn't UTF-8, unless it is told not to.
_ANY_TITLE: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


class Video(Footage):
    def __init__(self, path: Path, *, fps: float, threads: int, colour: bool = False) -> None:
        self._path = path
        self._fps = fps
        self._threads = threads
        self._colour = colour

    def __iter__(self) -> Iterator[DecodedFrame]:
        with self._open() as container:
            stream = self._choose_stream(container)
            interval = self._interval(container, stream)
            clock = Clock(interval=interval)
            watch = DamageWatch(container, stream, interval=interval)
            # AVI stores only the times of decoding; the display times that FFmpeg makes up are out of order.
            by_decoding = format_name(container) == "avi"
            timed = format_name(container) not in _BARE_STREAMS | _PICTURE_STREAMS
            time_base = float(stream.time_base or 0)
            straighten = None
            for frame in _frames(container, stream, watch):
                if straighten is None:
                    aspect = float(stream.sample_aspect_ratio or 1)
                    straighten = Straightener(frame, pixel_aspect=aspect, colour=self._colour)
                    check_size(self._path, *straighten.size)
                stamp = frame.dts if by_decoding else frame.pts
                yield DecodedFrame(
                    clock.tick(stamp * time_base if timed and stamp is not None else None), straighten(frame)
                )
        self.damage = watch.verdict()
        if straighten is None:
            raise UnreadableError.of(
                self._path,
                "has no picture that can be decoded: it is damaged, or its pictures are over the limit of "
                f"{MAX_PIXELS // 10**6} megapixels. Copy it again, or convert it to H.264 at 8K or less.",
            )

    def _open(self) -> InputContainer:
        try:
            # The prefix keeps a name such as `http:x` from being taken for an address.
            container: InputContainer = av.open(
                f"file:{self._path.absolute()}",
                options=_PIXEL_LIMIT,
                container_options={"protocol_whitelist": "file", "format_whitelist": _FORMATS},
                **_ANY_TITLE,
            )
        except av.FFmpegError as error:
            raise UnreadableError.of(
                self._path,
                "is not a video, or was cut off before its index was written. "
                "Check that it plays, and copy it again or convert it to MP4.",
            ) from error
        return container

    def _choose_stream(self, container: InputContainer) -> av.VideoStream:
        stills = Disposition.attached_pic | Disposition.timed_thumbnails
        streams = [stream for stream in container.streams.video if not stream.disposition & stills]
        if not streams:
            raise UnreadableError.of(self._path, "has no video track. Give the recording with the picture.")
        streams = [stream for stream in streams if stream.codec_context is not None]
        if not streams:
            raise UnreadableError.of(self._path, "uses a codec that can't be decoded. Convert it to H.264.")
        stream = max(streams, key=_precedence)
        codec = stream.codec_context
        check_size(self._path, codec.width, codec.height)
        codec.options = dict(_PIXEL_LIMIT)
        codec.thread_type = "AUTO"
        codec.thread_count = self._threads
        return stream

    def _interval(self, container: InputContainer, stream: av.VideoStream) -> float:
        # Where a file states no rate, FFmpeg's guess is only its own default.
        if format_name(container) in _PICTURE_STREAMS:
            return 1 / self._fps
        bare = format_name(container) in _BARE_STREAMS
        return 1 / float((stream.codec_context.framerate if bare else stream.guessed_rate) or self._fps)


def _frames(container: InputContainer, stream: av.VideoStream, watch: DamageWatch) -> Iterator[av.VideoFrame]:
    """Yield every frame that can be decoded, going on past those that can't."""

    def decode(packet: "av.Packet[Any] | None") -> list[av.VideoFrame]:
        try:
            frames = stream.codec_context.decode(packet)
        except av.FFmpegError:
            watch.broken = True
            return []
        watch.broken |= any(frame.is_corrupt for frame in frames)
        return frames

    try:
        for packet in container.demux():
            watch.see(packet)
            # An empty packet would tell the decoder that the video is over.
            if packet.size and packet.stream_index == stream.index:
                yield from decode(packet)
    except av.FFmpegError:
        watch.broken = True
    yield from decode(None)


def _precedence(stream: av.VideoStream) -> tuple[bool, str, int]:
    """Cover art is not always marked as such, and previews lie beside the real recording."""
    may_be_cover = stream.frames == 1 or (not stream.frames and stream.codec_context.name in ("mjpeg", "png"))
    # Matroska counts no frames, but tags each stream with its length as HH:MM:SS.
    length = stream.metadata.get("DURATION", "") if may_be_cover else ""
    return not may_be_cover, length, stream.codec_context.width * stream.codec_context.height
