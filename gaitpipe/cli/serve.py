"""`gaitpipe serve`."""

import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..devices import CODE_MINUTES
from . import options, terminal
from .watch import stopping_by, teller

if TYPE_CHECKING:
    from ..batch import Runner
    from ..usecases.watch import Watching


def serve(
    gallery: options.GalleryFile,
    watch: Annotated[
        list[str] | None, Option(metavar="SOURCE", help="A camera. May be repeated.")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the link.")] = False,
    port: Annotated[
        int | None,
        Option(metavar="N", min=0, max=65535, help="By default a free one; 8443 for devices."),
    ] = None,
    host: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="For other devices. It needs --tls-cert or --proxy."),
    ] = None,
    tls_cert: Annotated[
        Path | None, Option(metavar="FILE", help="The app's certificate, as PEM.")
    ] = None,
    tls_key: Annotated[
        Path | None, Option(metavar="FILE", help="Its key, unless that file has it.")
    ] = None,
    proxy: Annotated[
        str | None,
        Option(metavar="URL", help="The https:// address at which your proxy serves the app."),
    ] = None,
    proxy_from: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="The proxy's IP address or network, if it is elsewhere."),
    ] = None,
    *,
    watching: "Watching",
    local_runner: "Runner",
    style: terminal.Style,
) -> None:
    """Open an app in the browser to enrol, identify and look after a gallery, and do all that `watch` does.

    The gallery is created if need be. By default the app listens on this machine only, and answers only its
    own link. Events are printed only with --json or --csv.
    """
    from ..web.endpoint import Endpoint
    from ..web.server import serve
    from ..web.service import Settings

    endpoint = Endpoint(
        host=host, port=port, certificate=tls_cert, key=tls_key, proxy=proxy, proxy_from=proxy_from
    )

    def announce(link: str) -> None:
        (terminal.say if style == "table" else terminal.note)(link)
        use = (
            f"pairs one device, within {CODE_MINUTES} minutes"
            if endpoint.is_remote
            else "opens the app"
        )
        terminal.note(f"That link {use}. Keep it to yourself. Ctrl-C stops the app.")

    watching = replace(watching, sources=[*watching.sources, *(watch or ())])
    tell = teller(None if style == "table" else style)
    settings = Settings(gallery=gallery, runner=local_runner, watching=watching, tell=tell)
    stop = threading.Event()
    with stopping_by(stop.set):
        serve(
            settings,
            endpoint,
            browser=not (no_browser or endpoint.is_remote),
            announce=announce,
            stop=stop,
        )
