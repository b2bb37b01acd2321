"""Fetch a camera's stream over HTTP or bare TCP, and let FFmpeg only read it."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from tempfile import TemporaryFile
from typing import IO

import av
from av.container import InputContainer

from ...addresses import Address
from ...errors import GaitpipeError
from ...stages.decode.video.container import FORMATS, open_container
from ..network import Trust, dial, explaining_errors
from .fetch import WebServer, stated_length
from .hls import Playlist, in_real_time
from .receiver import SHORT_ANALYSIS, OpenStream

STREAM_FORMATS = {"format_whitelist": f"{FORMATS},live_flv"}
"""`live_flv` is FFmpeg's name for the FLV of nginx, which runs in Reolink's cameras."""

_BEGINNING = 1024
"""The bytes that show what a stream holds."""
_BLOCK = 1 << 16
"""The most bytes that are read at once."""
_JPEG_START = b"\xff\xd8\xff"


@contextmanager
def open_http(address: Address, trust: Trust) -> Iterator[OpenStream]:
    server = WebServer(address, trust)
    with explaining_errors(address), server.get(address.target) as answer:
        content_type = answer.header.get("Content-Type").lower()
        beginning, body = _peek(answer.body)
        is_playlist = b"#EXTM3U" in beginning[:16]
        if is_playlist:
            playlist = Playlist.read(server, address.target, body)
            is_file = playlist.has_ended
            with _demux(playlist.stream()) as container:
                yield OpenStream(container, is_file, iter if is_file else in_real_time)
        else:
            has_length = bool(stated_length(answer.header))
            is_file = has_length and not _is_multipart(beginning, content_type)
            with _demux(body, content_type, is_file=is_file) as container:
                yield OpenStream(container, is_file)


@contextmanager
def open_tcp(address: Address, trust: Trust) -> Iterator[OpenStream]:
    with explaining_errors(address), dial(address, trust) as connection:
        blocks = iter(lambda: connection.recv(_BLOCK), b"")
        with _demux(blocks) as container:
            yield OpenStream(container)


@contextmanager
def _demux(
    body: Iterator[bytes],
    content_type: str = "",
    *,
    is_file: bool = False,
) -> Iterator[InputContainer]:
    """Have FFmpeg open a body. Cameras misname what they send, so the type is only a hint."""
    beginning, body = _peek(body)
    # Cameras misplace the boundaries between pictures, so only the JPEG markers are trusted.
    is_mjpeg = _is_multipart(beginning, content_type) and _JPEG_START in beginning
    options = {"protocol_whitelist": "none"} | STREAM_FORMATS
    options |= {"analyzeduration": "1"} if is_mjpeg else SHORT_ANALYSIS
    with ExitStack() as stack:
        source: _Reader | IO[bytes]
        is_mp4 = beginning[4:8] == b"ftyp"
        if is_file and is_mp4:
            # Its index may be at the end, so it must be fetched whole.
            source = stack.enter_context(TemporaryFile())
            source.writelines(body)
            source.seek(0)
        else:
            source = stack.enter_context(closing(_Reader(body)))
        try:
            container = open_container(source, options, format="mjpeg" if is_mjpeg else None)
        except av.FFmpegError:
            raise _no_video(beginning, content_type) from None
        yield stack.enter_context(container)


def _peek(body: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Return the beginning, and all of the body."""
    beginning = b""
    for block in body:
        beginning += block
        if len(beginning) >= _BEGINNING:
            break
    return beginning, chain([beginning], body)


def _is_multipart(beginning: bytes, content_type: str) -> bool:
    return "multipart" in content_type or beginning.lstrip().startswith(b"--")


def _no_video(beginning: bytes, content_type: str) -> GaitpipeError:
    if "text/html" in content_type:
        problem = "it sends a web page, not a video. Give its stream's address"
    elif b"<MPD" in beginning:
        problem = "it sends DASH, which is not read. Give its HLS or RTSP stream"
    else:
        problem = "it sends no video that can be read. Check the address"
    return GaitpipeError(problem, "not_video")


class _Reader:
    """A file for FFmpeg, which gives whatever has come of a body.

    A failure looks like the end. It is raised on closing, since FFmpeg would hide its cause.
    """

    def __init__(self, body: Iterator[bytes]) -> None:
        self._body = body
        self._rest = b""
        self._failure: Exception | None = None

    def read(self, size: int) -> bytes:
        try:
            block = self._rest or next(self._body, b"")
        except (OSError, GaitpipeError) as error:
            self._failure = error
            self._body = iter(())
            return b""
        self._rest = block[size:]
        return block[:size]

    def close(self) -> None:
        if self._failure:
            raise self._failure
