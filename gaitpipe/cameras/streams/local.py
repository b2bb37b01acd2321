"""Open the streams that need no network: standard input, and a camera device."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from av.container import InputContainer

from ...stages.decode.video.container import open_container
from .receiver import SHORT_ANALYSIS, OpenStream

DEVICE_PREFIXES = ("/dev/video", "/dev/v4l/", "device:")
"""A source that begins with one of these is a device."""

_DEVICE_FORMAT = {"darwin": "avfoundation", "win32": "dshow"}.get(sys.platform, "v4l2")
_MAC_RATE = 30
"""Frames a second. FFmpeg would ask for 29.97, which a Mac's own camera refuses."""


@contextmanager
def open_standard_input() -> Iterator[OpenStream]:
    with open_container("fd:", {"protocol_whitelist": "fd"} | SHORT_ANALYSIS) as container:
        yield _as_stream(container)


@contextmanager
def open_device(source: str, fps: float | None) -> Iterator[OpenStream]:
    options = {"format_whitelist": _DEVICE_FORMAT}
    if _DEVICE_FORMAT == "avfoundation":
        options["framerate"] = f"{fps or _MAC_RATE:g}"
    device = source.removeprefix("device:")
    with open_container(device, options, format=_DEVICE_FORMAT) as container:
        yield _as_stream(container)


def _as_stream(container: InputContainer) -> OpenStream:
    # Standard input has a size if the shell has redirected a file to it.
    size = container.size or 0
    return OpenStream(container, is_file=size > 0)
