"""Open a file or a live stream with FFmpeg, and choose the video stream in it."""

from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition

from ..footage import UnreadableError
from .single_packets import PIXEL_LIMIT

FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg,mxf,dv,nut,ivf,dhav,hxvs,rm,wtv,gif,apng,"
    "yuv4mpegpipe,h264,hevc,m4v,mpegvideo,obu,mjpeg,mpjpeg,jpeg_pipe,png_pipe"
)
"""Only formats that hold their own pictures.

Playlists, concat lists and name patterns are left out, because they make FFmpeg open other things.
"""

# PyAV 18 fails on a title that isn't UTF-8, unless it is told not to. PyAV 19 needs Python 3.12.
_ACCEPT_ANY_TITLE: dict[str, Any] = {}
if av.__version__.startswith("18."):
    _ACCEPT_ANY_TITLE["metadata_errors"] = "replace"


def open_container(url: Any, options: dict[str, str], **settings: Any) -> InputContainer:
    """Open an address or a file object, if it is in one of the `FORMATS`.

    Args:
        options: FFmpeg's options, which say among other things which protocols it may use.
        settings: Further arguments of `av.open`.
    """
    container_options = {
        "format_whitelist": FORMATS,
        # FFmpeg would take a clock that was set back for a wrapped counter, and add 26 hours.
        "correct_ts_overflow": "0",
        **options,
    }
    container: InputContainer = av.open(
        url,
        options=PIXEL_LIMIT,
        container_options=container_options,
        **_ACCEPT_ANY_TITLE,
        **settings,
    )
    return container


def format_name(container: InputContainer) -> str:
    """Return the first of FFmpeg's names for the format, such as "mov" for MP4."""
    return container.format.name.split(",")[0]


def main_video_stream(container: InputContainer, path: Path) -> av.VideoStream:
    """Return the recording itself, rather than cover art or a preview. `path` is for errors."""
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    streams = [stream for stream in container.streams.video if not stream.disposition & stills]
    if not streams:
        raise UnreadableError.of(path, "has no video track. Give the recording with the picture.")
    decodable = [stream for stream in streams if stream.codec_context is not None]
    if not decodable:
        raise UnreadableError.of(path, "uses a codec that can't be decoded. Convert it to H.264.")
    return max(decodable, key=_rank)


class _Rank(NamedTuple):
    """What makes a stream likely to be the recording, most important first."""

    surely_moves: bool
    duration: str
    pixels: int


def _rank(stream: av.VideoStream) -> _Rank:
    codec = stream.codec_context
    pixels = codec.width * codec.height
    # Cover art is not always marked as such.
    may_be_cover = stream.frames == 1 or (not stream.frames and codec.name in ("mjpeg", "png"))
    if may_be_cover:
        # Matroska counts no frames, but tags each stream with its length as HH:MM:SS.
        duration = stream.metadata.get("DURATION", "")
        return _Rank(surely_moves=False, duration=duration, pixels=pixels)
    return _Rank(surely_moves=True, duration="", pixels=pixels)
