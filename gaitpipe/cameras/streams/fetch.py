"""Ask a camera's web server for something. `http.client` would refuse many cameras' answers."""

import re
import string
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from typing import NamedTuple
from urllib.parse import quote, urljoin

from ...addresses import Address
from ...errors import GaitpipeError
from ..network import Trust, dial
from .login import Login
from .message_header import LONGEST_HEAD, Head

_PIECE = 1 << 16
"""The most bytes that are read at once."""


class Answer(NamedTuple):
    head: Head
    body: Iterator[bytes]
    """Gives each piece as it comes."""


class Site:
    """One host and port. Its login and its cookies last from one request to the next."""

    def __init__(self, address: Address, trust: Trust) -> None:
        self._address, self._trust = address, trust
        self._host = address.endpoint.removesuffix(":443" if address.is_secure else ":80")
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
                head = _read_head(received)
                self._take_cookies(head)
                if not self._login.must_repeat(head):
                    yield Answer(head, _unpacked(head, _read_body(head, received)))
                    return

    def resolve(self, base: str, link: str) -> str | None:
        """Return the path and query to which a link in `base` leads, unless it is elsewhere."""
        hosts = self._address.endpoint, self._host
        origins = [f"{self._address.scheme}://{host}/" for host in hosts]
        with suppress(ValueError):
            url = quote(urljoin(origins[0] + base.removeprefix("/"), link), string.punctuation)
            for origin in origins:
                if url.startswith(origin):
                    return "/" + url.removeprefix(origin)
        return None

    def _request(self, target: str, part: range | None) -> Head:
        headers = {
            "Host": self._host,
            "User-Agent": "gaitpipe",
            "Accept": "*/*",
            "Connection": "close",
        }
        if part:
            headers["Range"] = f"bytes={part.start}-{part.stop - 1}"
        if self._cookies:
            headers["Cookie"] = "; ".join(map("=".join, self._cookies.items()))
        request = Head(f"GET /{target.removeprefix('/')} HTTP/1.1", tuple(headers.items()))
        return self._login.sign(request)

    def _take_cookies(self, head: Head) -> None:
        for cookie in head.get_all("Set-Cookie"):
            name, _, value = cookie.partition(";")[0].partition("=")
            self._cookies[name] = value


def stated_length(head: Head) -> int | None:
    """Return the length of a body that has an end. A live stream may make one up."""
    is_endless = (head.length or 0) >= 999_999_999 and not head.get("Last-Modified")
    if is_endless or _is_chunked(head) or "multipart" in head.get("Content-Type").lower():
        return None
    return head.length


def _read_head(received: BufferedReader) -> Head:
    data = b""
    while len(data) < LONGEST_HEAD and (line := received.readline(LONGEST_HEAD)):
        data += line
        head = Head.parse(data)
        if head.first_line and (head.status is None or head.first_line.startswith("RTSP")):
            break
        if head.status and not line.strip():
            if head.status >= 200:
                return head
            # That was only an interim answer.
            data = b""
    raise GaitpipeError("its answer broke off, or is not HTTP. Check the port", "disconnected")


def _read_body(head: Head, received: BufferedReader) -> Iterator[bytes]:
    length = stated_length(head)
    if _is_chunked(head):
        while size := _read_chunk_size(received):
            yield from _read_exactly(size, received)
    elif length is None or received.peek().lstrip().startswith(b"--"):
        yield from iter(lambda: received.read1(_PIECE), b"")
    else:
        yield from _read_exactly(length, received)


def _unpacked(head: Head, body: Iterator[bytes]) -> Iterator[bytes]:
    if head.get("Content-Encoding").lower() not in ("gzip", "deflate"):
        yield from body
        return
    either_header = 32 + zlib.MAX_WBITS
    try:
        yield from filter(None, map(zlib.decompressobj(either_header).decompress, body))
    except zlib.error:
        raise _broken_off() from None


def _is_chunked(head: Head) -> bool:
    return "chunked" in head.get("Transfer-Encoding").lower()


def _read_chunk_size(received: BufferedReader) -> int:
    line = received.readline(LONGEST_HEAD)
    while line.isspace():
        line = received.readline(LONGEST_HEAD)
    size = re.match(rb"\s*([0-9A-Fa-f]+)", line)
    if size is None:
        raise _broken_off()
    return int(size[1], 16)


def _read_exactly(count: int, received: BufferedReader) -> Iterator[bytes]:
    while count:
        piece = received.read1(min(count, _PIECE))
        if not piece:
            raise _broken_off()
        count -= len(piece)
        yield piece


def _broken_off() -> GaitpipeError:
    return GaitpipeError("its answer broke off", "disconnected")
