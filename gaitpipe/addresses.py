"""The address of a camera or a broker: as it is opened, with its password, and as it is shown, without."""

import os
import re
import string
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote, unquote, urlsplit

from .errors import GaitpipeError

_PORTS = {
    "http": 80,
    "https": 443,
    "rtsp": 554,
    "rtsps": 322,
    "rtmp": 1935,
    "mqtt": 1883,
    "mqtts": 8883,
}

# A password ends at the last @, since people paste passwords that hold @, / or #. The scheme may be missing.
_LOGIN = re.compile(
    r"(?P<scheme>[^:]*:[/\\]+|\w+//|(?![^:]*:/))"
    r"(?P<user>[^:]*(?=:.*@)|[^:/?]*)(?::(?P<password>.*))?@",
    re.DOTALL,
)
# Without a proper scheme, nothing shows where a login begins, so all before the last @ may be one.
_LOGIN_ALONE = re.compile(r"^(?![^:]*\w://).*:.*@", re.DOTALL)
# What stands in the place of a port, and is none, is a password whose @ was forgotten.
_NO_PORT = re.compile(r"^([^:]*://[^:/?\[]*:)(?!\d*(?:[/?]|\Z)).*", re.DOTALL)
# Some cameras take the password as a parameter, and one family separates its parameters with underscores.
_SECRET_PARAMETER = re.compile(
    r"((?:pass|passw[a-z]*|pwd?|psw|loginpas|token|secret|key|auth|signature|[?&]p)=).*?(?=&|_channel=|\Z)",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True, repr=False)
class Address:
    scheme: str
    host: str
    port: int
    target: str
    """The path and the query, which may hold a secret."""
    user: str | None = None
    passwords: list[str] = field(default_factory=list)
    """What the password may be, the likeliest first. Nothing says whether `%40` in an address is an `@`."""

    @classmethod
    def parse(cls, text: str, *variables: str) -> Self:
        """An address with a user but no password gets it from the first of the `variables` that is set."""
        login = _LOGIN.match(text)
        try:
            parts = urlsplit(
                login["scheme"] + text[login.end() :] if login else text, allow_fragments=False
            )
            host, port = parts.hostname or "", parts.port or _PORTS[parts.scheme]
            if not re.fullmatch(r"[\w.:%-]+", host.encode("idna").decode()) or _is_ambiguous(login):
                raise ValueError
        except (ValueError, KeyError):
            raise GaitpipeError(
                f"{public(text)} has no clear host and port. Check it. "
                "Write an @ after the host as %40, and a / in the user's name as %2F.",
                "bad_address",
            ) from None
        target = quote(
            f"{parts.path}?{parts.query}".removesuffix("?"), string.punctuation, errors="replace"
        )
        plain = parts.scheme, host, port, target
        if login is None:
            return cls(*plain)
        typed = login["password"]
        stored = next(filter(None, map(os.environ.get, variables)), "")
        passwords = [typed, unquote(typed, errors="surrogateescape")] if typed else [stored]
        return cls(*plain, unquote(login["user"]), list(dict.fromkeys(passwords)))

    @property
    def endpoint(self) -> str:
        """The host and the port, as a request names them."""
        host = f"[{self.host}]" if ":" in self.host else self.host.encode("idna").decode()
        return f"{host}:{self.port}"

    @property
    def is_secure(self) -> bool:
        return self.scheme.endswith("s")


def public(address: str) -> str:
    """Return the address without its login and its secret parameters.

    >>> public("rtsp://admin:secret@camera/live?channel=1&token=abc")
    'rtsp://camera/live?channel=1&token=***'
    """
    if login := _LOGIN.match(address):
        address = login["scheme"] + ("***" if _is_ambiguous(login) else address[login.end() :])
    else:
        address = _LOGIN_ALONE.sub("***@", address)
    return _SECRET_PARAMETER.sub(r"\1***", _NO_PORT.sub(r"\1***", address))


def _is_ambiguous(login: re.Match[str] | None) -> bool:
    """In `camera:80/video?password=a@b` or `a/b:c@d`, a secret may lie on either side of the @."""
    user, password = login.groups("")[1:] if login else ("", "")
    return bool(
        re.search("[/?]", user)
        or (re.match(r"\d+/", password) and _SECRET_PARAMETER.search(password))
    )
