"""Put the pages, the API and the guard together, and say what went wrong in one form."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from .. import __version__
from ..errors import GaitpipeError
from . import access, api, pages
from .guard import Guard, Pairing
from .service import Service

_CONFLICTS = ("consent_needed", "name_taken", "enrolled_as_another", "several_folders")
_STATUSES = {"too_large": 413, "gallery_changed": 412} | dict.fromkeys(_CONFLICTS, 409)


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
    app.include_router(api.router)
    app.include_router(pages.router)
    app.include_router(access.router)
    # On Windows the registry may call scripts plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (GaitpipeError, RequestValidationError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _explain)
    return Guard(app, entry)


def _explain(request: Request, error: Exception) -> Response:
    status, code, message = _problem(error)
    if "text/html" in request.headers.get("accept", ""):
        return pages.problem_page(request, message, status)
    return JSONResponse({"code": code, "message": message}, status)


def _problem(error: Exception) -> tuple[int, str, str]:
    match error:
        case GaitpipeError(code=code):
            return 404 if code.startswith("no_such_") else _STATUSES.get(code, 400), code, str(error)
        case RequestValidationError():
            faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors())
            return 422, "bad_request", " ".join(faults)
        case HTTPException(status_code=404):
            return 404, "no_such_path", "There is nothing at this address."
        case HTTPException():
            return error.status_code, "bad_request", error.detail
        case ClientDisconnect():
            return 400, "interrupted", "The upload was interrupted."
    return 500, "crashed", f"Something went wrong ({error!r}). Please report this as a bug."
