"""Stand between FFmpeg and an RTSP camera, to do the TLS and the login in its place.

Left to itself, FFmpeg would follow redirects, use a proxy, fail at SHA-256 logins and hide every cause.
Here it reaches only a port on loopback, which serves one connection that knows a random path.
"""

import re
import secrets
import select
import socket
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.parser import BytesHeaderParser
from threading import Thread
from time import monotonic

import av

from ..addresses import Address
from ..errors import GaitpipeError
from ..stages.decode.track import open_container
from . import network
from .feed import PROMPTLY, Opened
from .login import Login, refusal

_OPTIONS = PROMPTLY | {
    "format_whitelist": "rtsp",
    "protocol_whitelist": "tcp",
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
}
_ESSENTIAL = (b"DESCRIBE", b"SETUP", b"PLAY")
"""A camera may refuse any other request, and still send its pictures."""
_END_OF_HEAD = re.compile(rb"\r?\n\r?\n")
_LENGTH = re.compile(rb"(?im)^content-length: *(\d+)")
_STATUS = re.compile(rb"\s*RTSP/\S+ +(\d{3})")
_LONGEST_MESSAGE = 1 << 17


@contextmanager
def open_rtsp(address: Address, trust: network.Trust) -> Iterator[Opened]:
    try:
        with network.dial(address, trust) as camera, socket.create_server(("127.0.0.1", 0)) as listener:
            local = f"rtsp://127.0.0.1:{listener.getsockname()[1]}/{secrets.token_hex(16)}"
            with (
                closing(_Relay(listener, camera, address, local)),
                open_container(local, _OPTIONS, timeout=2 * network.TIMEOUT) as container,
            ):
                yield Opened(container)
    except av.FFmpegError as error:
        raise GaitpipeError(f"its stream can't be read ({error.strerror})", "disconnected") from None
    except OSError as error:
        raise GaitpipeError(network.explain(error, address)) from None


class _Relay:
    def __init__(self, listener: socket.socket, camera: socket.socket, address: Address, local: str) -> None:
        self._camera, self._login = camera, Login(address)
        self._local, self._remote = local.encode(), (address.origin + address.target).encode()
        self._request = b""
        """The latest, which is sent again if the camera asks for a login."""
        self._failure: Exception | None = None
        self._thread = Thread(target=self._run, args=(listener,), daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Raise whatever stopped the relay, since that is the true cause of FFmpeg's error."""
        self._thread.join()
        if self._failure:
            raise self._failure

    def _run(self, listener: socket.socket) -> None:
        try:
            self._relay(listener)
        except Exception as error:
            self._failure = error

    def _relay(self, listener: socket.socket) -> None:
        listener.settimeout(network.TIMEOUT)
        with listener, listener.accept()[0] as decoder:
            listener.close()
            decoder.settimeout(network.TIMEOUT)
            asked, answered, heard = bytearray(), bytearray(), monotonic()
            while (patience := heard + network.TIMEOUT - monotonic()) > 0:
                if decoder in select.select([self._camera, decoder], [], [], patience)[0]:
                    if not self._pass_requests(decoder, asked):
                        return
                elif (data := self._receive()) is not None:
                    if not data:
                        return
                    answered += data
                    heard = monotonic()
                    passed = b"".join(each for each in _messages(answered) if self._is_for_decoder(each))
                    with suppress(ConnectionError):
                        decoder.sendall(passed)
            raise TimeoutError

    def _receive(self) -> bytes | None:
        """Return None if nothing has come. TLS has messages of its own, so a plain wait could be for ever."""
        self._camera.settimeout(0)
        try:
            # This is more than a record of TLS holds, so nothing stays behind where `select` can't see it.
            return self._camera.recv(_LONGEST_MESSAGE)
        except (BlockingIOError, ssl.SSLWantReadError):
            return None
        finally:
            self._camera.settimeout(network.TIMEOUT)

    def _pass_requests(self, decoder: socket.socket, asked: bytearray) -> bool:
        """Return whether FFmpeg is still there."""
        try:
            asked += (data := decoder.recv(_LONGEST_MESSAGE))
        except ConnectionError:
            return False
        for message in _messages(asked):
            if not self._request and self._local not in message:
                return False
            if message.startswith((b"$", b"RTSP/")):
                self._camera.sendall(message)
            else:
                self._request = message.replace(self._local, self._remote)
                self._send_request()
        return bool(data)

    def _send_request(self) -> None:
        line, _, rest = self._request.partition(b"\r\n")
        method, uri = line.decode(errors="surrogateescape").split(" ")[:2]
        login = "".join(f"{key}: {value}\r\n" for key, value in self._login.headers(method, uri).items())
        # Some cameras look for the sequence number only in the first header, so the login comes last.
        headers, _, body = rest.partition(b"\r\n\r\n")
        self._camera.sendall(b"\r\n".join([line, headers, login.encode(errors="surrogateescape"), body]))

    def _is_for_decoder(self, message: bytes) -> bool:
        if message.startswith(b"HTTP/"):
            raise GaitpipeError("it answers as a web server, not by RTSP. Check the port", "not_video")
        if not (answer := _STATUS.match(message)):
            return message.startswith(b"$")
        status, headers = int(answer[1]), BytesHeaderParser().parsebytes(message.lstrip().partition(b"\n")[2])
        if self._login.must_repeat(status, headers):
            self._send_request()
            return False
        if status >= 400 and self._request.startswith(_ESSENTIAL):
            raise refusal(status)
        return True


def _messages(received: bytearray) -> Iterator[bytes]:
    """Take the whole messages off the front: text with a head and a body, or `$` and a packet of video."""
    while len(received) >= 4:
        if received.startswith(b"$"):
            length = 4 + int.from_bytes(received[2:4])
        elif not received[:4].isupper() or not received[:1].isalpha():
            # Some cameras pad their messages.
            del received[0]
            continue
        elif end := _END_OF_HEAD.search(received):
            stated = _LENGTH.search(received, 0, end.start())
            length = end.end() + (int(stated[1]) if stated else 0)
        else:
            length = len(received) + 1
        if length > _LONGEST_MESSAGE:
            raise GaitpipeError("what it sends is not RTSP. Check the port", "not_video")
        if length > len(received):
            return
        yield bytes(received[:length])
        del received[:length]
