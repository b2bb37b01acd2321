"""`gaitpipe log`."""

from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from . import options, terminal
from .gallery import open_gallery

if TYPE_CHECKING:
    from ..gallery import LoggedEvent

_DAYS_AGO = {"today": 0, "yesterday": 1}


def _parse_day(text: str) -> date:
    if text in _DAYS_AGO:
        return date.today() - timedelta(days=_DAYS_AGO[text])
    try:
        return date.fromisoformat(text)
    except ValueError as error:
        raise BadParameter(
            f"{text!r} is not today, yesterday or a date like 2026-03-14."
        ) from error


_Day = Annotated[
    date | None,
    Option(
        "--day", metavar="D", parser=_parse_day, help="Only today, yesterday or a date: 2026-03-14."
    ),
]
_WalksFolder = Annotated[
    Path | None, Option("--walks", metavar="DIR", help="Also write the kept walks there, as files.")
]


def log(
    gallery: options.GalleryFile,
    day: _Day = None,
    walks: _WalksFolder = None,
    *,
    style: terminal.Style,
) -> None:
    """Print who walked past the cameras, as watch and serve logged it, the oldest first."""
    from ..usecases.log import with_walk_files

    with open_gallery(gallery) as opened:
        if walks:
            file_of_event = dict(with_walk_files(opened, day, walks))
        else:
            file_of_event = dict.fromkeys(opened.log.events(day))
    if not file_of_event:
        when = f" on {day}" if day else ""
        terminal.note(f"{gallery} has no events{when}.")

    with terminal.Listing("Time", "Camera", "Direction", "Name", "Note", style=style) as listing:
        for event, file in file_of_event.items():
            record = event.record()
            if walks:
                record["file"] = str(file) if file else None
            listing.add(record, *_cells(event, record.get("movement")))
    if walks:
        files = [file for file in file_of_event.values() if file]
        _note_written(len(files), walks)


def _cells(event: "LoggedEvent", movement: str | None) -> list[str]:
    notes = []
    if event.confirmed:
        notes.append("confirmed")
    if not event.dated:
        notes.append("undated: this is when it was read")
    time = f"{event.time:%Y-%m-%d %H:%M:%S}"
    name = event.subject or f"unknown ({event.code})"
    return [time, event.camera, movement or event.direction, name, "; ".join(notes)]


def _note_written(count: int, folder: Path) -> None:
    if count:
        written = f"Wrote {terminal.count(count, 'walk')} to {folder}."
        terminal.note(
            f"{written} These files don't expire, and erasing someone doesn't reach them."
        )
    else:
        terminal.note("No walks are kept. `watch` and `serve` keep them with --keep-days.")
