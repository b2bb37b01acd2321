"""Let FFmpeg play an RTMP camera by itself. For RTMP it knows neither redirects nor proxies."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from ...addresses import Address
from ...stages.decode.video.container import open_container
from .. import network
from .http import STREAM_FORMATS
from .receiver import SHORT_ANALYSIS, OpenStream


@contextmanager
def open_rtmp(address: Address, _: network.Trust) -> Iterator[OpenStream]:
    login = ""
    if address.user is not None:
        # FFmpeg can be given only one password, so it gets the decoded one.
        password = address.passwords[-1]
        login = f"{_quoted(address.user)}:{_quoted(password)}@"
    url = f"rtmp://{login}{address.endpoint}{address.target}"
    options = {"protocol_whitelist": "rtmp,tcp"} | STREAM_FORMATS | SHORT_ANALYSIS
    with (
        network.explaining_errors(address),
        open_container(url, options, timeout=network.TIMEOUT) as container,
    ):
        yield OpenStream(container)


def _quoted(text: str) -> str:
    """Escape a part of the login. With a bare / in it, FFmpeg would take the user for the host."""
    return quote(text, safe="", errors="surrogateescape")
