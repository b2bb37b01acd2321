"""Put the pages, the API and the guard together, and run them."""

import mimetypes
import secrets
import threading
import webbrowser
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from .. import __version__
from ..devices import Devices
from ..errors import GaitpipeError
from ..gallery import Gallery
from ..output.files import write_text
from ..stages.reason import Reason
from . import access, pages, wording
from .api import events, jobs, media, people
from .endpoint import Endpoint
from .guard import Guard, Pairing
from .records import Problem
from .service import Service, Settings
from .uploads import workspace

_PATIENCE_AT_STOP = 2
"""Seconds that requests get to finish. An upload could otherwise hold the app open for ever."""
_CONFLICTS = ("consent_needed", "name_taken", "enrolled_as_another", "several_folders")
_STATUSES = {"too_large": 413, "gallery_changed": 412} | dict.fromkeys(_CONFLICTS, 409)


def serve(
    settings: Settings,
    reach: Endpoint,
    *,
    browser: bool,
    announce: Callable[[str], None],
    stop: threading.Event,
) -> None:
    """Serve until `stop` is set. `announce` gets the link once it works."""

    class Server(uvicorn.Server):
        async def on_tick(self, counter: int) -> bool:
            return await super().on_tick(counter) or stop.is_set()

    with reach.listen() as listener:
        Gallery.create_or_open(settings.gallery).close()
        with workspace(settings.gallery) as folder, closing(Service(settings, folder)) as service:
            devices, token = Devices(settings.gallery), secrets.token_hex(24)
            config = uvicorn.Config(
                create_app(service, Pairing(devices, reach) if reach.is_remote else token),
                # The access log would repeat the token, and the names of uploaded files.
                access_log=False,
                log_level="warning",
                # FastAPI would use its start-up to set up any telemetry that the environment asks for.
                lifespan="off",
                ws="none",
                proxy_headers=False,
                timeout_graceful_shutdown=_PATIENCE_AT_STOP,
                ssl_certfile=reach.certificate,
                ssl_keyfile=reach.key,
                ssl_ciphers="ECDHE+AESGCM:ECDHE+CHACHA20",
            )
            path = f"pair?code={devices.new_code()}" if reach.is_remote else f"{token}/"
            announce(link := f"{reach.origin(listener)}/{path}")
            if browser:
                _open_in_browser(link, folder)
            Server(config).run([listener])


def _open_in_browser(link: str, folder: Path) -> None:
    """Go by way of a private file, since other users of this machine can read a browser's command line."""
    page = folder / "open.html"
    write_text(page, f'<!DOCTYPE html><meta http-equiv="refresh" content="0; url={link}">')
    # Some browsers don't return until they are closed.
    threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()


def create_app(service: Service, entry: str | Pairing) -> ASGIApp:
    """`entry` is the token of the app's link, or says that devices are paired."""
    app = FastAPI(
        title="gaitpipe",
        version=__version__,
        summary="Recognise enrolled people by their walk. Every path lies under the app's link.",
        # FastAPI's pages of documentation load their scripts from elsewhere.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    for part in (people, jobs, events, media):
        app.include_router(part.router, prefix="/api", responses={"4XX": {"model": Problem}})
    app.include_router(pages.router)
    app.include_router(access.router)
    # On Windows the registry may call scripts plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (GaitpipeError, RequestValidationError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _explain)
    return Guard(app, entry)


def _explain(request: Request, error: Exception) -> Response:
    """Say in one form whatever went wrong."""
    wants_a_page = "text/html" in request.headers.get("accept", "")
    match error:
        case GaitpipeError(code=code, reason=reason):
            status = 404 if code.startswith("no_such_") else _STATUSES.get(code, 400)
            reason = wording.without_path(reason, request.app.state.service.settings.gallery)
        case RequestValidationError() if wants_a_page:
            status, reason = 422, Reason("bad_request", wording.BAD_ADDRESS)
        case RequestValidationError():
            status, reason = 422, Reason("bad_request", " ".join(map(_fault, error.errors())))
        case HTTPException(status_code=404):
            status, reason = 404, Reason("no_such_path", "There is nothing at this address.")
        case HTTPException(status_code=status):
            reason = Reason("bad_request", error.detail)
        case ClientDisconnect():
            status, reason = 400, Reason("interrupted", "The upload was interrupted.")
        case _:
            status, reason = 500, wording.crash(error)
    if wants_a_page:
        # This page asks nothing of the gallery, which may be what failed.
        return pages.draw("problem", status, request=request, message=reason)
    return JSONResponse({"code": reason.code, "message": reason}, status)


def _fault(fault: Mapping[str, Any]) -> str:
    """What is wrong with one field of a program's request."""
    is_day = fault["type"].startswith("date_")
    message = "Write a day as in 2026-03-14" if is_day else fault["msg"]
    return f"{'.'.join(map(str, fault['loc']))}: {message}."
