"""The commands that write walks into a folder: `process`, `export` and `group`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Exit, Option

from ..progress import Notice
from . import options, terminal
from .hints import with_hint

if TYPE_CHECKING:
    from ..batch import Runner

_KEYS = (
    "source",
    "start",
    "end",
    "heading",
    "quality",
    "file",
    "status",
    "reason",
    "code",
    "damage",
)
_MEASURES = ("cadence", "speed", "step_length", "unmeasured", "unmeasured_code")


def process(
    inputs: options.Inputs, out: options.Out, *, runner: "Runner", style: terminal.Style
) -> None:
    """Find the walks in clips, and save them as walk files.

    A second run does only what is new or changed. Every command takes the output as an input.
    --csv and --json also give each walk's cadence, speed and step length.
    """
    from ..usecases.process import process

    walks = reused = failed = 0
    with terminal.Listing(
        "Clip", "Seconds", "Heading", "Quality", "Result", style=style
    ) as listing:
        for done in terminal.results(process(inputs, out, runner)):
            clip = done.record
            record = {key: vars(clip).get(key) for key in _KEYS} | {"reused": done.reused}
            record |= dict.fromkeys(_MEASURES)
            for walk in clip.walks:
                file, seconds = (
                    str(out / clip.folder / walk.file),
                    terminal.span(walk.start, walk.end),
                )
                found = record | vars(walk) | {"file": file}
                listing.add(found, clip.source, seconds, walk.heading, f"{walk.quality:.2f}", file)
            if not clip.walks:
                listing.add(
                    record, clip.source, None, None, None, with_hint(clip.reason, clip.code)
                )
            walks += len(clip.walks)
            reused += done.reused
            failed += not clip.walks
    terminal.note(
        f"{terminal.count(walks, 'walk')} in {out}. "
        f"{terminal.count(reused, 'clip')} done earlier, {failed:,} without a walk."
    )
    raise Exit(1 if failed else 0)


def export(
    inputs: options.Inputs,
    out: options.Out,
    layout: Annotated[
        Literal["walks", "opengait"],
        Option(help="walks mirrors the input's folders; opengait writes subject/type/view/*.png."),
    ] = "walks",
    size: Annotated[
        str,
        Option(
            "--size", metavar="SIZE", help="Such as 128 or 64x44, or `found` for unaligned masks."
        ),
    ] = "64",
    stages: Annotated[
        bool, Option("--stages", help="Also write what each stage made, as PNG and CSV.")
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
                listing.add(
                    record | found, outcome.source, terminal.span(walk.start, walk.end), folder
                )
            if not outcome.walks:
                listing.add(record, outcome.source, None, with_hint(outcome.reason, outcome.code))
                failed = True
    terminal.note(f"Open {out / PAGE} to see what was found.")
    raise Exit(1 if failed else 0)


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
                failed |= item.code in ("no_walk", "unreadable")
            else:
                span = terminal.span(item.walk.start, item.walk.end)
                listing.add(item.record(), item.walk.source, span, item.group)
                sizes[item.group] += 1
    if not sizes:
        terminal.note("There was no walk to sort.")
        raise Exit(1)
    ungrouped = sizes.pop(None, 0)
    terminal.note(
        f"{terminal.count(sizes.total(), 'walk')} in {terminal.count(len(sizes), 'group')}, "
        f"and {ungrouped:,} ungrouped. {out / PAGE} shows them."
    )
    raise Exit(1 if failed else 0)
