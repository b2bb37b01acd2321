"""Refuse every request that doesn't come from the holder of the app's link.

The token is the first part of every path. A cookie would not do: browsers send a host's cookies to all of
its ports, so any other server on this machine could collect it.
"""

import re
import secrets

from fastapi.responses import JSONResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..stages.reason import Reason

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]+)?")
"""Any port passes, so that the app can be reached through an SSH tunnel."""

_RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; "
        "connect-src 'self'; base-uri 'self'; form-action 'none'; frame-ancestors 'none'"
    ),
    # Pictures and names would otherwise outlive an erasure in the browser's cache.
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_FOREIGN_HOST = Reason("foreign_host", "The app answers only at 127.0.0.1 or localhost.")
_FOREIGN_SITE = Reason("foreign_site", "The app doesn't answer pages of other sites.")
_NO_TOKEN = Reason(
    "no_token", "Open the link that gaitpipe printed when it started. It is different at every start."
)


class Guard:
    """Wraps the whole application, so that no route or error page can be left out."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        app = self._app
        if reason := self._objection(scope):
            app = JSONResponse({"code": reason.code, "message": reason}, 403)
        await app({**scope, "root_path": f"/{self._token}"}, receive, send_with_headers)

    def _objection(self, scope: Scope) -> Reason | None:
        headers = Headers(scope=scope)
        if not _LOOPBACK.fullmatch(headers.get("host", "")):
            return _FOREIGN_HOST
        if _is_from_another_site(scope["method"], headers):
            return _FOREIGN_SITE
        given = scope["path"].removeprefix("/").partition("/")[0]
        return None if secrets.compare_digest(given.encode(), self._token.encode()) else _NO_TOKEN


def _is_from_another_site(method: str, headers: Headers) -> bool:
    own_origin = f"http://{headers['host']}"
    if headers.get("origin", own_origin) != own_origin:
        return True
    # The link itself may be followed from anywhere. The page that held it can't read what opens.
    follows_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not follows_link
