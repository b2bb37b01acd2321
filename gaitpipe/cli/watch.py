"""`gaitpipe watch`, and the options that `serve` shares with it."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from ..errors import GaitpipeError
from ..progress import Notice
from . import options, terminal
from .config import cameras_in, set_defaults

if TYPE_CHECKING:
    from ..pipeline import Pipeline
    from ..usecases.watch import Event, Watching

_SOURCES = """rtsp(s):// or http(s):// addresses, camera devices, folders that a recorder writes into,
or - for standard input. Write NAME=SOURCE to name a camera."""
_CONFIG = "These options as TOML, with each camera's own."
_SINCE = "Skip what a folder holds from before then: 2026-03-14T09:00, or now."
_TRUST = "Accept a camera or broker that has this certificate: a PEM file or a SHA-256 fingerprint."
_MQTT = "Publish events to mqtt://HOST:PORT, for Home Assistant."
_KEEP_DAYS = "How long the gallery keeps each walk, for review. By default it keeps none."
_PICTURES = "Keep a picture with each kept walk."
_LOG_DAYS = "How long events stay: 7 by default. 0 keeps none."


def _time(text: str) -> datetime:
    try:
        return (datetime.now() if text == "now" else datetime.fromisoformat(text)).astimezone()
    except (ValueError, OverflowError) as error:
        raise BadParameter(
            f"{text!r} is not a time, such as 2026-03-14, 2026-03-14T09:00 or now."
        ) from error


def _watching(
    sources: Annotated[list[str] | None, Argument(metavar="[SOURCE]...", help=_SOURCES)] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help=_CONFIG, is_eager=True, callback=set_defaults)
    ] = None,
    since: Annotated[datetime | None, Option(metavar="TIME", help=_SINCE, parser=_time)] = None,
    trust: Annotated[list[str] | None, Option(metavar="CERTIFICATE", help=_TRUST)] = None,
    mqtt: Annotated[str | None, Option(metavar="ADDRESS", help=_MQTT)] = None,
    log_days: Annotated[float | None, Option(metavar="DAYS", help=_LOG_DAYS)] = None,
    keep_days: Annotated[float | None, Option(metavar="DAYS", help=_KEEP_DAYS)] = None,
    keep_pictures: Annotated[bool, Option("--keep-pictures", help=_PICTURES)] = False,
    method: options.MethodName = options.DEFAULT_METHOD,
    parameters: options.Parameters = None,
    top: options.Top = 3,
    false_match_rate: options.FalseMatchRate = options.DEFAULT_FALSE_MATCH_RATE,
) -> "Watching":
    from ..methods import resolve_method
    from ..usecases.watch import Watching

    more, setups = cameras_in(config) if config else ([], {})
    return Watching(
        sources=[*more, *(sources or ())],
        setups=setups,
        method=resolve_method(method, options.parse_parameters(parameters)),
        false_match_rate=false_match_rate,
        top=top,
        log_days=log_days,
        keep_days=keep_days,
        keep_pictures=keep_pictures,
        since=since,
        trust=trust or (),
        mqtt=mqtt,
    )


options.GROUPS["watching"] = _watching


def watch(
    gallery: options.GalleryFile,
    *,
    watching: "Watching",
    pipeline: "Pipeline",
    style: terminal.Style,
) -> None:
    """Name whoever walks past live cameras, with a line for each pass.

    It runs until it is stopped. An address with a user but no password gets the password from the
    environment variable GAITPIPE_CAMERA_PASSWORD, or for a broker from GAITPIPE_MQTT_PASSWORD.
    """
    from ..usecases.watch import Watch

    stop = threading.Event()
    with stopping_by(stop.set):
        cameras, tell = Watch(watching, gallery, pipeline), teller(style)
        cameras.check_something_is_there()
        with closing(cameras.run(stop)) as work:
            for item in work:
                tell(item)


def teller(style: terminal.Style | None) -> Callable[["Event | Notice"], None]:
    """Return what prints each notice, and each event unless there is no `style`."""
    from ..usecases.watch import GOOD_NEWS

    if style and sys.stdout is None:
        raise GaitpipeError("The events can't be printed, since standard output is closed.")
    listing = terminal.Listing(style=style or "table")

    def tell(item: "Event | Notice") -> None:
        if isinstance(item, Notice):
            (terminal.note if item.code in GOOD_NEWS else terminal.show)(item)
        elif style:
            with _whole_lines():
                terminal.say(_line(item)) if style == "table" else listing.add(item.record())

    return tell


def stopping_by(stop: Callable[[], object]) -> AbstractContextManager[None]:
    """Ctrl-C, a service manager and the closing of the terminal are how a service ends, and no failure."""
    return terminal.on_signals(lambda _: stop(), "SIGINT", "SIGTERM", "SIGHUP")


@contextmanager
def _whole_lines() -> Iterator[None]:
    """Take back the half line that a full disk leaves, or the next run's first would be glued to it."""
    try:
        output = os.dup(sys.stdout.fileno())
    except OSError:
        yield
        return
    size = os.fstat(output).st_size
    try:
        yield
    except GaitpipeError:
        with suppress(OSError):
            os.ftruncate(output, size)
        raise
    finally:
        os.close(output)


def _line(event: "Event") -> str:
    result = event.result
    name = result.subject or f"unknown ({result.code})"
    who = f"{event.camera}  {event.movement or result.direction:<6}  {name}"
    if result.time:
        return f"{datetime.fromisoformat(result.time).astimezone():%Y-%m-%d %H:%M:%S}  {who}"
    return f"{'undated':<19}  {who}  {result.source} {terminal.span(result.start, result.end)}"
