"""Run the app on this machine's loopback address."""

import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from ..errors import GaitpipeError
from ..gallery import Gallery
from ..output.files import write_text
from .app import create_app
from .service import Service, Settings
from .workspace import workspace

_HOST = "127.0.0.1"
_PATIENCE_AT_STOP = 2
"""Seconds that requests get to finish. An upload could otherwise hold the app open for ever."""


def serve(settings: Settings, *, port: int, browser: bool, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` gets the link once it works. Port 0 takes any free one."""
    with suppress(KeyboardInterrupt), _listen(port) as listener:
        Gallery.create_or_open(settings.gallery).close()
        with workspace(settings.gallery) as folder, closing(Service(settings, folder)) as service:
            token = secrets.token_hex(24)
            config = uvicorn.Config(
                create_app(service, token),
                # The access log would repeat the token, and the names of uploaded files.
                access_log=False,
                log_level="warning",
                # FastAPI would use its start-up to set up any telemetry that the environment asks for.
                lifespan="off",
                ws="none",
                proxy_headers=False,
                timeout_graceful_shutdown=_PATIENCE_AT_STOP,
            )
            link = f"http://{_HOST}:{listener.getsockname()[1]}/{token}/"
            announce(link)
            if browser:
                _open_in_browser(link, folder)
            uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except OSError as error:
        raise GaitpipeError(
            f"Port {port} can't be used: {error.strerror}. Choose another port.", "port_taken"
        ) from error


def _open_in_browser(link: str, folder: Path) -> None:
    """Go by way of a private file, since other users of this machine can read a browser's command line."""
    page = folder / "open.html"
    write_text(page, f'<!DOCTYPE html><meta http-equiv="refresh" content="0; url={link}">')
    # Some browsers don't return until they are closed.
    threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
