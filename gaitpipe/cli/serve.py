"""`gaitpipe serve`."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from . import options, terminal

if TYPE_CHECKING:
    from ..batch import Runner


def serve(
    gallery: options.GalleryFile,
    port: Annotated[
        int,
        Option("--port", metavar="N", min=0, max=65535, help="The port to listen on. 0 takes a free one."),
    ] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the link.")] = False,
    watch: Annotated[
        list[str] | None,
        Option(
            "--watch", metavar="SOURCE", help="A camera for the Live page, as for `watch`. May be repeated."
        ),
    ] = None,
    keep: Annotated[
        Path | None,
        Option(
            "--keep", metavar="DIR", help="Keep the cameras' walks for a week, so that they can be named."
        ),
    ] = None,
    *,
    local_runner: "Runner",
) -> None:
    """Open an app in the browser to enrol, identify, sort and look after a gallery.

    The gallery is created if need be. The app listens on this machine only, and answers only its own link.
    """
    from ..web.server import serve
    from ..web.service import Settings

    def announce(link: str) -> None:
        terminal.say(link)
        terminal.note("The app is at that link. Keep it to yourself. Ctrl-C stops the app.")

    # A service manager's request to stop is as ordinary an end as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings = Settings(gallery=gallery, runner=local_runner, watch=watch or (), keep=keep)
    serve(settings, port=port, browser=not no_browser, announce=announce)
