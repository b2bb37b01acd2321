"""`gaitpipe export`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from . import options, terminal
from .hints import with_hint

if TYPE_CHECKING:
    from ..batch import Runner


def export(
    inputs: options.Inputs,
    out: options.Out,
    layout: Annotated[
        Literal["walks", "opengait"],
        Option(help="walks mirrors the input's folders; opengait writes subject/type/view/*.png."),
    ] = "walks",
    size: Annotated[
        str, Option("--size", metavar="SIZE", help="Such as 128 or 64x44, or `found` for unaligned masks.")
    ] = "64",
    stages: Annotated[
        bool, Option("--stages", help="Also write what each stage made of each frame.")
    ] = False,
    *,
    local_runner: "Runner",
    style: terminal.Style,
) -> None:
    """Write silhouettes, and a page that shows what was seen."""
    from ..export.places import PAGE
    from ..usecases.export import export

    work, failed = export(inputs, out, local_runner, stages=stages, layout=layout, size=size), False
    with terminal.Listing("Clip", "Seconds", "Result", style=style) as listing:
        for done in terminal.results(work):
            outcome = done.outcome
            record = {"source": outcome.source, "start": None, "end": None, "folder": None}
            record |= {"reason": outcome.reason, "code": outcome.code, "damage": outcome.damage}
            for walk, folder in zip(outcome.walks, done.folders, strict=True):
                found = {"start": walk.start, "end": walk.end, "folder": str(folder)}
                listing.add(record | found, outcome.source, terminal.span(walk.start, walk.end), folder)
            if not outcome.walks:
                listing.add(record, outcome.source, None, with_hint(outcome.reason, outcome.code))
                failed = True
    terminal.note(f"Open {out / PAGE} to see what was found.")
    raise typer.Exit(1 if failed else 0)
