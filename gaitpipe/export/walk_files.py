"""Write the silhouettes and walk files of one clip, and take away those of an earlier run."""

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
_SIZE = re.compile(r"(?P<rows>\d{1,4})(?:x(?P<columns>\d{1,4}))?")
_SILHOUETTES = "[0-9]*.png"

Shape = tuple[int, int] | None
"""The rows and columns of aligned silhouettes, or None for masks as they were found."""


def shape_of(size: int | str) -> Shape:
    """Read `128`, `64x44` or `found`."""
    if size == AS_FOUND:
        return None
    match = _SIZE.fullmatch(str(size))
    if match:
        rows = int(match["rows"])
        columns = int(match["columns"] or rows)
        if rows in _SIDES and columns in _SIDES and columns <= rows:
            return rows, columns
    raise GaitpipeError(
        f"{size!r} is no size. Give a height from {_SIDES[0]} to {_SIDES[-1]}, "
        f"a height and a smaller width such as 64x44, or {AS_FOUND}.",
        "bad_size",
    )


def write_walks(walks: Sequence[Walk], place: Place, shape: Shape) -> None:
    """Replace whatever an earlier run wrote in a clip's place."""
    # Stop before anything is removed if a user's own frames would be mixed in with the new ones.
    for folder in place.earlier_folders():
        for file in [*folder.glob(_SILHOUETTES), folder / EXPORTED_WALK]:
            check_replaceable(file)
    remove_walks(place)

    for walk, relative in zip(walks, place.walk_folders(walks), strict=True):
        folder = place.out / relative
        # The walk file comes first, so that an unfinished folder is never taken for another clip's.
        write_bytes(folder / EXPORTED_WALK, encode_walk(walk))
        pictures = _masks_as_found(walk) if shape is None else _silhouettes(walk, shape)
        # The names are padded with zeros, since OpenGait sorts them as text.
        digits = max(len(str(len(walk.masks))), 4)
        for number, picture in enumerate(pictures, start=1):
            _write_png(folder / f"{number:0{digits}}.png", picture)
        # OpenGait would take any other PNG for a silhouette.
        if place.layout == "walks":
            _write_png(folder.with_name(f"{folder.name}-gei.png"), energy_image(walk))
            sheet = contact_sheet(walk.silhouettes)
            _write_png(folder.with_name(f"{folder.name}-sheet.png"), sheet)


def remove_walks(place: Place) -> None:
    for folder in place.earlier_folders():
        clear_ours(folder, _SILHOUETTES, EXPORTED_WALK)
        clear_ours(folder.parent, f"{folder.name}-gei.png", f"{folder.name}-sheet.png")


def _masks_as_found(walk: Walk) -> Iterator[Gray]:
    """Yield each mask in a picture of the clip's size, where the walker was."""
    # Masks that came cropped may each have had a picture of another size, so all boxes must fit.
    far_corners = walk.boxes[:, :2] + walk.boxes[:, 2:]
    width, height = np.vstack([far_corners, walk.picture_size or (1, 1)]).max(axis=0).round()
    if width * height > MAX_PIXELS:
        raise GaitpipeError(
            f"{walk!r} claims a picture of {width:.0f}x{height:.0f}, which is too large."
        )
    for box, mask in zip(walk.boxes.tolist(), walk.masks, strict=True):
        yield paste_bodies([Body(Box(*box), mask)], (int(height), int(width)))


def _silhouettes(walk: Walk, shape: tuple[int, int]) -> Iterator[Gray]:
    """Yield each mask upright, facing right and centred, as in `Walk.silhouettes`, at any size."""
    rows, columns = shape
    margin = (rows - columns) // 2
    for index, mask in enumerate(walk.masks):
        if walk.to_upright is not None:
            mask = stand_upright(mask, walk.to_upright[index])
        if walk.mirrored:
            mask = mask[:, ::-1]
        square = normalise(mask, size=rows)
        yield square[:, margin : margin + columns]


def _write_png(path: Path, picture: Gray) -> None:
    write_bytes(path, encoded(picture, "PNG"))
