"""The address of a camera or a broker. It is opened with its password, and shown without."""

import os
import re
import string
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote, unquote, urlsplit

from .errors import GaitpipeError

_DEFAULT_PORTS = {
    "http": 80,
    "https": 443,
    "rtsp": 554,
    "rtsps": 322,
    "rtmp": 1935,
    "mqtt": 1883,
    "mqtts": 8883,
}
_HOST = re.compile(r"[\w.:%-]+")

_LOGIN = re.compile(
    r"(?P<scheme>[^:]*:[/\\]+|\w+//|(?![^:]*:/))"  # It may be mistyped, or missing.
    r"(?P<user>[^:]*(?=:.*@)|[^:/?]*)"
    r"(?::(?P<password>.*))?@",  # Up to the last @, since people paste passwords with @, / or #.
    re.DOTALL,
)
_LOGIN_WITHOUT_SCHEME = re.compile(r"^(?![^:]*\w://).*:.*@", re.DOTALL)
"""Without a scheme nothing shows where a login begins, so all before the last @ may be one."""
_PASSWORD_AS_PORT = re.compile(r"^([^:]*://[^:/?\[]*:)(?!\d*(?:[/?]|\Z)).*", re.DOTALL)
"""Anything but a number in the port's place is taken for a password whose @ was forgotten."""
_SECRET_PARAMETER = re.compile(
    r"((?:pass|passw[a-z]*|pwd?|psw|loginpas|token|secret|key|auth|signature|[?&]p)=)"
    r".*?(?=&|_channel=|\Z)",  # One family of cameras separates its parameters with underscores.
    re.IGNORECASE | re.DOTALL,
)
"""Some cameras take the password as a parameter."""


@dataclass(frozen=True, repr=False)
class Address:
    """Where to connect to, and as whom. It has no `repr`, which could leak the password."""

    scheme: str
    host: str
    port: int
    target: str
    """The path and the query, which may hold a secret."""
    user: str | None = None
    passwords: list[str] = field(default_factory=list)
    """What the password may be, the likeliest first. Nothing says whether `%40` means an `@`."""

    @classmethod
    def parse(cls, text: str, *variables: str) -> Self:
        """Take an address apart.

        Args:
            variables: Names of environment variables. If the address has a user but no password,
                the first of them that is set gives it.
        """
        login = _LOGIN.match(text)
        if login and _is_ambiguous(login):
            raise _unclear(text)
        without_login = login["scheme"] + text[login.end() :] if login else text
        try:
            parts = urlsplit(without_login, allow_fragments=False)
            host = parts.hostname or ""
            port = parts.port or _DEFAULT_PORTS[parts.scheme]
            ascii_host = host.encode("idna").decode()
        except (ValueError, KeyError):
            raise _unclear(text) from None
        if not _HOST.fullmatch(ascii_host):
            raise _unclear(text)

        path_and_query = f"{parts.path}?{parts.query}".removesuffix("?")
        target = quote(path_and_query, safe=string.punctuation, errors="replace")
        if login is None:
            return cls(parts.scheme, host, port, target)
        passwords = _possible_passwords(login["password"], variables)
        return cls(parts.scheme, host, port, target, unquote(login["user"]), passwords)

    @property
    def endpoint(self) -> str:
        """The host and the port, as a request names them."""
        is_ipv6 = ":" in self.host
        host = f"[{self.host}]" if is_ipv6 else self.host.encode("idna").decode()
        return f"{host}:{self.port}"

    @property
    def is_secure(self) -> bool:
        """Whether it uses TLS."""
        return self.scheme.endswith("s")


def public(address: str) -> str:
    """Return the address without its login and its secret parameters.

    >>> public("rtsp://admin:secret@camera/live?channel=1&token=abc")
    'rtsp://camera/live?channel=1&token=***'
    """
    login = _LOGIN.match(address)
    if login is None:
        address = _LOGIN_WITHOUT_SCHEME.sub("***@", address)
    elif _is_ambiguous(login):
        address = login["scheme"] + "***"
    else:
        address = login["scheme"] + address[login.end() :]
    address = _PASSWORD_AS_PORT.sub(r"\1***", address)
    return _SECRET_PARAMETER.sub(r"\1***", address)


def _is_ambiguous(login: re.Match[str]) -> bool:
    """Whether a secret may lie on either side of the @.

    That is so in `a/b:c@d`, and in `camera:80/video?password=a@b`.
    """
    if re.search("[/?]", login["user"]):
        return True
    password = login["password"] or ""
    is_like_port_and_path = re.match(r"\d+/", password) is not None
    return is_like_port_and_path and _SECRET_PARAMETER.search(password) is not None


def _possible_passwords(typed: str | None, variables: Iterable[str]) -> list[str]:
    if typed:
        decoded = unquote(typed, errors="surrogateescape")
        return [typed] if decoded == typed else [typed, decoded]
    for variable in variables:
        if os.environ.get(variable):
            return [os.environ[variable]]
    return [""]


def _unclear(text: str) -> GaitpipeError:
    return GaitpipeError(
        f"{public(text)} has no clear host and port. Check it. "
        "Write an @ after the host as %40, and a / in the user's name as %2F.",
        "bad_address",
    )
