"""`gaitpipe process`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from . import options, terminal
from .hints import with_hint

if TYPE_CHECKING:
    from ..batch import Runner
    from ..usecases.process import Processed


def process(
    inputs: options.Inputs,
    out: options.Out,
    *,
    runner: "Runner",
    style: terminal.Style,
) -> None:
    """Find the walks in clips, and save them as walk files.

    A second run does only what is new or changed. Every command takes the output as an input.
    """
    from ..usecases.process import process

    walks = reused = failed = 0
    with terminal.Listing("Clip", "Seconds", "Heading", "Quality", "Result", style=style) as listing:
        for done in terminal.results(process(inputs, out, runner)):
            for record, cells in _lines(done, out):
                listing.add(record, *cells)
            walks += len(done.record.walks)
            reused += done.reused
            failed += not done.record.walks
    terminal.note(
        f"{terminal.count(walks, 'walk')} in {out}. "
        f"{terminal.count(reused, 'clip')} done earlier, {failed:,} without a walk."
    )
    raise typer.Exit(1 if failed else 0)


def _lines(done: "Processed", out: Path) -> Iterator[tuple[dict[str, object], tuple[object, ...]]]:
    clip = done.record
    record: dict[str, object] = {
        "source": clip.source,
        **dict.fromkeys(("start", "end", "heading", "quality", "file")),
        "status": clip.status,
        "reason": clip.reason,
        "code": clip.code,
        "damage": clip.damage,
        "reused": done.reused,
    }
    if not clip.walks:
        yield record, (clip.source, None, None, None, with_hint(clip.reason, clip.code))
    for walk in clip.walks:
        file = str(out / clip.folder / walk.file)
        cells = (clip.source, terminal.span(walk.start, walk.end), walk.heading, f"{walk.quality:.2f}", file)
        yield record | vars(walk) | {"file": file}, cells
