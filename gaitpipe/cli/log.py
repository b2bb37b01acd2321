"""`gaitpipe log`."""

from datetime import date, timedelta
from typing import Annotated

import typer

import gaitpipe

from . import options, terminal

_DAYS_AGO = {"today": 0, "yesterday": 1}


def _day(text: str) -> date:
    if text in _DAYS_AGO:
        return date.today() - timedelta(days=_DAYS_AGO[text])
    try:
        return date.fromisoformat(text)
    except ValueError as error:
        raise typer.BadParameter(f"{text!r} is not today, yesterday or a date like 2026-03-14.") from error


def log(
    gallery: options.GalleryFile,
    day: Annotated[
        date | None,
        typer.Option("--day", metavar="D", parser=_day, help="Only today, yesterday or a date: 2026-03-14."),
    ] = None,
    *,
    style: terminal.Style,
) -> None:
    """Print who walked past the cameras, as watch and serve logged it, the oldest first."""
    with gaitpipe.Gallery.open(gallery) as opened:
        sightings = opened.events(day)
    if not sightings:
        terminal.note(f"{gallery} has no events{f' on {day}' if day else ''}.")
    with terminal.Listing("Time", "Camera", "Direction", "Name", "Note", style=style) as listing:
        for each in sightings:
            record = each.record()
            notes = ["confirmed"] * each.confirmed + ["undated: this is when it was read"] * (not each.dated)
            time, way = each.time.isoformat(" ", "seconds")[:19], record.get("movement") or each.direction
            name = each.subject or f"unknown ({each.code})"
            listing.add(record, time, each.camera, way, name, "; ".join(notes))
