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
from ..network import Trust, dial, explained
from .fetch import Site, stated_length
from .hls import Playlist, at_their_own_pace
from .receiver import PROMPTLY, Opened

STREAMED = {"format_whitelist": f"{FORMATS},live_flv"}
"""The last is what FFmpeg calls the FLV of nginx, which runs in Reolink's cameras among others."""

_BEGINNING = 1024
"""The bytes that show what a stream holds."""
_JPEG = b"\xff\xd8\xff"


@contextmanager
def open_http(address: Address, trust: Trust) -> Iterator[Opened]:
    site = Site(address, trust)
    with explained(address), site.get(address.target) as answer:
        kind = answer.head.get("Content-Type").lower()
        beginning, body = _peek(answer.body)
        if b"#EXTM3U" in beginning[:16]:
            playlist = Playlist.read(site, address.target, body)
            is_file = playlist.has_ended
            with _demux(playlist.stream()) as container:
                yield Opened(container, is_file, iter if is_file else at_their_own_pace)
        else:
            is_file = bool(stated_length(answer.head)) and not _is_multipart(beginning, kind)
            with _demux(body, kind, is_file=is_file) as container:
                yield Opened(container, is_file)


@contextmanager
def open_tcp(address: Address, trust: Trust) -> Iterator[Opened]:
    with (
        explained(address),
        dial(address, trust) as connection,
        _demux(iter(lambda: connection.recv(1 << 16), b"")) as container,
    ):
        yield Opened(container)


@contextmanager
def _demux(
    body: Iterator[bytes],
    kind: str = "",
    *,
    is_file: bool = False,
) -> Iterator[InputContainer]:
    """Cameras misname what they send, so its `kind` is only a hint."""
    beginning, body = _peek(body)
    # Cameras misplace the boundaries between their pictures, so only the JPEG markers are trusted.
    is_mjpeg = _is_multipart(beginning, kind) and _JPEG in beginning
    options = {"protocol_whitelist": "none"} | STREAMED
    options |= {"analyzeduration": "1"} if is_mjpeg else PROMPTLY
    with ExitStack() as stack:
        source: _Reader | IO[bytes]
        if is_file and beginning[4:8] == b"ftyp":
            # An MP4 file may have its index at the end.
            source = stack.enter_context(TemporaryFile())
            source.writelines(body)
            source.seek(0)
        else:
            source = stack.enter_context(closing(_Reader(body)))
        try:
            container = open_container(source, options, format="mjpeg" if is_mjpeg else None)
        except av.FFmpegError:
            raise _no_video(beginning, kind) from None
        yield stack.enter_context(container)


def _peek(body: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Return the beginning, and all of the body."""
    beginning = b""
    for piece in body:
        beginning += piece
        if len(beginning) >= _BEGINNING:
            break
    return beginning, chain([beginning], body)


def _is_multipart(beginning: bytes, kind: str) -> bool:
    return "multipart" in kind or beginning.lstrip().startswith(b"--")


def _no_video(beginning: bytes, kind: str) -> GaitpipeError:
    if "text/html" in kind:
        problem = "it sends a web page, not a video. Give its stream's address"
    elif b"<MPD" in beginning:
        problem = "it sends DASH, which is not read. Give its HLS or RTSP stream"
    else:
        problem = "it sends no video that can be read. Check the address"
    return GaitpipeError(problem, "not_video")


class _Reader:
    """Gives FFmpeg whatever has come. A failure is raised on closing, since FFmpeg would hide its cause."""

    def __init__(self, body: Iterator[bytes]) -> None:
        self._body, self._rest = body, b""
        self._failure: Exception | None = None

    def read(self, size: int) -> bytes:
        try:
            piece = self._rest or next(self._body, b"")
        except (OSError, GaitpipeError) as error:
            self._failure, self._body = error, iter(())
            return b""
        self._rest = piece[size:]
        return piece[:size]

    def close(self) -> None:
        if self._failure:
            raise self._failure
