"""Stand between FFmpeg and an RTSP camera, to do the TLS and the login in its place.

Left to itself, FFmpeg would follow redirects, use a proxy, fail at SHA-256 logins and hide every
cause. So it is pointed at a relay on loopback, which serves one client that knows a random path.
FFmpeg still speaks RTSP itself: the camera gets its requests, and it gets the camera's messages.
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
from .login import UNSUPPORTED_TRANSPORT, Login
from .message_header import MessageHeader
from .receiver import SHORT_ANALYSIS, OpenStream
from .rtsp_messages import LONGEST_MESSAGE, TextMessage, not_rtsp, take_messages

_OVER_TCP = {"protocol_whitelist": "tcp", "rtsp_transport": "tcp"}
_OVER_UDP_OR_TCP = {"protocol_whitelist": "tcp,udp,rtp", "rtsp_transport": "udp+tcp"}
_VIDEO_ALONE = {"allowed_media_types": "video"}


class _NoVideoError(GaitpipeError):
    """The camera has the stream, but sent nothing in the way that was asked for."""


@contextmanager
def open_rtsp(address: Address, trust: network.Trust) -> Iterator[OpenStream]:
    """Ask for video alone over TCP, which loses nothing. Failing that, ask as plain FFmpeg does."""
    with ExitStack() as stack:
        try:
            container = stack.enter_context(_play(address, trust, _OVER_TCP | _VIDEO_ALONE))
        except _NoVideoError:
            # UDP would carry the pictures past the encryption.
            options = _OVER_TCP if address.is_secure else _OVER_UDP_OR_TCP
            container = stack.enter_context(_play(address, trust, options))
        yield OpenStream(container)


@contextmanager
def _play(
    address: Address,
    trust: network.Trust,
    options: dict[str, str],
) -> Iterator[InputContainer]:
    options = SHORT_ANALYSIS | {"format_whitelist": "rtsp"} | options
    timeouts = (3 * network.TIMEOUT, network.TIMEOUT)  # For opening, and for each read.
    with network.explaining_errors(address):
        camera = network.dial(address, trust)
        relay = _Relay(camera, address)
    try:
        with (
            network.explaining_errors(address),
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
    """Forwards one connection between FFmpeg and the camera, on a thread of its own."""

    def __init__(self, camera: socket.socket, address: Address) -> None:
        listener = socket.create_server(("127.0.0.1", 0))
        _, port = listener.getsockname()
        self._local = f"rtsp://127.0.0.1:{port}/{secrets.token_hex(16)}"
        self._remote = f"{address.scheme}://{address.endpoint}"
        self.url = self._local + address.target
        """What FFmpeg opens. It ends as the camera's address does, since FFmpeg builds on that."""
        self.is_set_up = False
        """Whether FFmpeg has got as far as to ask for a track."""
        self._is_playing = False
        self._has_packets = False
        self._is_over_udp = False
        self._camera = camera
        self._login = Login(address)
        self._request: TextMessage | None = None
        """The latest, which is sent again if the camera asks for a login."""
        self._failure: Exception | None = None
        self._thread = Thread(target=self._run, args=(listener,), daemon=True)
        self._thread.start()

    @property
    def has_video(self) -> bool:
        """Whether video has come. Over UDP it goes straight to FFmpeg, and is taken on trust."""
        return self._has_packets or (self._is_over_udp and self._is_playing)

    def close(self) -> None:
        """Raise whatever stopped the relay, since that is the true cause of FFmpeg's error."""
        self._thread.join()
        if self._failure:
            raise self._failure

    def _run(self, listener: socket.socket) -> None:
        try:
            listener.settimeout(network.TIMEOUT)
            with listener:
                ffmpeg, _ = listener.accept()
            with ffmpeg:
                ffmpeg.settimeout(network.TIMEOUT)
                self._relay(ffmpeg)
        except Exception as error:
            self._failure = error

    def _relay(self, ffmpeg: socket.socket) -> None:
        """Forward messages both ways, until one side hangs up or the camera falls silent."""
        from_ffmpeg = bytearray()
        from_camera = bytearray()
        heard_at = monotonic()
        while self._is_over_udp or monotonic() < heard_at + network.TIMEOUT:
            ready, _, _ = select.select([self._camera, ffmpeg], [], [], network.TIMEOUT / 10)
            if ffmpeg in ready and not self._forward_to_camera(ffmpeg, from_ffmpeg):
                return
            data = self._receive() if self._camera in ready else None
            if data is None:
                continue
            if not data:
                return
            heard_at = monotonic()
            from_camera += data
            messages = [self._for_ffmpeg(message) for message in take_messages(from_camera)]
            with suppress(ConnectionError):
                ffmpeg.sendall(b"".join(messages))
        raise TimeoutError

    def _receive(self) -> bytes | None:
        """Return what the camera has sent: None if nothing, and empty if it has hung up.

        It must not block, since what `select` saw may have been one of TLS's own messages.
        """
        self._camera.settimeout(0)
        try:
            # A TLS record holds less, so nothing stays behind where `select` can't see it.
            return self._camera.recv(LONGEST_MESSAGE)
        except (BlockingIOError, ssl.SSLWantReadError):
            return None
        finally:
            self._camera.settimeout(network.TIMEOUT)

    def _forward_to_camera(self, ffmpeg: socket.socket, received: bytearray) -> bool:
        """Forward what FFmpeg has sent, and return whether it is still there."""
        try:
            data = ffmpeg.recv(LONGEST_MESSAGE)
        except ConnectionError:
            return False
        received += data
        for message in take_messages(received):
            # Whoever doesn't know the random path is not FFmpeg.
            if self._request is None and self._local.encode() not in bytes(message):
                return False
            if isinstance(message, TextMessage) and message.header.status is None:
                line = message.header.first_line.replace(self._local, self._remote)
                self._request = TextMessage(replace(message.header, first_line=line), message.body)
                if line.startswith("SETUP"):
                    self.is_set_up = True
                self._send(self._request)
            else:
                self._camera.sendall(bytes(message))
        return bool(data)

    def _send(self, request: TextMessage) -> None:
        signed = TextMessage(self._login.sign(request.header), request.body)
        self._camera.sendall(bytes(signed))

    def _for_ffmpeg(self, message: TextMessage | bytes) -> bytes:
        """Return what FFmpeg gets of a message from the camera."""
        if isinstance(message, bytes):
            self._has_packets = True
            return message
        if message.header.first_line.startswith("HTTP/"):
            problem = "it answers as a web server, not by RTSP. Check the port"
            raise GaitpipeError(problem, "not_video")
        if not message.header.first_line.startswith("RTSP/"):
            # It is a request of the camera's own.
            return bytes(message)
        if message.header.status is None:
            # FFmpeg might yet take it for a redirect.
            raise not_rtsp()
        if self._request is None or self._repeat_if_needed(self._request, message.header):
            return b""
        if self._request.header.first_line.startswith("PLAY"):
            self._is_playing = True
        header = self._with_true_source(self._request, message.header)
        return bytes(TextMessage(header, message.body))

    def _repeat_if_needed(self, request: TextMessage, answer: MessageHeader) -> bool:
        """Repeat a request that needs a login, and return whether it did. Raise at a refusal."""
        try:
            must_repeat = self._login.must_repeat(answer)
        except GaitpipeError:
            # A camera may refuse keep-alives, and play on. After UDP, FFmpeg tries TCP by itself.
            refuses_udp = answer.status == UNSUPPORTED_TRANSPORT and _asks_for_udp(request)
            if self._is_playing or refuses_udp:
                return False
            raise
        if must_repeat:
            self._send(request)
        return must_repeat

    def _with_true_source(self, request: TextMessage, answer: MessageHeader) -> MessageHeader:
        """Make an answer name the camera as its source, since over UDP FFmpeg writes to that."""
        transport = answer.get("Transport")
        if not (transport and _asks_for_udp(request)):
            return answer
        self._is_over_udp = True
        first_transport, _, _ = transport.partition(",")
        parameters = [each for each in first_transport.split(";") if each and "source" not in each]
        camera_host = self._camera.getpeername()[0]
        parameters.append(f"source={camera_host}")
        return answer.with_field("Transport", ";".join(parameters))


def _asks_for_udp(request: TextMessage) -> bool:
    return "/UDP" in request.header.get("Transport")
