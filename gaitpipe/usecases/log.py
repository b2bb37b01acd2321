"""Read the log of who walked by, and write its kept walks out as files."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from ..errors import GaitpipeError
from ..gallery import Gallery, LoggedEvent
from ..output.destinations import prepare_output_folder
from ..output.files import safe_name, write_bytes
from ..walkfile import save_walk


def with_walk_files(
    gallery: Gallery, day: date | None, folder: Path
) -> Iterator[tuple[LoggedEvent, Path | None]]:
    """Yield the events, the oldest first, each with the file that its kept walk was written to.

    An event that has left the log is among them while its walk is kept.
    """
    prepare_output_folder(folder, [])
    logged_or_kept = gallery.log.events(day) + gallery.log.kept(day)
    events = {event.id: event for event in logged_or_kept}
    for event in sorted(events.values(), key=lambda event: (event.time, event.id)):
        file = _write_walk(gallery, event, folder) if event.kept else None
        yield event, file


def _write_walk(gallery: Gallery, event: LoggedEvent, folder: Path) -> Path | None:
    try:
        walk = gallery.log.kept_walk(event.id)
    except GaitpipeError as error:
        if error.code == "no_such_walk":
            return None  # It has just expired or been discarded.
        raise
    whose = f"named/{safe_name(event.subject)}" if event.subject else "unknown"
    file = folder / f"{event.time:%Y-%m-%d}" / whose / f"{event.time:%H-%M-%S}-{event.id}.npz"
    save_walk(walk, file)
    picture = gallery.log.kept_picture(event.id)
    if picture:
        write_bytes(file.with_suffix(".jpg"), picture)
    return file
