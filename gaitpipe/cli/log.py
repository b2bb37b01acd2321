"""`gaitpipe log`."""

from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import options, terminal
from .gallery import open_gallery

if TYPE_CHECKING:
    from ..gallery import LoggedEvent

_DAYS_AGO = {"today": 0, "yesterday": 1}


def _day(text: str) -> date:
    if text in _DAYS_AGO:
        return date.today() - timedelta(days=_DAYS_AGO[text])
    try:
        return date.fromisoformat(text)
    except ValueError as error:
        raise typer.BadParameter(
            f"{text!r} is not today, yesterday or a date like 2026-03-14."
        ) from error


def log(
    gallery: options.GalleryFile,
    day: Annotated[
        date | None,
        typer.Option(
            "--day", metavar="D", parser=_day, help="Only today, yesterday or a date: 2026-03-14."
        ),
    ] = None,
    walks: Annotated[
        Path | None,
        typer.Option("--walks", metavar="DIR", help="Also write the kept walks there, as files."),
    ] = None,
    *,
    style: terminal.Style,
) -> None:
    """Print who walked past the cameras, as watch and serve logged it, the oldest first."""
    from ..usecases.log import with_walk_files

    with open_gallery(gallery) as opened:
        files = (
            dict(with_walk_files(opened, day, walks))
            if walks
            else dict.fromkeys(opened.log.events(day))
        )
    if not files:
        terminal.note(f"{gallery} has no events{f' on {day}' if day else ''}.")
    with terminal.Listing("Time", "Camera", "Direction", "Name", "Note", style=style) as listing:
        for sighting, file in files.items():
            record = sighting.record()
            if walks:
                record["file"] = file and str(file)
            listing.add(record, *_cells(sighting, record.get("movement")))
    if walks:
        _note_written(sum(file is not None for file in files.values()), walks)


def _cells(sighting: "LoggedEvent", movement: str | None) -> list[str]:
    notes = []
    if sighting.confirmed:
        notes.append("confirmed")
    if not sighting.dated:
        notes.append("undated: this is when it was read")
    time = f"{sighting.time:%Y-%m-%d %H:%M:%S}"
    name = sighting.subject or f"unknown ({sighting.code})"
    return [time, sighting.camera, movement or sighting.direction, name, "; ".join(notes)]


def _note_written(count: int, folder: Path) -> None:
    if count:
        written = f"Wrote {terminal.count(count, 'walk')} to {folder}."
        terminal.note(
            f"{written} These files don't expire, and erasing someone doesn't reach them."
        )
    else:
        terminal.note("No walks are kept. `watch` and `serve` keep them with --keep-days.")
