"""`gaitpipe watch`."""

import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..progress import Notice
from . import options, terminal
from .identify import Top

if TYPE_CHECKING:
    from ..pipeline import Pipeline
    from ..usecases.watch import Event

DEFAULT_KEEP_DAYS = 7.0

Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="SOURCE...",
        help="rtsp:// or http(s):// addresses, camera devices, folders that a recorder writes into, "
        "or - for standard input. Write NAME=SOURCE to name a camera.",
    ),
]
Keep = Annotated[
    Path | None, typer.Option("--keep", metavar="DIR", help="Keep each walk's silhouettes here for a while.")
]
KeepDays = Annotated[float, typer.Option("--keep-days", metavar="DAYS", help="When kept walks are deleted.")]


def watch(
    sources: Sources,
    gallery: options.GalleryFile,
    method: options.MethodName = options.DEFAULT_METHOD,
    parameters: options.Parameters = None,
    top: Top = 3,
    false_match_rate: options.FalseMatchRate = options.DEFAULT_FALSE_MATCH_RATE,
    keep: Keep = None,
    keep_days: KeepDays = DEFAULT_KEEP_DAYS,
    *,
    pipeline: "Pipeline",
    style: terminal.Style,
) -> None:
    """Name whoever walks past live cameras, with a line for each pass.

    It runs until it is stopped. An address with a user but no password gets the password from the
    environment variable GAITPIPE_CAMERA_PASSWORD.
    """
    with _stop_on_signal() as stop, terminal.Listing(style=style) as listing:
        from ..methods import resolve_method
        from ..usecases.watch import watch

        work = watch(
            sources,
            gallery,
            pipeline=pipeline,
            method=resolve_method(method, options.parse_parameters(parameters)),
            false_match_rate=false_match_rate,
            top=top,
            keep=keep,
            keep_days=keep_days,
            stop=stop,
        )
        with closing(work):
            for item in work:
                if isinstance(item, Notice):
                    _tell(item)
                elif style == "table":
                    terminal.say(_line(item))
                else:
                    listing.add(item.record())


def _tell(notice: Notice) -> None:
    from ..usecases.watch import GOOD_NEWS

    if notice.code in GOOD_NEWS:
        terminal.note(notice.message)
    else:
        terminal.show(notice)


@contextmanager
def _stop_on_signal() -> Iterator[threading.Event]:
    """Being stopped is how watching ends, so it is no failure."""
    stop = threading.Event()
    earlier = {each: signal.signal(each, lambda *_: stop.set()) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _line(event: "Event") -> str:
    result = event.result
    when = (
        f"{result.time[:10]} {result.time[11:19]}" if result.time else terminal.span(result.start, result.end)
    )
    return f"{when}  {result.source}  {result.direction:<6}  {result.subject or f'unknown ({result.code})'}"
