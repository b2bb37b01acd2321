"""Read a video file with FFmpeg, taking whatever a damaged one still holds."""

from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from .clock import Clock
from .footage import MAX_PIXELS, Footage, Shot, UnreadableError, check_size
from .luma import Straightener

# Only formats that hold their own pictures. Playlists, concat lists and name patterns open other things.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg,mxf,dv,nut,ivf,dhav,rm,wtv,gif,apng,yuv4mpegpipe,"
    "h264,hevc,m4v,mpegvideo,obu,mjpeg,mpjpeg,jpeg_pipe,png_pipe"
)
_FORMATS_WITH_LENGTH = {"mov", "matroska", "flv"}
_FORMATS_WITHOUT_TIMES = {"h264", "hevc", "obu"}
_PIXEL_LIMIT = {"max_pixels": str(MAX_PIXELS)}


class Video(Footage):
    def __init__(self, path: Path, *, fps: float, threads: int) -> None:
        self._path = path
        self._fps = fps
        self._threads = threads

    def __iter__(self) -> Iterator[Shot]:
        with self._open() as container:
            stream = self._choose_stream(container)
            interval = self._interval(container, stream)
            clock = Clock(interval=interval)
            # AVI stores only the times of decoding; the display times that FFmpeg makes up are out of order.
            by_decoding = _format(container) == "avi"
            time_base = float(stream.time_base or 0)
            straighten = None
            for frame in self._decode(container, stream, interval=interval):
                if straighten is None:
                    straighten = Straightener(frame, pixel_aspect=float(stream.sample_aspect_ratio or 1))
                    check_size(self._path, *straighten.size)
                stamp = frame.dts if by_decoding else frame.pts
                yield Shot(clock.tick(None if stamp is None else stamp * time_base), straighten(frame))
        if straighten is None:
            raise UnreadableError.of(
                self._path,
                "has no picture that can be decoded: it is damaged, or its pictures are over the limit of "
                f"{MAX_PIXELS // 10**6} megapixels. Copy it again, or convert it to H.264 at 8K or less.",
            )

    def _open(self) -> InputContainer:
        try:
            # The prefix keeps a name such as `http:x` from being taken for an address.
            return av.open(
                f"file:{self._path.absolute()}",
                options=_PIXEL_LIMIT,
                container_options={
                    "protocol_whitelist": "file",
                    "format_whitelist": _FORMATS,
                    "framerate": str(self._fps),
                },
                metadata_errors="replace",
            )
        except av.FFmpegError as error:
            raise UnreadableError.of(
                self._path,
                "is not a video, or was cut off before its index was written. "
                "Check that it plays, and copy it again or convert it to MP4.",
            ) from error

    def _choose_stream(self, container: InputContainer) -> av.VideoStream:
        stills = Disposition.attached_pic | Disposition.timed_thumbnails
        streams = [stream for stream in container.streams.video if not stream.disposition & stills]
        if not streams:
            raise UnreadableError.of(self._path, "has no video track. Give the recording with the picture.")
        streams = [stream for stream in streams if stream.codec_context is not None]
        if not streams:
            raise UnreadableError.of(self._path, "uses a codec that can't be decoded. Convert it to H.264.")
        # Cover art is not always marked as such, and previews lie beside the real recording.
        stream = max(streams, key=lambda stream: (not _is_cover(stream), stream.width * stream.height))
        check_size(self._path, stream.width, stream.height)
        stream.codec_context.options = dict(_PIXEL_LIMIT)
        stream.thread_type = "AUTO"
        stream.thread_count = self._threads
        return stream

    def _interval(self, container: InputContainer, stream: av.VideoStream) -> float:
        # For a bare stream, FFmpeg's guess is its own default unless the codec states a rate.
        bare = _format(container) in _FORMATS_WITHOUT_TIMES
        return 1 / float((stream.codec_context.framerate if bare else stream.guessed_rate) or self._fps)

    def _decode(
        self, container: InputContainer, stream: av.VideoStream, *, interval: float
    ) -> Iterator[av.VideoFrame]:
        """Yield every frame that can be decoded, and note any damage."""
        broken = False
        reached = 0.0
        for packet in _packets(container):
            if packet is None:
                broken = True
            elif packet.pts is not None and packet.time_base:
                # All streams count, since the stated length may be the sound's.
                reached = max(reached, (packet.pts + (packet.duration or 0)) * float(packet.time_base))
            if packet is not None and packet.stream_index == stream.index and packet.size:
                frames, intact = _decode_packet(stream, packet)
                broken |= packet.is_corrupt or not intact
                yield from frames
        frames, intact = _decode_packet(stream, None)
        yield from frames

        stated = _stated_length(container, stream)
        if reached < stated - max(0.2, 2 * interval):
            self.damage = f"the video is cut off after {reached:.1f} of its {stated:.1f} s"
        elif broken or not intact:
            self.damage = "the video is damaged or cut off: some frames are missing or garbled"


def _packets(container: InputContainer) -> Iterator["av.Packet[av.stream.Stream] | None"]:
    """Yield the packets of all streams, and then None if the file broke off."""
    try:
        yield from container.demux()
    except av.FFmpegError:
        yield None


def _decode_packet(
    stream: av.VideoStream, packet: "av.Packet[av.stream.Stream] | None"
) -> tuple[list[av.VideoFrame], bool]:
    """Return the frames that a packet completes, or all that remain for None, and whether all went well."""
    try:
        frames = stream.codec_context.decode(packet)
    except av.FFmpegError:
        return [], False
    return frames, not any(frame.is_corrupt for frame in frames)


def _stated_length(container: InputContainer, stream: av.VideoStream) -> float:
    """Return the seconds that the file's header promises, or 0. A file that is cut off just ends early."""
    if _format(container) == "avi":
        return stream.frames * float(stream.time_base or 0)
    return (container.duration or 0) / av.time_base if _format(container) in _FORMATS_WITH_LENGTH else 0


def _is_cover(stream: av.VideoStream) -> bool:
    return stream.frames == 1 or (not stream.frames and stream.codec_context.name in ("mjpeg", "png"))


def _format(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]
