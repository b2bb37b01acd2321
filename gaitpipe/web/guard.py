"""Refuse every request that doesn't come from the holder of the app's link, or from a paired device.

On loopback, a token is the first part of every path. A cookie would not do there: browsers send a host's
cookies to all of its ports, so any other server on this machine could collect it. A paired device's cookie
goes only to servers that have a certificate for the host.
"""

import re
import secrets
from dataclasses import dataclass

from fastapi.responses import JSONResponse, RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..devices import Devices
from ..stages.reason import Reason
from .endpoint import Endpoint

COOKIE = "__Host-gaitpipe"
HEALTH, PAIR = "/health", "/pair"

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]+)?")
"""Any port passes, so that the app can be reached through an SSH tunnel."""
_BEFORE_PAIRING = (HEALTH, PAIR, "/style.css", "/static/icon.svg")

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
_NOT_THE_PROXY = Reason("not_the_proxy", "The app answers only its proxy.")
_NOT_PAIRED = Reason("not_paired", "This device is not paired with the app, or has been revoked.")
_NO_TOKEN = Reason(
    "no_token",
    "Open the link that gaitpipe printed when it started. It is different at every start.",
)


@dataclass(frozen=True)
class Pairing:
    devices: Devices
    reach: Endpoint


class Guard:
    """Wraps the whole application, so that no route or error page can be left out."""

    def __init__(self, app: ASGIApp, access: str | Pairing) -> None:
        """`access` is the link's token, or says that devices are paired."""
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_RESPONSE_HEADERS)
                if scope["path"] == PAIR:
                    policy = headers["Content-Security-Policy"]
                    headers["Content-Security-Policy"] = policy.replace(
                        "action 'none'", "action 'self'"
                    )
            await send(message)

        app, request = self._app, Request(scope)
        if isinstance(self._access, Pairing):
            reason, scope = (
                _unpaired(request, self._access),
                {**scope, "devices": self._access.devices},
            )
        else:
            reason = _without_link(request, self._access)
            scope = {**scope, "root_path": "" if scope["path"] == HEALTH else f"/{self._access}"}
        if reason is _NOT_PAIRED and "text/html" in request.headers.get("accept", ""):
            app = RedirectResponse(PAIR, 303)
        elif reason:
            app = JSONResponse({"code": reason.code, "message": reason}, 403)
        await app(scope, receive, send_with_headers)


def _without_link(request: Request, token: str) -> Reason | None:
    host, path = request.headers.get("host", ""), request.scope["path"]
    if not _LOOPBACK.fullmatch(host):
        return _FOREIGN_HOST
    if _is_from_another_site(request, f"http://{host}"):
        return _FOREIGN_SITE
    given = path.removeprefix("/").partition("/")[0]
    return (
        None
        if path == HEALTH or secrets.compare_digest(given.encode(), token.encode())
        else _NO_TOKEN
    )


def _unpaired(request: Request, pairing: Pairing) -> Reason | None:
    if not (request.client and pairing.reach.admits(request.client.host)):
        return _NOT_THE_PROXY
    if _is_from_another_site(
        request, pairing.reach.proxy_origin or f"https://{request.headers.get('host')}"
    ):
        return _FOREIGN_SITE
    is_open = request.scope["path"] in _BEFORE_PAIRING
    return (
        None
        if is_open or pairing.devices.signed_in_by(request.cookies.get(COOKIE, ""))
        else _NOT_PAIRED
    )


def _is_from_another_site(request: Request, own_origin: str) -> bool:
    headers = request.headers
    if headers.get("origin", own_origin) != own_origin:
        return True
    # The link itself may be followed from anywhere. The page that held it can't read what opens.
    follows_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not follows_link
