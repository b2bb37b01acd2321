"""`gaitpipe gallery` and its subcommands."""

from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from ..errors import GaitpipeError
from . import options, terminal
from .option_groups import expanded, with_network

if TYPE_CHECKING:
    from ..gallery import Entry, Gallery, Person

app = Typer(
    help="List, correct, erase, check and back up the enrolled people.", no_args_is_help=True
)


_EachWalk = Annotated[bool, Option("--walks", help="List each walk, with its number.")]
_OnlyWalk = Annotated[
    int | None,
    Option("--walk", metavar="N", help="Erase only this walk, from `gallery list --walks`."),
]
_WalkId = Annotated[int, Argument(metavar="WALK", help="Its number, from `gallery list --walks`.")]


def open_gallery(path: Path) -> "Gallery":
    """Open a gallery, with a warning if the computer's clock seems to have leapt."""
    from ..gallery import Gallery

    gallery = Gallery.open(path)
    notice = gallery.clock_notice
    if notice:
        terminal.show(notice)
    return gallery


@app.command("list")
@expanded
def list_(gallery: options.GalleryFile, walks: _EachWalk = False, *, style: terminal.Style) -> None:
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
    name: Annotated[str | None, Argument(metavar="NAME", help="The person to erase.")] = None,
    walk: _OnlyWalk = None,
) -> None:
    """Erase a person with their events and kept walks, or one walk."""
    if name is None and walk is None:
        raise GaitpipeError("Say what to erase: a person's NAME, or --walk and a walk's number.")
    with open_gallery(gallery) as opened:
        if walk is None:
            erased = opened.remove(str(name))
            terminal.note(f"Erased {name} and {terminal.count(erased, 'walk')}.")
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
    old: Annotated[str, Argument(metavar="OLD", help="The name in the gallery.")],
    new: Annotated[str, Argument(metavar="NEW", help="A name that nobody else there has.")],
    gallery: options.GalleryFile,
) -> None:
    """Rename a person."""
    with open_gallery(gallery) as opened:
        opened.rename(old, new)
    terminal.note(f"Renamed {old} to {new}.")


@app.command()
def move(
    walk: _WalkId,
    name: Annotated[
        str, Argument(metavar="NAME", help="Whose walk it really is. They may be new.")
    ],
    gallery: options.GalleryFile,
) -> None:
    """Give one walk to another person."""
    with open_gallery(gallery) as opened:
        entry = opened.move(walk, name)
        terminal.note(f"Moved walk {entry.id} from {entry.name} to {name}.")
        if not opened.person(entry.person):
            terminal.note(
                f"It was their last, so {entry.name} is no longer enrolled, "
                "and their events are unknown."
            )


@app.command()
def merge(
    name: Annotated[str, Argument(metavar="NAME", help="The name that goes.")],
    into: Annotated[str, Argument(metavar="INTO", help="The name that stays.")],
    gallery: options.GalleryFile,
) -> None:
    """Join two names that are one person."""
    with open_gallery(gallery) as opened:
        moved = opened.merge(name, into)
    numbers = ", ".join(str(entry.id) for entry in moved)
    terminal.note(f"Moved {terminal.count(len(moved), 'walk')} from {name} to {into}: {numbers}.")


@app.command()
def backup(
    target: Annotated[Path, Argument(metavar="TARGET", help="The file to write.")],
    gallery: options.GalleryFile,
) -> None:
    """Copy the gallery, but for its kept walks, even while other programs write to it."""
    with open_gallery(gallery) as opened:
        opened.backup(target)
    terminal.note(f"Copied {gallery} to {target}. Erasing someone later doesn't reach this copy.")


@app.command()
@with_network
@expanded
def check(gallery: options.GalleryFileOrFolder, *, style: terminal.Style) -> None:
    """Report how well the people separate, which walks are odd, and who needs more clips."""
    from ..batch import Runner
    from ..usecases.galleries import check

    reports = terminal.results(check(gallery, Runner(progress=terminal.progress)))
    columns = ("Name", "Walks", "Clips", "Recognised", "Most like", "Advice")
    with terminal.Listing(*columns, style=style) as listing:
        for report in reports:
            recognised = None
            if report.recognised is not None:
                recognised = f"{report.recognised} of {report.walks}"
            listing.add(
                asdict(report) | {"code": report.code},
                report.name,
                report.walks,
                report.clips,
                recognised,
                report.nearest,
                report.advice,
            )


def _list_people(people: list["Person"], entries: list["Entry"], *, style: terminal.Style) -> None:
    by_person: defaultdict[int, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_person[entry.person].append(entry)
    with terminal.Listing("Name", "Walks", "Clips", "Headings", "Enrolled", style=style) as listing:
        for person in people:
            walks = by_person[person.id]
            clips = len({entry.digest for entry in walks})
            headings = sorted({entry.heading for entry in walks})
            day = person.enrolled.isoformat() if person.enrolled else None
            record = {
                "name": person.name,
                "walks": len(walks),
                "clips": clips,
                "headings": headings,
                "enrolled": day,
            }
            listing.add(record, person.name, len(walks), clips, ", ".join(headings), day)


def _list_walks(entries: list["Entry"], *, style: terminal.Style) -> None:
    columns = ("Walk", "Name", "Seconds", "Heading", "Quality", "Clip")
    with terminal.Listing(*columns, style=style) as listing:
        for entry in entries:
            listing.add(
                asdict(entry),
                entry.id,
                entry.name,
                terminal.span(entry.start, entry.end),
                entry.heading,
                f"{entry.quality:.2f}",
                entry.source,
            )
