"""Open a container with FFmpeg."""

from typing import Any

import av
from av.container import InputContainer

from .decoder import PIXEL_LIMIT

FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg,mxf,dv,nut,ivf,dhav,hxvs,rm,wtv,gif,apng,yuv4mpegpipe,"
    "h264,hevc,m4v,mpegvideo,obu,mjpeg,mpjpeg,jpeg_pipe,png_pipe"
)
"""Only formats that hold their own pictures. Playlists, concat lists and name patterns open other things."""

# PyAV 19 needs Python 3.12. Its predecessor fails on a title that isn't UTF-8, unless it is told not to.
_ANY_TITLE: dict[str, Any] = (
    {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
)


def open_container(url: Any, options: dict[str, str], **settings: Any) -> InputContainer:
    """`options` are FFmpeg's, and say which protocols it may use. `settings` go to `av.open`."""
    # FFmpeg would take a clock that was set back for a counter that has wrapped, and add 26 hours.
    options = {"format_whitelist": FORMATS, "correct_ts_overflow": "0", **options}
    container: InputContainer = av.open(
        url, options=PIXEL_LIMIT, container_options=options, **_ANY_TITLE, **settings
    )
    return container


def format_name(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]
