"""`gaitpipe export`."""

from typing import Annotated, Literal

import typer
from typer import Option

from . import options, terminal


def export(
    inputs: options.Inputs,
    out: options.Out,
    layout: Annotated[
        Literal["walks", "opengait"],
        Option(help="walks mirrors the input's folders; opengait writes subject/type/view/*.png."),
    ] = "walks",
    stages: Annotated[
        bool, Option("--stages", help="Also write what each stage made of each frame.")
    ] = False,
    fps: options.Fps = options.DEFAULT_FPS,
    background: options.Background = None,
    no_refine: options.NoRefine = False,
    jobs: options.Jobs = None,
    as_json: options.AsJson = False,
) -> None:
    """Write silhouettes, and a page that shows what was seen."""
    from ..export import PAGE, export_clips
    from ..inputs import find_clips
    from ..output.destinations import prepare_output_folder

    pipeline = options.make_pipeline(fps=fps, background=background, no_refine=no_refine)
    prepare_output_folder(out, inputs)
    clips = find_clips(inputs, exclude=filter(None, [out, background]))
    work = export_clips(clips, out, pipeline, stages=stages, layout=layout, jobs=jobs)

    failed = False
    with terminal.Listing("Clip", "Seconds", "Result", as_json=as_json) as listing:
        for done in terminal.progress(work, "Exporting", len(clips)):
            outcome = done.outcome
            terminal.warn_of_damage(outcome.source, outcome.damage)
            record = {"source": outcome.source, "start": None, "end": None, "folder": None}
            record |= {"reason": outcome.reason, "damage": outcome.damage}
            for walk, folder in zip(outcome.walks, done.folders, strict=True):
                found = {"start": walk.start, "end": walk.end, "folder": str(folder)}
                listing.add(record | found, outcome.source, terminal.span(walk.start, walk.end), folder)
            if not outcome.walks:
                listing.add(record, outcome.source, None, outcome.reason)
                failed = True
    terminal.note(f"Open {out / PAGE} to see what was found.")
    raise typer.Exit(1 if failed else 0)
