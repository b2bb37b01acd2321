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
from .config import Cameras, cameras_in, set_defaults
from .option_groups import option_group

if TYPE_CHECKING:
    from ..pipeline import Pipeline
    from ..usecases.watch import Event, Watching


def _parse_time(text: str) -> datetime:
    try:
        time = datetime.now() if text == "now" else datetime.fromisoformat(text)
        return time.astimezone()
    except (ValueError, OverflowError) as error:
        message = f"{text!r} is not a time, such as 2026-03-14, 2026-03-14T09:00 or now."
        raise BadParameter(message) from error


_Sources = Annotated[
    list[str] | None,
    Argument(
        metavar="[SOURCE]...",
        help="rtsp(s):// or http(s):// addresses, camera devices, folders that a recorder writes "
        "into, or - for standard input. Write NAME=SOURCE to name a camera.",
    ),
]
_Config = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="These options as TOML, with each camera's own.",
        # The file is read first, since it sets the other options' defaults.
        is_eager=True,
        callback=set_defaults,
    ),
]
_Since = Annotated[
    datetime | None,
    Option(
        metavar="TIME",
        help="Skip what a folder holds from before then: 2026-03-14T09:00, or now.",
        parser=_parse_time,
    ),
]
_Trust = Annotated[
    list[str] | None,
    Option(
        metavar="CERTIFICATE",
        help="Accept a camera or broker that has this certificate: a PEM file or a SHA-256 "
        "fingerprint.",
    ),
]
_Mqtt = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Publish events to mqtt://HOST:PORT, for Home Assistant."),
]
_LogDays = Annotated[
    float | None, Option(metavar="DAYS", help="How long events stay: 7 by default. 0 keeps none.")
]
_KeepDays = Annotated[
    float | None,
    Option(
        metavar="DAYS",
        help="How long the gallery keeps each walk, for review. By default it keeps none.",
    ),
]
_KeepPictures = Annotated[
    bool, Option("--keep-pictures", help="Keep a picture with each kept walk.")
]


@option_group("watching")
def _watching(
    sources: _Sources = None,
    config: _Config = None,
    since: _Since = None,
    trust: _Trust = None,
    mqtt: _Mqtt = None,
    log_days: _LogDays = None,
    keep_days: _KeepDays = None,
    keep_pictures: _KeepPictures = False,
    method: options.MethodName = options.DEFAULT_METHOD,
    parameters: options.Parameters = None,
    top: options.Top = 3,
    false_match_rate: options.FalseMatchRate = options.DEFAULT_FALSE_MATCH_RATE,
) -> "Watching":
    from ..methods import resolve_method
    from ..usecases.watch import Watching

    configured = cameras_in(config) if config else Cameras([], {})
    return Watching(
        sources=[*configured.sources, *(sources or ())],
        setups=configured.setups,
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


def watch(
    gallery: options.GalleryFile,
    *,
    watching: "Watching",
    pipeline: "Pipeline",
    style: terminal.Style,
) -> None:
    """Name whoever walks past live cameras, with a line for each walk.

    It runs until it is stopped. An address with a user but no password gets the password from the
    environment variable GAITPIPE_CAMERA_PASSWORD, or for a broker from GAITPIPE_MQTT_PASSWORD.
    """
    from ..usecases.watch import Watch

    stop = threading.Event()
    with stopping_by(stop.set):
        cameras = Watch(watching, gallery, pipeline)
        tell = teller(style)
        cameras.check_something_is_there()
        with closing(cameras.run(stop)) as work:
            for item in work:
                tell(item)


def teller(style: terminal.Style | None) -> Callable[["Event | Notice"], None]:
    """Return a function that prints notices and events. Without a `style`, it skips the events."""
    from ..usecases.watch import GOOD_NEWS

    if style and sys.stdout is None:
        raise GaitpipeError("The events can't be printed, since standard output is closed.")
    listing = terminal.Listing(style=style or "table")

    def tell(item: "Event | Notice") -> None:
        if isinstance(item, Notice):
            if item.code in GOOD_NEWS:
                terminal.note(item)
            else:
                terminal.show(item)
        elif style == "table":
            with _whole_lines():
                terminal.say(_line(item))
        elif style is not None:
            with _whole_lines():
                listing.add(item.record())

    return tell


def stopping_by(stop: Callable[[], object]) -> AbstractContextManager[None]:
    """During the block, call `stop` on Ctrl-C, on SIGTERM and when the terminal is closed.

    Those are the ordinary ways for a service to end, so they are not failures.
    """
    return terminal.on_signals(lambda _: stop(), "SIGINT", "SIGTERM", "SIGHUP")


@contextmanager
def _whole_lines() -> Iterator[None]:
    """If printing fails in the block, as on a full disk, cut the half line off the output file.

    Otherwise the next run's first line would be joined to it.
    """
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
        time = datetime.fromisoformat(result.time).astimezone()
        return f"{time:%Y-%m-%d %H:%M:%S}  {who}"
    # The padding is as wide as a time.
    return f"{'undated':<19}  {who}  {result.source} {terminal.span(result.start, result.end)}"
