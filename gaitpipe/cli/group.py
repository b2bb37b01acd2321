"""`gaitpipe group`."""

from collections import Counter
from typing import TYPE_CHECKING

import typer

from ..progress import Notice
from . import options, terminal
from .identify import Scenes

if TYPE_CHECKING:
    from ..batch import Runner


def group(
    inputs: options.Inputs,
    out: options.Out,
    scenes: Scenes = False,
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
        raise typer.Exit(1)
    ungrouped = sizes.pop(None, 0)
    terminal.note(
        f"{terminal.count(sizes.total(), 'walk')} in {terminal.count(len(sizes), 'group')}, "
        f"and {ungrouped:,} ungrouped. {out / PAGE} shows them."
    )
    raise typer.Exit(1 if failed else 0)
