"""Show the refiner a part of a frame, and read the bodies off its answer."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from ..arrays import Gray
from ..chroma import NEUTRAL, Chroma
from ..frame import Body, Frame, Pyramid
from ..geometry import Box, scaling
from .blobs import LOWEST, NEARBY, PART_OF, find_blobs
from .refiner import BEYOND_THE_EDGE, BODY_HEIGHT, CROP_SIZE, WIDTH_STEP, Crop, Refiner

NARROWEST = 48
"""Pixels of the crop. The refiner needs some of the scene beside even the slimmest body."""
WIDEST = 2 * CROP_SIZE[0]
"""Anything that needs more is shrunk to fit."""
MARGIN = 8
"""Pixels of the crop on each side of a body, for the next step and for an error in the prediction."""
SCALE_TOLERANCE = 0.13
"""The share by which a crop's scale may be off. The refiner was trained mostly within this."""
PIECE_REACH = 0.12
"""The widest gap between pieces of one refined mask, as a share of its height. More joins neighbours."""
SMALLEST_AREA = 60
"""Pixels of the crop. A whole body has about 1,300."""
SLIMMEST = 0.115
"""A body's area over its height squared. People have 0.12 to 0.2."""
ABOVE_REFLECTION = (0.55, 0.7)
"""A body's share of the height that it has with its reflection, if that is whole or fades early."""
FEWEST_CHROMA_ROWS = 16
"""In a view. With fewer, a body's colour is a smudge that would only blur its outline."""


def view_of(body: Box, *, snug: bool = False) -> Box:
    """The part of the picture that shows a body at the refiner's scale.

    The refiner's time is in proportion to the width, so a `snug` view is only as wide as the body needs.
    """
    zoom = max(body.height / BODY_HEIGHT, body.width / (WIDEST - 3 * MARGIN))
    needed = WIDTH_STEP * math.ceil((body.width / zoom + 2 * MARGIN) / WIDTH_STEP)
    width = max(needed, NARROWEST if snug else CROP_SIZE[0])
    x, y = body.middle
    return Box(x - zoom * width / 2, y - zoom * CROP_SIZE[1] / 2, zoom * width, zoom * CROP_SIZE[1])


def is_to_scale(body: Box, view: Box) -> bool:
    return abs(view_of(body).height / view.height - 1) < SCALE_TOLERANCE


def whole_of(body: Box, view: Box) -> Box:
    """`body`, extended on each side where it runs out of the view, and farther up or down than sideways."""
    half_pixel, more = view.height / CROP_SIZE[1] / 2, NEARBY * body.height
    inner = view.grown(-half_pixel, -half_pixel)
    left, right = more * (body.left < inner.left), more * (body.right > inner.right)
    top, bottom = 2 * more * (body.top < inner.top), 2 * more * (body.bottom > inner.bottom)
    return Box(
        body.left - left, body.top - top, body.width + left + right, body.height + top + bottom
    )


def start_look(
    view: Box, frame: Frame, refiner: Refiner, *, crops: int = 1
) -> Callable[[], list[Body]]:
    """Show the refiner one of so many views, and return a function that gives the bodies in it."""
    assert frame.background is not None
    zoom = view.height / CROP_SIZE[1]
    shape, to_frame = (CROP_SIZE[1], round(view.width / zoom)), scaling(zoom, view.left, view.top)
    picture = frame.picture.crop(to_frame, shape)
    behind = frame.background.picture.crop(frame.background.from_frame @ to_frame, shape)
    behind = cv2.LUT(behind, frame.background.tones)

    inside = _inside(view, frame, zoom)
    picture, behind = (
        _only(picture, inside, BEYOND_THE_EDGE),
        _only(behind, inside, BEYOND_THE_EDGE),
    )
    chroma, chroma_behind = _chroma_crops(view, frame, shape)
    answer = refiner.start(Crop(picture, chroma), Crop(behind, chroma_behind), crops=crops)

    def bodies() -> list[Body]:
        mask, touching, companions = answer()
        mask, found = _only(mask, inside, 0), []
        for blob in find_blobs(mask, reach=PIECE_REACH):
            if blob.area >= SMALLEST_AREA and blob.box.height * zoom >= LOWEST:
                box, own = blob.cut_from(mask)
                crowding = cv2.mean(touching[box.window()], own & 128)[0]
                company = cv2.sumElems(companions[box.grown(MARGIN, 0).window()])[0] / blob.area
                found.append(Body(box.mapped(zoom, view.left, view.top), own, crowding, company))
        return found

    return bodies


def _chroma_crops(
    view: Box, frame: Frame, shape: tuple[int, int]
) -> tuple[Chroma | None, Chroma | None]:
    """The frame's chroma in a view and the background's, at half the size of a crop of `shape`."""
    part = view.mapped(1 / frame.picture.chroma_shrink)
    if part.height < FEWEST_CHROMA_ROWS or frame.both_chromas is None:
        return None, None
    half = shape[0] // 2, shape[1] // 2
    to_plane = scaling(part.height / half[0], part.left, part.top)
    inside = _inside(view, frame, view.height / half[0])
    cropped = Pyramid(frame.both_chromas, frame.both_chromas, 1).crop(to_plane, half)
    planes = cv2.split(_only(cropped, inside, NEUTRAL))
    return Chroma(*planes[:2]), Chroma(*planes[2:])


def without_reflection(body: Body, frame: Frame, refiner: Refiner) -> Body:
    """A body that is too slim may include its reflection in the floor, so its upper part gets a new look.

    The refiner knows a reflection only under a body that fills the crop.
    """
    if cv2.mean(body.mask)[0] / 255 * body.box.width / body.box.height > SLIMMEST:
        return body
    for share in ABOVE_REFLECTION:
        expected = body.box._replace(height=share * body.box.height)
        view = view_of(expected)
        for upper in start_look(view, frame, refiner)():
            if (
                whole_of(upper.box, view) == upper.box
                and upper.box.height > PART_OF * expected.height
            ):
                return upper
    return body


def _inside(view: Box, frame: Frame, zoom: float) -> tuple[slice, slice]:
    """The rows and columns of a view's crop that lie within the picture."""
    height, width = frame.picture.full.shape
    return Box(-view.left, -view.top, width, height).mapped(1 / zoom).grown(-1 / 2, -1 / 2).window()


def _only(picture: Gray, window: tuple[slice, slice], elsewhere: int) -> Gray:
    if picture[window].shape == picture.shape:
        return picture
    result = np.full_like(picture, elsewhere)
    result[window] = picture[window]
    return result
