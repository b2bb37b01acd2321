"""Fetch an HTTP camera's stream, and let FFmpeg only read it."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from tempfile import TemporaryFile

import av

from ..addresses import Address
from ..errors import GaitpipeError
from ..stages.decode.track import open_container
from .feed import PROMPTLY, Opened
from .login import Login, refusal
from .network import Trust, dial, explain

_NOTHING_ELSE = {"protocol_whitelist": "none"} | PROMPTLY
_NOT_VIDEO = {
    "text/html": "a web page, not a video. Give the address of the camera's stream",
    "mpegurl": "an HLS playlist, which leads to other addresses. Give its RTSP, MJPEG or MPEG-TS stream",
}
"""For a part of a content type, what it stands for."""


@contextmanager
def open_http(address: Address, trust: Trust) -> Iterator[Opened]:
    try:
        with ExitStack() as stack:
            response = _get(address, trust, stack)
            kind, beginning = response.getheader("Content-Type", "").lower(), response.peek()
            if "multipart" in kind or beginning.lstrip().startswith(b"--"):
                # Cameras misplace the boundaries and make up a length, so only the JPEG markers are trusted.
                response.length = None
                body = stack.enter_context(closing(_Body(response)))
                options = _NOTHING_ELSE | {"analyzeduration": "1"}
                yield Opened(stack.enter_context(open_container(body, options, format="mjpeg")))
                return
            _check_is_video(kind, beginning)
            is_file = bool(response.length)
            if is_file and beginning[4:8] == b"ftyp":
                # An MP4 file may have its index at the end.
                file = stack.enter_context(TemporaryFile())
                shutil.copyfileobj(response, file)
                file.seek(0)
                yield Opened(stack.enter_context(open_container(file, _NOTHING_ELSE)), is_file)
                return
            body = stack.enter_context(closing(_Body(response)))
            yield Opened(stack.enter_context(open_container(body, _NOTHING_ELSE)), is_file)
    except av.FFmpegError:
        raise GaitpipeError(
            "what it sends is no video that can be read. Check the address", "not_video"
        ) from None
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
    if beginning.startswith(b"#EXTM3U"):
        kind = "mpegurl"
    for part, what in _NOT_VIDEO.items():
        if part in kind:
            raise GaitpipeError(f"it sends {what}", "not_video")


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
