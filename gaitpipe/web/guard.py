"""Refuse every request that comes neither from the holder of the app's link nor a paired device.

On loopback, a token is the first part of every path. A cookie would not do there: browsers send a
host's cookies to all of its ports, so any other server on this machine could collect it. A paired
device's cookie goes only to servers that have a certificate for the host.
"""

import re
import secrets
from dataclasses import dataclass

from fastapi.responses import JSONResponse, RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..devices import Device, Devices
from ..stages.reason import Reason
from .endpoint import Endpoint

COOKIE = "__Host-gaitpipe"
HEALTH = "/health"
PAIR = "/pair"

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]+)?")
"""Any port will do, so that the app can be reached through an SSH tunnel."""
_BEFORE_PAIRING = (HEALTH, PAIR, "/style.css", "/static/icon.svg")

_RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "media-src 'self'; connect-src 'self'; base-uri 'self'; form-action 'none'; "
        "frame-ancestors 'none'"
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
    """Says that browsers sign in as paired devices, and not by a link."""

    devices: Devices
    endpoint: Endpoint


class Guard:
    """Wraps the whole application, so that no route or error page can be left out."""

    def __init__(self, app: ASGIApp, access: str | Pairing) -> None:
        """`access` is the link's token, or says that devices are paired."""
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        path = scope["path"]
        if isinstance(self._access, Pairing):
            refusal = _check_device(request, self._access)
            scope = {**scope, "devices": self._access.devices}
        else:
            refusal = _check_link(request, self._access)
            root_path = "" if path == HEALTH else f"/{self._access}"
            scope = {**scope, "root_path": root_path}

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                _add_headers(message, path)
            await send(message)

        responder = self._app
        if refusal is _NOT_PAIRED and wants_a_page(request):
            responder = RedirectResponse(PAIR, 303)
        elif refusal:
            responder = JSONResponse({"code": refusal.code, "message": refusal}, 403)
        await responder(scope, receive, send_with_headers)


def wants_a_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def signed_in_device(request: Request, devices: Devices) -> Device | None:
    return devices.signed_in_by(request.cookies.get(COOKIE, ""))


def _add_headers(message: Message, path: str) -> None:
    headers = MutableHeaders(scope=message)
    headers.update(_RESPONSE_HEADERS)
    if path == PAIR:
        # The pairing form is the only one that the browser sends by itself, without a script.
        policy = headers["Content-Security-Policy"].replace("action 'none'", "action 'self'")
        headers["Content-Security-Policy"] = policy


def _check_link(request: Request, token: str) -> Reason | None:
    """Return the reason to refuse a request to an app that is opened by its link, if any."""
    host = request.headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return _FOREIGN_HOST
    if _is_from_another_site(request, f"http://{host}"):
        return _FOREIGN_SITE
    path = request.scope["path"]
    given_token, _, _ = path.removeprefix("/").partition("/")
    if path == HEALTH or secrets.compare_digest(given_token.encode(), token.encode()):
        return None
    return _NO_TOKEN


def _check_device(request: Request, pairing: Pairing) -> Reason | None:
    """Return the reason to refuse a request to an app that pairs devices, if any."""
    if not (request.client and pairing.endpoint.admits(request.client.host)):
        return _NOT_THE_PROXY
    own_origin = pairing.endpoint.proxy_origin or f"https://{request.headers.get('host')}"
    if _is_from_another_site(request, own_origin):
        return _FOREIGN_SITE
    if request.scope["path"] in _BEFORE_PAIRING or signed_in_device(request, pairing.devices):
        return None
    return _NOT_PAIRED


def _is_from_another_site(request: Request, own_origin: str) -> bool:
    headers = request.headers
    if headers.get("origin", own_origin) != own_origin:
        return True
    # The link itself may be followed from anywhere. The page that held it can't read what opens.
    follows_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    return is_foreign and not follows_link
