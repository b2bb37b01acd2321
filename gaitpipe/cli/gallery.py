"""`gaitpipe gallery` and its subcommands."""

from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import gaitpipe

from ..errors import GaitpipeError
from . import options, terminal

if TYPE_CHECKING:
    from ..gallery import Entry, Gallery, Person

app = typer.Typer(
    help="List, correct, erase, check and back up the enrolled people.", no_args_is_help=True
)


def open_gallery(path: Path) -> "Gallery":
    gallery = gaitpipe.Gallery.open(path)
    if leap := gallery.clock_notice:
        terminal.show(leap)
    return gallery


@app.command("list")
@options.expanded
def list_(
    gallery: options.GalleryFile,
    walks: Annotated[
        bool, typer.Option("--walks", help="List each walk, with its number.")
    ] = False,
    *,
    style: terminal.Style,
) -> None:
    """List the people, or their walks."""
    with open_gallery(gallery) as opened:
        entries = sorted(opened.entries(), key=lambda entry: entry.name)
        if not entries:
            terminal.note(f"Nobody is enrolled in {gallery}.")
        if walks:
            _list_walks(entries, style=style)
        else:
            _list_people(opened.roster(), entries, style=style)
        # This comes last, since the list is what it takes to remove a damaged walk.
        opened.check_integrity()


@app.command()
def remove(
    gallery: options.GalleryFile,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The person to erase.")] = None,
    walk: Annotated[
        int | None,
        typer.Option(
            "--walk", metavar="N", help="Erase only this walk, from `gallery list --walks`."
        ),
    ] = None,
) -> None:
    """Erase a person with their events and kept walks, or one walk."""
    if name is None and walk is None:
        raise GaitpipeError("Say what to erase: a person's NAME, or --walk and a walk's number.")
    with open_gallery(gallery) as opened:
        if walk is None:
            terminal.note(f"Erased {name} and {terminal.count(opened.remove(str(name)), 'walk')}.")
            return
        if name is not None and walk not in {entry.id for entry in opened.entries(name)}:
            raise GaitpipeError(f"{name!r} has no walk {walk}.", "no_such_walk")
        entry = opened.remove_walk(walk)
        terminal.note(f"Erased walk {entry.id} of {entry.name}, from {entry.source}.")
        if not opened.person(entry.person):
            terminal.note(
                f"It was their last, so {entry.name} is erased, with their events and kept walks."
            )


@app.command()
def rename(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The name in the gallery.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="A name that nobody else there has.")],
    gallery: options.GalleryFile,
) -> None:
    """Rename a person."""
    with open_gallery(gallery) as opened:
        opened.rename(old, new)
    terminal.note(f"Renamed {old} to {new}.")


@app.command()
def move(
    walk: Annotated[
        int, typer.Argument(metavar="WALK", help="Its number, from `gallery list --walks`.")
    ],
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="Whose walk it really is. They may be new.")
    ],
    gallery: options.GalleryFile,
) -> None:
    """Give one walk to another person."""
    with open_gallery(gallery) as opened:
        entry = opened.move(walk, name)
        terminal.note(f"Moved walk {entry.id} from {entry.name} to {name}.")
        if not opened.person(entry.person):
            fate = "is no longer enrolled, and their events are unknown"
            terminal.note(f"It was their last, so {entry.name} {fate}.")


@app.command()
def merge(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name that goes.")],
    into: Annotated[str, typer.Argument(metavar="INTO", help="The name that stays.")],
    gallery: options.GalleryFile,
) -> None:
    """Join two names that are one person."""
    with open_gallery(gallery) as opened:
        moved = opened.merge(name, into)
    numbers = ", ".join(str(entry.id) for entry in moved)
    terminal.note(f"Moved {terminal.count(len(moved), 'walk')} from {name} to {into}: {numbers}.")


@app.command()
def backup(
    target: Annotated[Path, typer.Argument(metavar="TARGET", help="The file to write.")],
    gallery: options.GalleryFile,
) -> None:
    """Copy the gallery, but for its kept walks, even while other programs write to it."""
    with open_gallery(gallery) as opened:
        opened.backup(target)
    terminal.note(f"Copied {gallery} to {target}. Erasing someone later doesn't reach this copy.")


@app.command()
@options.with_network
@options.expanded
def check(gallery: options.GalleryFileOrFolder, *, style: terminal.Style) -> None:
    """Report how well the people separate, which walks are odd, and who needs more clips."""
    from ..batch import Runner
    from ..usecases.galleries import check

    reports = terminal.results(check(gallery, Runner(progress=terminal.progress)))
    columns = ("Name", "Walks", "Clips", "Recognised", "Most like", "Advice")
    with terminal.Listing(*columns, style=style) as listing:
        for each in reports:
            recognised = None if each.recognised is None else f"{each.recognised} of {each.walks}"
            cells = each.name, each.walks, each.clips, recognised, each.nearest, each.advice
            listing.add(asdict(each) | {"code": each.code}, *cells)


def _list_people(people: list["Person"], entries: list["Entry"], *, style: terminal.Style) -> None:
    by_person: defaultdict[int, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_person[entry.person].append(entry)
    with terminal.Listing("Name", "Walks", "Clips", "Headings", "Enrolled", style=style) as listing:
        for person in people:
            own, day = by_person[person.id], person.enrolled and person.enrolled.isoformat()
            clips, headings = (
                len({entry.digest for entry in own}),
                sorted({entry.heading for entry in own}),
            )
            record = {"name": person.name, "walks": len(own), "clips": clips, "headings": headings}
            listing.add(
                record | {"enrolled": day}, person.name, len(own), clips, ", ".join(headings), day
            )


def _list_walks(entries: list["Entry"], *, style: terminal.Style) -> None:
    with terminal.Listing(
        "Walk", "Name", "Seconds", "Heading", "Quality", "Clip", style=style
    ) as listing:
        for each in entries:
            seconds, quality = terminal.span(each.start, each.end), f"{each.quality:.2f}"
            listing.add(
                asdict(each), each.id, each.name, seconds, each.heading, quality, each.source
            )
