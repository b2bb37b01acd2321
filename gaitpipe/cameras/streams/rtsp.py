"""Stand between FFmpeg and an RTSP camera, to do the TLS and the login in its place.

Left to itself, FFmpeg would follow redirects, use a proxy, fail at SHA-256 logins and hide every cause.
Here it reaches only a port on loopback, which serves one connection that knows a random path.
All else is left to FFmpeg: the camera gets its requests, and it gets the camera's messages.
"""

import secrets
import select
import socket
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from threading import Thread
from time import monotonic

from av.container import InputContainer

from ...addresses import Address
from ...errors import GaitpipeError
from ...stages.decode.video.container import open_container
from .. import network
from .login import Login
from .message_header import Head
from .receiver import PROMPTLY, Opened
from .rtsp_messages import LONGEST_MESSAGE, Text, not_rtsp, take_messages

_OVER_TCP = {"protocol_whitelist": "tcp", "rtsp_transport": "tcp"}
_OVER_UDP_OR_TCP = {"protocol_whitelist": "tcp,udp,rtp", "rtsp_transport": "udp+tcp"}
_VIDEO_ALONE = {"allowed_media_types": "video"}


class _NoVideoError(GaitpipeError):
    """The camera has the stream, but sent nothing in the way that was asked for."""


@contextmanager
def open_rtsp(address: Address, trust: network.Trust) -> Iterator[Opened]:
    """Ask for video alone over TCP, which loses nothing. Failing that, ask as plain FFmpeg does."""
    with ExitStack() as stack:
        try:
            container = stack.enter_context(_play(address, trust, _OVER_TCP | _VIDEO_ALONE))
        except _NoVideoError:
            # UDP would carry the pictures past the encryption.
            options = _OVER_TCP if address.is_secure else _OVER_UDP_OR_TCP
            container = stack.enter_context(_play(address, trust, options))
        yield Opened(container)


@contextmanager
def _play(
    address: Address,
    trust: network.Trust,
    options: dict[str, str],
) -> Iterator[InputContainer]:
    options = PROMPTLY | {"format_whitelist": "rtsp"} | options
    timeouts = 3 * network.TIMEOUT, network.TIMEOUT
    with network.explained(address):
        camera = network.dial(address, trust)
        relay = _Relay(camera, address)
    try:
        with (
            network.explained(address),
            camera,
            closing(relay),
            open_container(relay.url, options, timeout=timeouts) as container,
        ):
            if not relay.has_video:
                raise GaitpipeError("it starts the stream, but sends no video", "disconnected")
            yield container
    except GaitpipeError as error:
        if relay.is_set_up and not relay.has_video and error.code in ("disconnected", "not_video"):
            raise _NoVideoError(error.reason) from None
        raise


class _Relay:
    def __init__(self, camera: socket.socket, address: Address) -> None:
        listener = socket.create_server(("127.0.0.1", 0))
        self._local = f"rtsp://127.0.0.1:{listener.getsockname()[1]}/{secrets.token_hex(16)}"
        self._remote = f"{address.scheme}://{address.endpoint}"
        self.url = self._local + address.target
        """It ends as the camera's address does, since FFmpeg derives others from it."""
        self.is_set_up = False
        """Whether FFmpeg has got as far as to ask for a track."""
        self._is_playing = self._has_packets = self._is_over_udp = False
        self._camera, self._login = camera, Login(address)
        self._request: Text | None = None
        """The latest, which is sent again if the camera asks for a login."""
        self._failure: Exception | None = None
        self._thread = Thread(target=self._run, args=(listener,), daemon=True)
        self._thread.start()

    @property
    def has_video(self) -> bool:
        """What comes over UDP goes straight to FFmpeg, so that is taken on trust."""
        return self._has_packets or (self._is_over_udp and self._is_playing)

    def close(self) -> None:
        """Raise whatever stopped the relay, since that is the true cause of FFmpeg's error."""
        self._thread.join()
        if self._failure:
            raise self._failure

    def _run(self, listener: socket.socket) -> None:
        try:
            listener.settimeout(network.TIMEOUT)
            with listener, listener.accept()[0] as decoder:
                listener.close()
                decoder.settimeout(network.TIMEOUT)
                self._relay(decoder)
        except Exception as error:
            self._failure = error

    def _relay(self, decoder: socket.socket) -> None:
        from_decoder, from_camera = bytearray(), bytearray()
        heard = monotonic()
        while self._is_over_udp or monotonic() < heard + network.TIMEOUT:
            ready = select.select([self._camera, decoder], [], [], network.TIMEOUT / 10)[0]
            if decoder in ready and not self._pass_to_camera(decoder, from_decoder):
                return
            if self._camera in ready and (data := self._receive()) is not None:
                if not data:
                    return
                heard = monotonic()
                from_camera += data
                passed = b"".join(map(self._for_decoder, take_messages(from_camera)))
                with suppress(ConnectionError):
                    decoder.sendall(passed)
        raise TimeoutError

    def _receive(self) -> bytes | None:
        """Return None if nothing has come. TLS has messages of its own, so a plain wait could be for ever."""
        self._camera.settimeout(0)
        try:
            # This is more than a record of TLS holds, so nothing stays behind where `select` can't see it.
            return self._camera.recv(LONGEST_MESSAGE)
        except (BlockingIOError, ssl.SSLWantReadError):
            return None
        finally:
            self._camera.settimeout(network.TIMEOUT)

    def _pass_to_camera(self, decoder: socket.socket, received: bytearray) -> bool:
        """Return whether FFmpeg is still there."""
        try:
            data = decoder.recv(LONGEST_MESSAGE)
        except ConnectionError:
            return False
        received += data
        for message in take_messages(received):
            if self._request is None and self._local.encode() not in bytes(message):
                return False
            if isinstance(message, Text) and message.head.status is None:
                line = message.head.first_line.replace(self._local, self._remote)
                self._request = Text(replace(message.head, first_line=line), message.body)
                self.is_set_up |= line.startswith("SETUP")
                self._send(self._request)
            else:
                self._camera.sendall(bytes(message))
        return bool(data)

    def _send(self, request: Text) -> None:
        self._camera.sendall(bytes(Text(self._login.sign(request.head), request.body)))

    def _for_decoder(self, message: Text | bytes) -> bytes:
        """Return what FFmpeg gets of a message from the camera."""
        if isinstance(message, bytes):
            self._has_packets = True
            return message
        if message.head.first_line.startswith("HTTP/"):
            raise GaitpipeError(
                "it answers as a web server, not by RTSP. Check the port", "not_video"
            )
        if not message.head.first_line.startswith("RTSP/"):
            return bytes(message)
        if message.head.status is None:
            # FFmpeg might yet take it for a redirect.
            raise not_rtsp()
        if self._request is None or self._has_repeated(self._request, message.head):
            return b""
        self._is_playing |= self._request.head.first_line.startswith("PLAY")
        head = self._with_true_source(self._request, message.head)
        return bytes(Text(head, message.body))

    def _has_repeated(self, request: Text, answer: Head) -> bool:
        """Send the request again if it needs a login. Raises at a refusal that matters."""
        try:
            must_repeat = self._login.must_repeat(answer)
        except GaitpipeError:
            # A camera may refuse keep-alives, and play on. After UDP, FFmpeg tries TCP by itself.
            if self._is_playing or (answer.status == 461 and _asks_for_udp(request)):
                return False
            raise
        if must_repeat:
            self._send(request)
        return must_repeat

    def _with_true_source(self, request: Text, answer: Head) -> Head:
        """Over UDP, FFmpeg writes to the source that an answer names. That must be the camera."""
        transport = answer.get("Transport")
        if not (transport and _asks_for_udp(request)):
            return answer
        self._is_over_udp = True
        parameters = [each for each in transport.split(",")[0].split(";") if "source" not in each]
        source = f"source={self._camera.getpeername()[0]}"
        return answer.having("Transport", ";".join([*filter(None, parameters), source]))


def _asks_for_udp(request: Text) -> bool:
    return "/UDP" in request.head.get("Transport")
