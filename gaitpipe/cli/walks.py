"""The commands that write walks into a folder: `process`, `export` and `group`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from ..progress import Notice
from . import options, terminal
from .hints import with_hint

if TYPE_CHECKING:
    from ..batch import Runner
    from ..export import Exported
    from ..usecases.process import Processed


def process(
    inputs: options.Inputs, out: options.Out, *, runner: "Runner", style: terminal.Style
) -> None:
    """Find the walks in clips, and save them as walk files.

    A second run does only what is new or changed. Every command takes the output as an input.
    --csv and --json also give each walk's cadence, speed and step length.
    """
    from ..usecases.process import process

    walks = reused = without_walk = 0
    columns = ("Clip", "Seconds", "Heading", "Quality", "Result")
    with terminal.Listing(*columns, style=style) as listing:
        for processed in terminal.results(process(inputs, out, runner)):
            _list_processed(listing, processed, out)
            walks += len(processed.record.walks)
            if processed.reused:
                reused += 1
            if not processed.record.walks:
                without_walk += 1
    terminal.note(
        f"{terminal.count(walks, 'walk')} in {out}. "
        f"{terminal.count(reused, 'clip')} done earlier, {without_walk:,} without a walk."
    )
    terminal.finish(failed=without_walk > 0)


def _list_processed(listing: terminal.Listing, processed: "Processed", out: Path) -> None:
    """List each of a clip's walks, or why it has none."""
    clip = processed.record
    # Every record has the same keys, since the first sets the columns of CSV.
    record = {
        "source": clip.source,
        **dict.fromkeys(["start", "end", "heading", "quality", "file"]),
        "status": clip.status,
        "reason": clip.reason,
        "code": clip.code,
        "damage": clip.damage,
        "reused": processed.reused,
        **dict.fromkeys(["cadence", "speed", "step_length", "unmeasured", "unmeasured_code"]),
    }
    if not clip.walks:
        listing.add(record, clip.source, None, None, None, with_hint(clip.reason, clip.code))
    for walk in clip.walks:
        file = str(out / clip.folder / walk.file)
        seconds = terminal.span(walk.start, walk.end)
        of_walk = record | asdict(walk) | {"file": file}
        listing.add(of_walk, clip.source, seconds, walk.heading, f"{walk.quality:.2f}", file)


_Layout = Annotated[
    Literal["walks", "opengait"],
    Option(help="walks mirrors the input's folders; opengait writes subject/type/view/*.png."),
]
_Size = Annotated[
    str,
    Option("--size", metavar="SIZE", help="Such as 128 or 64x44, or `found` for unaligned masks."),
]
_Stages = Annotated[
    bool, Option("--stages", help="Also write what each stage made, as PNG and CSV.")
]


def export(
    inputs: options.Inputs,
    out: options.Out,
    layout: _Layout = "walks",
    size: _Size = "64",
    stages: _Stages = False,
    *,
    local_runner: "Runner",
    style: terminal.Style,
) -> None:
    """Write silhouettes, and a page that shows what was seen."""
    from ..export.places import PAGE
    from ..usecases.export import export

    work = export(inputs, out, local_runner, stages=stages, layout=layout, size=size)
    failed = False
    with terminal.Listing("Clip", "Seconds", "Result", style=style) as listing:
        for exported in terminal.results(work):
            _list_exported(listing, exported)
            if not exported.outcome.walks:
                failed = True
    terminal.note(f"Open {out / PAGE} to see what was found.")
    terminal.finish(failed=failed)


def _list_exported(listing: terminal.Listing, exported: "Exported") -> None:
    """List each of a clip's walks, or why it has none."""
    outcome = exported.outcome
    record = {
        "source": outcome.source,
        **dict.fromkeys(["start", "end", "folder"]),
        "reason": outcome.reason,
        "code": outcome.code,
        "damage": outcome.damage,
    }
    if not outcome.walks:
        listing.add(record, outcome.source, None, with_hint(outcome.reason, outcome.code))
    for walk, folder in zip(outcome.walks, exported.folders, strict=True):
        of_walk = record | {"start": walk.start, "end": walk.end, "folder": str(folder)}
        listing.add(of_walk, outcome.source, terminal.span(walk.start, walk.end), folder)


def group(
    inputs: options.Inputs,
    out: options.Out,
    scenes: options.Scenes = False,
    *,
    runner: "Runner",
    style: terminal.Style,
) -> None:
    """Sort unlabelled walks into a folder for each person.

    Rename the folders after their people, and enrol the output folder.
    """
    from ..usecases.group import PAGE, group

    failed = False
    sizes: Counter[str | None] = Counter()
    with terminal.Listing("Clip", "Seconds", "Group", style=style) as listing:
        for item in group(inputs, out, runner, scenes=scenes):
            if isinstance(item, Notice):
                terminal.show(item)
                failed = failed or item.code in ("no_walk", "unreadable")
            else:
                seconds = terminal.span(item.walk.start, item.walk.end)
                listing.add(item.record(), item.walk.source, seconds, item.group)
                sizes[item.group] += 1
    if not sizes:
        terminal.note("There was no walk to sort.")
        terminal.finish(failed=True)
    ungrouped = sizes.pop(None, 0)
    terminal.note(
        f"{terminal.count(sizes.total(), 'walk')} in {terminal.count(len(sizes), 'group')}, "
        f"and {ungrouped:,} ungrouped. {out / PAGE} shows them."
    )
    terminal.finish(failed=failed)
