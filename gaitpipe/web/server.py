"""Run the app."""

import secrets
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import uvicorn

from ..devices import Devices
from ..gallery import Gallery
from ..output.files import write_text
from .app import create_app
from .guard import Pairing
from .reach import Reach
from .service import Service
from .settings import Settings
from .workspace import workspace

_PATIENCE_AT_STOP = 2
"""Seconds that requests get to finish. An upload could otherwise hold the app open for ever."""


def serve(
    settings: Settings, reach: Reach, *, browser: bool, announce: Callable[[str], None], stop: threading.Event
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
