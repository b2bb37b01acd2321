"""Write one clip's pictures, and take away those of an earlier run."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..errors import GaitpipeError
from ..inputs import EXPORTED_WALK
from ..output.files import check_replaceable, clear_ours, write_bytes
from ..reports.pictures import contact_sheet, encoded, energy_image
from ..stages.arrays import Gray
from ..stages.decode import MAX_PIXELS
from ..stages.frame import Body, paste_bodies
from ..stages.geometry import Box
from ..stages.silhouette import normalise, stand_upright
from ..stages.walk import Walk
from ..walkfile import encode_walk
from .places import Place

AS_FOUND = "found"
_SIDES = range(8, 2049)

Shape = tuple[int, int] | None
"""The rows and columns of aligned silhouettes, or None for masks as they were found."""


def shape_of(size: int | str) -> Shape:
    """Read `128`, `64x44` or `found`."""
    if size == AS_FOUND:
        return None
    found = re.fullmatch(r"(\d{1,4})(?:x(\d{1,4}))?", str(size))
    rows, columns = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
    if rows not in _SIDES or columns not in _SIDES or columns > rows:
        raise GaitpipeError(
            f"{size!r} is no size. Give a height from {_SIDES[0]} to {_SIDES[-1]}, "
            f"a height and a smaller width such as 64x44, or {AS_FOUND}.",
            "bad_size",
        )
    return rows, columns


def _pictures(walk: Walk, shape: Shape) -> Iterator[Gray]:
    if shape is None:
        # Masks that came cropped may each have had a picture of another size.
        corners = np.vstack([walk.boxes[:, :2] + walk.boxes[:, 2:], walk.picture_size or (1, 1)])
        width, height = corners.max(axis=0).round()
        if width * height > MAX_PIXELS:
            raise GaitpipeError(
                f"{walk!r} claims a picture of {width:.0f}x{height:.0f}, which is too large."
            )
        for box, mask in zip(walk.boxes.tolist(), walk.masks, strict=True):
            yield paste_bodies([Body(Box(*box), mask)], (int(height), int(width)))
    else:
        rows, columns = shape
        masks = (
            walk.masks
            if walk.to_upright is None
            else map(stand_upright, walk.masks, walk.to_upright)
        )
        for mask in masks:
            square = normalise(mask[:, ::-1] if walk.mirrored else mask, size=rows)
            yield square[:, (rows - columns) // 2 :][:, :columns]


def write_walks(walks: Sequence[Walk], place: Place, shape: Shape) -> None:
    # Stop before anything is removed if a user's own frames would be mixed in with the new ones.
    for folder in place.earlier_folders():
        for file in [*folder.glob("[0-9]*.png"), folder / EXPORTED_WALK]:
            check_replaceable(file)
    remove_walks(place)

    for walk, relative in zip(walks, place.walk_folders(walks), strict=True):
        folder = place.out / relative
        # First, so that a folder left unfinished is never mistaken for another clip's.
        write_bytes(folder / EXPORTED_WALK, encode_walk(walk))
        # OpenGait sorts names as text.
        digits = max(len(str(len(walk.masks))), 4)
        for number, silhouette in enumerate(_pictures(walk, shape), start=1):
            _write_png(folder / f"{number:0{digits}}.png", silhouette)
        # OpenGait would take any other PNG for a silhouette.
        if place.layout == "walks":
            _write_png(folder.with_name(f"{folder.name}-gei.png"), energy_image(walk))
            _write_png(
                folder.with_name(f"{folder.name}-sheet.png"), contact_sheet(walk.silhouettes)
            )


def remove_walks(place: Place) -> None:
    for folder in place.earlier_folders():
        clear_ours(folder, "[0-9]*.png", EXPORTED_WALK)
        clear_ours(folder.parent, f"{folder.name}-gei.png", f"{folder.name}-sheet.png")


def _write_png(path: Path, picture: Gray) -> None:
    write_bytes(path, encoded(picture, "PNG"))
