"""`gaitpipe process`."""

from typing import TYPE_CHECKING

import typer

from . import options, terminal
from .hints import with_hint

if TYPE_CHECKING:
    from ..batch import Runner

_KEYS = ("source", "start", "end", "heading", "quality", "file", "status", "reason", "code", "damage")


def process(inputs: options.Inputs, out: options.Out, *, runner: "Runner", style: terminal.Style) -> None:
    """Find the walks in clips, and save them as walk files.

    A second run does only what is new or changed. Every command takes the output as an input.
    """
    from ..usecases.process import process

    walks = reused = failed = 0
    with terminal.Listing("Clip", "Seconds", "Heading", "Quality", "Result", style=style) as listing:
        for done in terminal.results(process(inputs, out, runner)):
            clip = done.record
            record = {key: vars(clip).get(key) for key in _KEYS} | {"reused": done.reused}
            for walk in clip.walks:
                file, seconds = str(out / clip.folder / walk.file), terminal.span(walk.start, walk.end)
                found = record | vars(walk) | {"file": file}
                listing.add(found, clip.source, seconds, walk.heading, f"{walk.quality:.2f}", file)
            if not clip.walks:
                listing.add(record, clip.source, None, None, None, with_hint(clip.reason, clip.code))
            walks += len(clip.walks)
            reused += done.reused
            failed += not clip.walks
    terminal.note(
        f"{terminal.count(walks, 'walk')} in {out}. "
        f"{terminal.count(reused, 'clip')} done earlier, {failed:,} without a walk."
    )
    raise typer.Exit(1 if failed else 0)
