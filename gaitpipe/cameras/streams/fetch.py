"""Ask a camera's web server for something. `http.client` would refuse many cameras' answers."""

import re
import string
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from io import BufferedReader
from typing import NamedTuple
from urllib.parse import quote, urljoin

from ...addresses import Address
from ...errors import GaitpipeError
from ..network import Trust, dial
from .login import Login
from .message_header import LONGEST_HEADER, Field, MessageHeader

_BLOCK = 1 << 16
"""The most bytes that are read at once."""
_ENDLESS = 999_999_999
"""Bytes. A live stream may state such a length, or more, to say that it has no end."""


class Answer(NamedTuple):
    """A server's answer, whose body is still to be read."""

    header: MessageHeader
    body: Iterator[bytes]
    """Gives each block as it comes."""


class WebServer:
    """One host and port. Its login and its cookies last from one request to the next."""

    def __init__(self, address: Address, trust: Trust) -> None:
        self._address = address
        self._trust = trust
        default_port = ":443" if address.is_secure else ":80"
        self._host = address.endpoint.removesuffix(default_port)
        self._login = Login(address)
        self._cookies: dict[str, str] = {}

    @contextmanager
    def get(self, target: str, part: range | None = None) -> Iterator[Answer]:
        """Ask for a path with its query, or for a `part` of its bytes. Raises at a refusal."""
        while True:
            with (
                dial(self._address, self._trust) as connection,
                connection.makefile("rb") as received,
            ):
                connection.sendall(self._request(target, part).encode())
                header = _read_header(received)
                self._take_cookies(header)
                if not self._login.must_repeat(header):
                    body = _read_body(header, received)
                    yield Answer(header, _decompressed(header, body))
                    return

    def resolve(self, base: str, link: str) -> str | None:
        """Return the path and query to which a link in `base` leads, unless it is elsewhere."""
        hosts = self._address.endpoint, self._host
        origins = [f"{self._address.scheme}://{host}/" for host in hosts]
        with suppress(ValueError):
            base_url = origins[0] + base.removeprefix("/")
            url = quote(urljoin(base_url, link), safe=string.punctuation)
            for origin in origins:
                if url.startswith(origin):
                    return "/" + url.removeprefix(origin)
        return None

    def _request(self, target: str, part: range | None) -> MessageHeader:
        fields = [
            Field("Host", self._host),
            Field("User-Agent", "gaitpipe"),
            Field("Accept", "*/*"),
            Field("Connection", "close"),
        ]
        if part:
            fields.append(Field("Range", f"bytes={part.start}-{part.stop - 1}"))
        if self._cookies:
            cookies = [f"{name}={value}" for name, value in self._cookies.items()]
            fields.append(Field("Cookie", "; ".join(cookies)))
        request = MessageHeader(f"GET /{target.removeprefix('/')} HTTP/1.1", tuple(fields))
        return self._login.sign(request)

    def _take_cookies(self, header: MessageHeader) -> None:
        for cookie in header.get_all("Set-Cookie"):
            without_attributes, _, _ = cookie.partition(";")
            name, _, value = without_attributes.partition("=")
            self._cookies[name] = value


def stated_length(header: MessageHeader) -> int | None:
    """Return the bytes of a body, or None if it may have no end."""
    is_endless = (header.content_length or 0) >= _ENDLESS and not header.get("Last-Modified")
    if is_endless or _is_chunked(header) or "multipart" in header.get("Content-Type").lower():
        return None
    return header.content_length


def _read_header(received: BufferedReader) -> MessageHeader:
    data = b""
    while len(data) < LONGEST_HEADER and (line := received.readline(LONGEST_HEADER)):
        data += line
        header = MessageHeader.parse(data)
        is_http = header.status is not None and not header.first_line.startswith("RTSP")
        if header.first_line and not is_http:
            break
        if header.status and not line.strip():
            if header.status >= HTTPStatus.OK:
                return header
            # That was only an interim answer.
            data = b""
    raise GaitpipeError("its answer broke off, or is not HTTP. Check the port", "disconnected")


def _read_body(header: MessageHeader, received: BufferedReader) -> Iterator[bytes]:
    length = stated_length(header)
    if _is_chunked(header):
        while size := _read_chunk_size(received):
            yield from _read_exactly(size, received)
    elif length is None or received.peek().lstrip().startswith(b"--"):
        # A body that begins with a multipart boundary goes on, whatever length it states.
        while block := received.read1(_BLOCK):
            yield block
    else:
        yield from _read_exactly(length, received)


def _decompressed(header: MessageHeader, body: Iterator[bytes]) -> Iterator[bytes]:
    if header.get("Content-Encoding").lower() not in ("gzip", "deflate"):
        yield from body
        return
    gzip_or_zlib = 32 + zlib.MAX_WBITS
    decompressor = zlib.decompressobj(gzip_or_zlib)
    try:
        for block in body:
            data = decompressor.decompress(block)
            if data:
                yield data
    except zlib.error:
        raise _broken_off() from None


def _is_chunked(header: MessageHeader) -> bool:
    return "chunked" in header.get("Transfer-Encoding").lower()


def _read_chunk_size(received: BufferedReader) -> int:
    line = received.readline(LONGEST_HEADER)
    while line.isspace():
        line = received.readline(LONGEST_HEADER)
    size = re.match(rb"\s*([0-9A-Fa-f]+)", line)
    if size is None:
        raise _broken_off()
    return int(size[1], 16)


def _read_exactly(count: int, received: BufferedReader) -> Iterator[bytes]:
    while count:
        block = received.read1(min(count, _BLOCK))
        if not block:
            raise _broken_off()
        count -= len(block)
        yield block


def _broken_off() -> GaitpipeError:
    return GaitpipeError("its answer broke off", "disconnected")
