"""Where the app listens. Other devices may reach it only over TLS, its own or a proxy's."""

import ipaddress
import re
import socket
import ssl
from dataclasses import dataclass
from pathlib import Path

from ..errors import GaitpipeError

LOOPBACK = "127.0.0.1"
_ANY_FREE_PORT = 0
_REMOTE_PORT = 8443
"""A device's bookmark needs the same port at every start."""


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """An address and port, with whatever does the TLS. An unsafe combination is refused."""

    host: str | None = None
    port: int | None = None
    certificate: Path | None = None
    key: Path | None = None
    proxy: str | None = None
    """The address at which browsers reach the proxy."""
    proxy_from: str | None = None
    """The IP address or network from which the proxy connects. Nothing else is answered."""

    def __post_init__(self) -> None:
        if self.proxy and not re.fullmatch(r"https://[\w.:\[\]-]+/?", self.proxy):
            raise GaitpipeError(
                "Give the proxy's address as https://HOST or https://HOST:PORT, with no path."
            )
        if (self.key and not self.certificate) or (self.proxy_from and not self.proxy):
            raise GaitpipeError(
                "A key needs its certificate, and a proxy's own address needs its URL."
            )
        if self.certificate:
            _check_certificate(self.certificate, self.key)
        elif self.host not in (None, LOOPBACK, "localhost") and not self.proxy:
            raise GaitpipeError(
                f"The app would send names and pictures unencrypted from {self.host}. "
                "Give a TLS certificate and its key, or name the proxy that does the TLS.",
                "needs_tls",
            )
        if self.proxy_from:
            _check_network(self.proxy_from)
        elif self.proxy and not self.certificate and not _is_loopback(self.host or LOOPBACK):
            raise GaitpipeError(
                f"Anyone could bypass the proxy at {self.host}. "
                "Give the address that it connects from.",
                "needs_proxy_address",
            )

    @property
    def is_remote(self) -> bool:
        """Whether browsers sign in by pairing, and not by a link that is new at every start."""
        return bool(self.certificate or self.proxy)

    @property
    def proxy_origin(self) -> str | None:
        """The proxy's address as a browser gives it in the Origin header."""
        if not self.proxy:
            return None
        return self.proxy.lower().removesuffix("/").removesuffix(":443")

    def admits(self, peer: str) -> bool:
        """Whether a connection from this IP address is answered."""
        if not self.proxy_from:
            return True
        return ipaddress.ip_address(peer) in ipaddress.ip_network(self.proxy_from)

    def listen(self) -> socket.socket:
        host = self.host or LOOPBACK
        port = self.port
        if port is None:
            port = _REMOTE_PORT if self.is_remote else _ANY_FREE_PORT
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            return socket.create_server((host, port), family=family)
        except OSError as error:
            raise GaitpipeError(
                f"Port {port} of {host} can't be used: {error.strerror}. "
                "Choose another port or address.",
                "port_taken",
            ) from error

    def origin(self, listener: socket.socket) -> str:
        """Return where a browser finds the app."""
        if self.proxy_origin:
            return self.proxy_origin
        host = self.host or LOOPBACK
        if host in ("0.0.0.0", "::"):
            host = socket.gethostname()
        elif ":" in host:
            host = f"[{host}]"
        scheme = "https" if self.is_remote else "http"
        port = listener.getsockname()[1]
        return f"{scheme}://{host}:{port}"


def _check_network(network: str) -> None:
    try:
        ipaddress.ip_network(network)
    except ValueError as error:
        raise GaitpipeError(
            f"{error}. Write the proxy's as 192.168.1.5 or 172.17.0.0/16."
        ) from error


def _is_loopback(host: str) -> bool:
    return bool(re.fullmatch(r"localhost|::1|127(\.\d+){3}", host))


def _check_certificate(certificate: Path, key: Path | None) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise GaitpipeError(
            f"{certificate} and {key or 'the key in it'} can't be used ({error.strerror}). "
            "Give a PEM certificate and its own key, without a passphrase."
        ) from error
