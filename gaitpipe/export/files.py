"""Write one clip's pictures, and take away those of an earlier run."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image

from ..inputs import EXPORTED_WALK, IGNORE_MARKER
from ..output.files import check_replaceable, clear_ours, write_bytes
from ..reports.pictures import contact_sheet, energy_image
from ..stages.arrays import Gray
from ..stages.frame import Frame
from ..stages.walk import Walk
from ..walkfile import encode_walk
from .places import Place
from .sizes import Shape, pictures


def write_walks(walks: Sequence[Walk], out: Path, place: Place, shape: Shape) -> None:
    # Stop before anything is removed if a user's own frames would be mixed in with the new ones.
    for folder in place.earlier_folders(out):
        for file in [*folder.glob("[0-9]*.png"), folder / EXPORTED_WALK]:
            check_replaceable(file)
    remove_walks(out, place)

    for walk, relative in zip(walks, place.walk_folders(walks), strict=True):
        folder = out / relative
        # First, so that a folder left unfinished is never mistaken for another clip's.
        write_bytes(folder / EXPORTED_WALK, encode_walk(walk))
        # OpenGait sorts names as text.
        digits = max(len(str(len(walk.masks))), 4)
        for number, silhouette in enumerate(pictures(walk, shape), start=1):
            _write_png(folder / f"{number:0{digits}}.png", silhouette)
        # OpenGait would take any other PNG for a silhouette.
        if place.layout == "walks":
            _write_png(folder.with_name(f"{folder.name}-gei.png"), energy_image(walk))
            _write_png(folder.with_name(f"{folder.name}-sheet.png"), contact_sheet(walk.silhouettes))


def remove_walks(out: Path, place: Place) -> None:
    for folder in place.earlier_folders(out):
        clear_ours(folder, "[0-9]*.png", EXPORTED_WALK)
        clear_ours(folder.parent, f"{folder.name}-gei.png", f"{folder.name}-sheet.png")


def saving_stages(frames: Iterator[Frame], folder: Path) -> Iterator[Frame]:
    """Pass the frames on, writing each one's views as `folder/VIEW/MILLISECONDS.png`."""
    for number, frame in enumerate(frames):
        if not number:
            write_bytes(folder / IGNORE_MARKER, b"")
        for name, picture in frame.views().items():
            _write_png(folder / name / f"{round(frame.time * 1000):07}.png", picture)
        yield frame


def remove_stages(folder: Path) -> None:
    for view in list(folder.glob("*/")):
        clear_ours(view, "[0-9]*.png")
    # Pictures that a user has edited stay, and must stay out of searches.
    if not any(folder.glob("*/")):
        clear_ours(folder, IGNORE_MARKER)


def _write_png(path: Path, picture: Gray) -> None:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "PNG", compress_level=3)
    write_bytes(path, file.getvalue())
