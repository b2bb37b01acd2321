"""Fetch an HTTP camera's stream, and let FFmpeg only read it."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from tempfile import TemporaryFile
from typing import IO

import av

from ..addresses import Address
from ..errors import GaitpipeError
from ..stages.decode.track import open_container
from .feed import PROMPTLY, Opened
from .login import Login, refusal
from .network import Trust, dial, explain


@contextmanager
def open_http(address: Address, trust: Trust) -> Iterator[Opened]:
    try:
        with ExitStack() as stack:
            response = _get(address, trust, stack)
            kind, beginning = response.getheader("Content-Type", "").lower(), response.peek()
            if is_mjpeg := "multipart" in kind or beginning.lstrip().startswith(b"--"):
                # Cameras misplace the boundaries and make up a length, so only the JPEG markers are trusted.
                response.length = None
            else:
                _check_is_video(kind, beginning)
            is_file = bool(response.length)
            body: _Body | IO[bytes] = stack.enter_context(closing(_Body(response)))
            if is_file and beginning[4:8] == b"ftyp":
                # An MP4 file may have its index at the end.
                shutil.copyfileobj(response, body := stack.enter_context(TemporaryFile()))
                body.seek(0)
            options = {"protocol_whitelist": "none"} | ({"analyzeduration": "1"} if is_mjpeg else PROMPTLY)
            with open_container(body, options, format="mjpeg" if is_mjpeg else None) as container:
                yield Opened(container, is_file)
    except av.FFmpegError:
        raise GaitpipeError("it sends no video that can be read. Check the address", "not_video") from None
    except OSError as error:
        raise GaitpipeError(explain(error, address)) from None
    except HTTPException:
        raise GaitpipeError("its answer broke off, or is not HTTP. Check the port", "disconnected") from None


def _get(address: Address, trust: Trust, stack: ExitStack) -> HTTPResponse:
    login, target = Login(address), "/" + address.target.removeprefix("/")
    while True:
        connection = stack.enter_context(closing(HTTPConnection(address.host, address.port)))
        connection.sock = dial(address, trust)
        connection.request("GET", target, headers={"User-Agent": "gaitpipe", **login.headers("GET", target)})
        response = stack.enter_context(connection.getresponse())
        if not login.must_repeat(response.status, response.headers):
            break
        response.close()
        connection.close()
    if response.status >= 400:
        raise refusal(response.status)
    return response


def _check_is_video(kind: str, beginning: bytes) -> None:
    if beginning.startswith(b"#EXTM3U") or "mpegurl" in kind:
        what = "an HLS playlist, which leads to other addresses. Give its RTSP, MJPEG or MPEG-TS stream"
        raise GaitpipeError(f"it sends {what}", "not_video")
    if "text/html" in kind:
        raise GaitpipeError("it sends a web page, not a video. Give its stream's address", "not_video")


class _Body:
    """Gives FFmpeg whatever has come. A failure is raised on closing, since FFmpeg would hide its cause."""

    def __init__(self, response: HTTPResponse) -> None:
        self._response = response
        self._failure: Exception | None = None

    def read(self, size: int) -> bytes:
        try:
            return b"" if self._failure else self._response.read1(size)
        except (OSError, HTTPException) as error:
            self._failure = error
            return b""

    def close(self) -> None:
        if self._failure:
            raise self._failure
