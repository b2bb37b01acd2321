"""`gaitpipe process`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from . import options, terminal

if TYPE_CHECKING:
    from ..processing import Processed


def process(
    inputs: options.Inputs,
    out: options.Out,
    fps: options.Fps = options.DEFAULT_FPS,
    background: options.Background = None,
    no_refine: options.NoRefine = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Find the walks in clips, and save them as walk files.

    A second run does only what is new or changed. Every command takes the output as an input.
    """
    from .. import processing
    from ..inputs import find_clips
    from ..output.destinations import prepare_output_folder

    pipeline = options.make_pipeline(fps=fps, background=background, no_refine=no_refine)
    prepare_output_folder(out, inputs)
    clips = find_clips(inputs, exclude=filter(None, [out, background]))
    work = processing.process(clips, out, pipeline, jobs=jobs, scheduler=scheduler)

    walks = reused = failed = 0
    with terminal.Listing("Clip", "Seconds", "Heading", "Quality", "Result", as_json=as_json) as listing:
        for done in terminal.progress(work, "Processing", len(clips)):
            terminal.warn_of_damage(done.record.source, done.record.damage)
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
        "damage": clip.damage,
        "reused": done.reused,
    }
    if not clip.walks:
        yield record, (clip.source, None, None, None, clip.reason)
    for walk in clip.walks:
        file = str(out / clip.folder / walk.file)
        cells = (clip.source, terminal.span(walk.start, walk.end), walk.heading, f"{walk.quality:.2f}", file)
        yield record | vars(walk) | {"file": file}, cells
