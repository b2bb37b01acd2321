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


_Watch = Annotated[list[str] | None, Option(metavar="SOURCE", help="A camera. May be repeated.")]
_Port = Annotated[
    int | None,
    Option(metavar="N", min=0, max=65535, help="By default a free one; 8443 for devices."),
]
_Host = Annotated[
    str | None, Option(metavar="ADDRESS", help="For other devices. It needs --tls-cert or --proxy.")
]
_TlsCert = Annotated[Path | None, Option(metavar="FILE", help="The app's certificate, as PEM.")]
_TlsKey = Annotated[Path | None, Option(metavar="FILE", help="Its key, unless that file has it.")]
_Proxy = Annotated[
    str | None,
    Option(metavar="URL", help="The https:// address at which your proxy serves the app."),
]
_ProxyFrom = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="The proxy's IP address or network, if it is elsewhere."),
]


def serve(
    gallery: options.GalleryFile,
    watch: _Watch = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the link.")] = False,
    port: _Port = None,
    host: _Host = None,
    tls_cert: _TlsCert = None,
    tls_key: _TlsKey = None,
    proxy: _Proxy = None,
    proxy_from: _ProxyFrom = None,
    *,
    watching: "Watching",
    local_runner: "Runner",
    style: terminal.Style,
) -> None:
    """Open an app in the browser to enrol, identify and look after a gallery.

    It also does all that `watch` does. The gallery is created if need be. By default the app
    listens on this machine only, and answers only its own link. Events are printed only with --json
    or --csv.
    """
    from ..web.endpoint import Endpoint
    from ..web.server import serve
    from ..web.service import Settings

    endpoint = Endpoint(
        host=host, port=port, certificate=tls_cert, key=tls_key, proxy=proxy, proxy_from=proxy_from
    )

    def announce(link: str) -> None:
        if style == "table":
            terminal.say(link)
        else:
            # Standard output is then for the events alone.
            terminal.note(link)
        if endpoint.is_remote:
            use = f"pairs one device, within {CODE_MINUTES} minutes"
        else:
            use = "opens the app"
        terminal.note(f"That link {use}. Keep it to yourself. Ctrl-C stops the app.")

    watching = replace(watching, sources=[*watching.sources, *(watch or ())])
    tell = teller(None if style == "table" else style)
    settings = Settings(gallery=gallery, runner=local_runner, watching=watching, tell=tell)
    browser = not (no_browser or endpoint.is_remote)
    stop = threading.Event()
    with stopping_by(stop.set):
        serve(settings, endpoint, browser=browser, announce=announce, stop=stop)
