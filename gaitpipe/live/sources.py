"""Turn what the user names into sources. Nothing else in gaitpipe opens a camera's address."""

import os
import re
import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..addresses import public, with_password
from ..errors import GaitpipeError
from ..stages.decode.track import open_container
from .recordings import Recordings
from .source import Source
from .stream import Stream

STDIN = "stdin"
"""The name of a pipe that was given none."""
TIMEOUT = 10.0
"""Seconds that a camera may take to answer, or stay silent, before it is connected to again."""

_NAMED = re.compile(r"([\w-]+)=(.+)", re.DOTALL)
_PROMPTLY = {"analyzeduration": "1000000"}
"""FFmpeg would otherwise study a stream for five seconds before it gives the first frame."""
_RTSP = {
    "format_whitelist": "rtsp",
    "protocol_whitelist": "tcp,tls",
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
}
_HTTP = {"protocol_whitelist": "http,https,tcp,tls", "max_redirects": "0"}
_OPTIONS = {"rtsp": _RTSP, "rtsps": _RTSP, "http": _HTTP, "https": _HTTP}
_DEVICE_FORMAT = {"darwin": "avfoundation", "win32": "dshow"}.get(sys.platform, "v4l2")


def parse_sources(texts: Sequence[str], *, journal: Path) -> list[Source]:
    """Each text is a source, or NAME=SOURCE. Folders note in `journal` how far they have been read."""
    sources = [_parse(text, journal) for text in texts]
    if not sources:
        raise GaitpipeError("There is nothing to watch. Give a camera or a folder.", "bad_source")
    name, count = Counter(source.name for source in sources).most_common(1)[0]
    if count > 1 or sum(isinstance(source, Stream) and source.piped for source in sources) > 1:
        raise GaitpipeError(
            f"{name} is given more than once. Name each camera, as in door=rtsp://camera/live.", "bad_source"
        )
    return sources


def _parse(text: str, journal: Path) -> Source:
    name = None
    if (named := _NAMED.fullmatch(text)) and not os.path.lexists(text):
        name, text = named.groups()
    scheme, is_address, rest = text.partition("://")
    if is_address and (options := _OPTIONS.get(scheme.lower())):
        address = with_password(f"{scheme.lower()}://{rest}", name)
        return Stream(
            name or public(text), partial(open_container, address, options | _PROMPTLY, timeout=TIMEOUT)
        )
    if text == "-":
        connect = partial(open_container, "fd:", {"protocol_whitelist": "fd"} | _PROMPTLY)
        return Stream(name or STDIN, connect, piped=True)
    if os.path.isdir(text):  # noqa: PTH112
        return Recordings(name or os.path.realpath(text), Path(text), journal)
    if text.startswith(("/dev/video", "/dev/v4l/", "device:")):
        device, options = text.removeprefix("device:"), {"format_whitelist": _DEVICE_FORMAT}
        return Stream(name or text, partial(open_container, device, options, format=_DEVICE_FORMAT))
    if os.path.isfile(text):  # noqa: PTH113
        raise GaitpipeError(f"{text} is a file. Watch its folder, or identify it.", "file_as_source")
    raise GaitpipeError(
        f"{public(text)} can't be watched. Give an rtsp://, http:// or https:// address, a camera device, "
        "a folder that exists, or - for standard input.",
        "bad_source",
    )
