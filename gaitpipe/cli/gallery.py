"""`gaitpipe gallery` and its subcommands."""

from collections import defaultdict
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import GaitpipeError
from . import options, terminal

if TYPE_CHECKING:
    from ..gallery import Entry

app = typer.Typer(help="List, rename, erase and check the enrolled people.", no_args_is_help=True)


@app.command("list")
def list_(
    gallery: options.GalleryFile,
    walks: Annotated[bool, typer.Option("--walks", help="List each walk, with its number.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """List the people, or their walks."""
    from ..gallery import Gallery

    with Gallery.open(gallery) as opened:
        entries = sorted(opened.entries(), key=lambda entry: entry.name)
    if not entries:
        terminal.note(f"Nobody is enrolled in {gallery}.")
    (_list_walks if walks else _list_people)(entries, as_json=as_json)


@app.command()
def remove(
    gallery: options.GalleryFile,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The person to erase.")] = None,
    walk: Annotated[
        int | None,
        typer.Option("--walk", metavar="N", help="Erase only this walk, from `gallery list --walks`."),
    ] = None,
) -> None:
    """Erase a person, or one walk, leaving no trace in the file."""
    from ..gallery import Gallery

    if name is None and walk is None:
        raise GaitpipeError("Say what to erase: a person's NAME, or --walk and a walk's number.")
    with Gallery.open(gallery) as opened:
        if walk is not None:
            if name is not None and walk not in {entry.id for entry in opened.entries(name)}:
                raise GaitpipeError(
                    f"{name!r} has no walk {walk}. `gaitpipe gallery list --walks` shows them."
                )
            entry = opened.remove_walk(walk)
            terminal.note(f"Erased walk {entry.id} of {entry.name}, from {entry.source}.")
        elif name is not None:
            terminal.note(f"Erased {name} and {terminal.count(opened.remove(name), 'walk')}.")


@app.command()
def rename(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The name in the gallery.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="A name that nobody else there has.")],
    gallery: options.GalleryFile,
) -> None:
    """Rename a person."""
    from ..gallery import Gallery

    with Gallery.open(gallery) as opened:
        opened.rename(old, new)
    terminal.note(f"Renamed {old} to {new}.")


@app.command()
def check(gallery: options.GalleryFileOrFolder, as_json: options.AsJson = False) -> None:
    """Report how well the people separate, and who needs more clips."""
    from ..enrolment.bulk import open_gallery
    from ..identification.review import check_gallery
    from ..pipeline import Pipeline

    with open_gallery(gallery, Pipeline(), progress=terminal.progress, warn=terminal.warn) as opened:
        reports = check_gallery(opened)
    columns = ("Name", "Walks", "Clips", "Recognised", "Most like", "Advice")
    with terminal.Listing(*columns, as_json=as_json) as listing:
        for each in reports:
            recognised = None if each.recognised is None else f"{each.recognised} of {each.walks}"
            listing.add(
                asdict(each), each.name, each.walks, each.clips, recognised, each.nearest, each.advice
            )


def _list_people(entries: list["Entry"], *, as_json: bool) -> None:
    by_name: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_name[entry.name].append(entry)
    with terminal.Listing("Name", "Walks", "Clips", "Headings", as_json=as_json) as listing:
        for name, own in by_name.items():
            clips, headings = len({entry.digest for entry in own}), sorted({entry.heading for entry in own})
            record = {"name": name, "walks": len(own), "clips": clips, "headings": headings}
            listing.add(record, name, len(own), clips, ", ".join(headings))


def _list_walks(entries: list["Entry"], *, as_json: bool) -> None:
    with terminal.Listing(
        "Walk", "Name", "Seconds", "Heading", "Quality", "Clip", as_json=as_json
    ) as listing:
        for each in entries:
            seconds, quality = terminal.span(each.start, each.end), f"{each.quality:.2f}"
            listing.add(asdict(each), each.id, each.name, seconds, each.heading, quality, each.source)
