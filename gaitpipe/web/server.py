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
from . import monitoring, pages, pairing, wording
from .api import events, found, jobs, media, people
from .endpoint import Endpoint
from .guard import Guard, Pairing, wants_a_page
from .records import Problem
from .service import Service, Settings
from .workspace import workspace

_PATIENCE_AT_STOP = 2
"""Seconds that requests get to finish. An upload could otherwise hold the app open for ever."""
_STATUSES = {
    "consent_needed": 409,
    "name_taken": 409,
    "enrolled_as_another": 409,
    "several_folders": 409,
    "gallery_changed": 412,
    "too_large": 413,
}
"""By an error's code. Others get 404 if they start with `no_such_`, and else 400."""


def serve(
    settings: Settings,
    endpoint: Endpoint,
    *,
    browser: bool,
    announce: Callable[[str], None],
    stop: threading.Event,
) -> None:
    """Serve until `stop` is set. `announce` gets the link once it works."""

    class Server(uvicorn.Server):
        async def on_tick(self, counter: int) -> bool:
            return await super().on_tick(counter) or stop.is_set()

    with endpoint.listen() as listener:
        Gallery.create_or_open(settings.gallery).close()
        with workspace(settings.gallery) as folder, closing(Service(settings, folder)) as service:
            if endpoint.is_remote:
                devices = Devices(settings.gallery)
                app = create_app(service, Pairing(devices, endpoint))
                path = f"pair?code={devices.new_code()}"
            else:
                token = secrets.token_hex(24)
                app = create_app(service, token)
                path = f"{token}/"
            config = _uvicorn_config(app, endpoint)
            link = f"{endpoint.origin(listener)}/{path}"
            announce(link)
            if browser:
                _open_in_browser(link, folder)
            Server(config).run([listener])


def _uvicorn_config(app: ASGIApp, endpoint: Endpoint) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        # The access log would repeat the token, and the names of uploaded files.
        access_log=False,
        log_level="warning",
        # At its start-up, FastAPI would set up any telemetry that the environment asks for.
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=_PATIENCE_AT_STOP,
        ssl_certfile=endpoint.certificate,
        ssl_keyfile=endpoint.key,
        ssl_ciphers="ECDHE+AESGCM:ECDHE+CHACHA20",
    )


def _open_in_browser(link: str, folder: Path) -> None:
    """Open the link by way of a private file, since other users can read a command line."""
    page = folder / "open.html"
    write_text(page, f'<!DOCTYPE html><meta http-equiv="refresh" content="0; url={link}">')
    # Some browsers don't return until they are closed.
    threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()


def create_app(service: Service, access: str | Pairing) -> ASGIApp:
    """`access` is the token of the app's link, or says that devices are paired."""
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
    for part in (people, jobs, found, events, media):
        app.include_router(part.router, prefix="/api", responses={"4XX": {"model": Problem}})
    for part in (pages, monitoring, pairing):
        app.include_router(part.router)
    # On Windows the registry may call scripts plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (GaitpipeError, RequestValidationError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _explain)
    return Guard(app, access)


def _explain(request: Request, error: Exception) -> Response:
    """Answer with whatever went wrong: as a page for a browser, or else as a code and a message."""
    status, reason = _status_and_reason(request, error)
    if wants_a_page(request):
        # This page asks nothing of the gallery, which may be what failed.
        return pages.draw("problem", status, request=request, message=reason)
    return JSONResponse({"code": reason.code, "message": reason}, status)


def _status_and_reason(request: Request, error: Exception) -> tuple[int, Reason]:
    match error:
        case GaitpipeError(code=code, reason=reason):
            status = 404 if code.startswith("no_such_") else _STATUSES.get(code, 400)
            service: Service = request.app.state.service
            return status, wording.without_path(reason, service.settings.gallery)
        case RequestValidationError() if wants_a_page(request):
            return 422, Reason("bad_request", wording.BAD_ADDRESS)
        case RequestValidationError():
            faults = [_describe_fault(fault) for fault in error.errors()]
            return 422, Reason("bad_request", " ".join(faults))
        case HTTPException(status_code=404):
            return 404, Reason("no_such_path", "There is nothing at this address.")
        case HTTPException():
            return error.status_code, Reason("bad_request", error.detail)
        case ClientDisconnect():
            return 400, Reason("interrupted", "The upload was interrupted.")
        case _:
            return 500, wording.crash(error)


def _describe_fault(fault: Mapping[str, Any]) -> str:
    """Say what is wrong with one field of a program's request."""
    field = ".".join(str(part) for part in fault["loc"])
    if fault["type"].startswith("date_"):
        return f"{field}: Write a day as in 2026-03-14."
    return f"{field}: {fault['msg']}."
