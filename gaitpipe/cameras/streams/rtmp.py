"""Let FFmpeg play an RTMP camera by itself. For RTMP it knows neither redirects nor proxies."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from ...addresses import Address
from ...stages.decode.video.container import open_container
from .. import network
from .http import STREAMED
from .receiver import PROMPTLY, Opened


@contextmanager
def open_rtmp(address: Address, _: network.Trust) -> Iterator[Opened]:
    login = ""
    if address.user is not None:
        login = f"{_quoted(address.user)}:{_quoted(address.passwords[-1])}@"
    url = f"rtmp://{login}{address.endpoint}{address.target}"
    options = {"protocol_whitelist": "rtmp,tcp"} | STREAMED | PROMPTLY
    with (
        network.explained(address),
        open_container(url, options, timeout=network.TIMEOUT) as container,
    ):
        yield Opened(container)


def _quoted(text: str) -> str:
    """With a bare / in the password, FFmpeg would take the user for the host."""
    return quote(text, safe="", errors="surrogateescape")
