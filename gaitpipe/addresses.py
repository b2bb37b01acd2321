"""A camera's address: as it is opened, with its password, and as it is shown, without."""

import os
import re
from urllib.parse import quote

PASSWORD_VARIABLE = "GAITPIPE_CAMERA_PASSWORD"

# A password ends at the last @, since people paste passwords that hold @, / or #. The scheme may be missing.
_LOGIN = re.compile(
    r"(?P<scheme>[^:]*:[/\\]+|(?![^:]*:/))(?P<user>[^:/?]*)(?::(?P<password>.*))?@", re.DOTALL
)
# Some cameras take the password as a parameter, and one family separates its parameters with underscores.
_SECRET_PARAMETER = re.compile(
    r"((?:pass|passw[a-z]*|pwd?|psw|loginpas|token|secret|key|auth|signature|[?&]p)=).*?(?=&|_channel=|\Z)",
    re.IGNORECASE | re.DOTALL,
)


def public(address: str) -> str:
    """Return the address without its login and its secret parameters.

    >>> public("rtsp://admin:secret@camera/live?channel=1&token=abc")
    'rtsp://camera/live?channel=1&token=***'
    """
    if login := _login(address):
        address = login["scheme"] + address[login.end() :]
    return _SECRET_PARAMETER.sub(r"\1***", address)


def with_password(address: str, name: str | None) -> str:
    """Return the address to open. One with a user but no password gets the password from the environment.

    The camera that has the `name` "front-door" looks in `GAITPIPE_CAMERA_PASSWORD_FRONT_DOOR` first.
    """
    login = _login(address)
    if login is None:
        return address
    if login["password"]:
        password = quote(login["password"], safe="%")
    else:
        own = f"{PASSWORD_VARIABLE}_{(name or '').upper().replace('-', '_')}"
        password = quote(os.environ.get(own) or os.environ.get(PASSWORD_VARIABLE, ""), safe="")
    user = quote(login["user"], safe="%")
    return f"{address[: login.end('scheme')]}{user}:{password}@{address[login.end() :]}"


def _login(address: str) -> re.Match[str] | None:
    login = _LOGIN.match(address)
    # In `camera:80/video?password=a@b`, what follows the colon is a port, a path and a query.
    return None if login and re.match(r"\d+/[^@]*\?[^@]*=", login["password"] or "") else login
