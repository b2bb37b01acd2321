"""Show the refiner a part of a frame, and read the bodies off its answer.

A *view* is a box in the frame's full picture. A *crop* is that view at the refiner's size.
"""

import math
from collections.abc import Callable

import cv2
import numpy as np

from ..arrays import Gray
from ..chroma import NEUTRAL, Chroma
from ..frame import Body, Frame, Pyramid
from ..geometry import Box, scaling
from .blobs import LOWEST, NEARBY, PART_OF, find_blobs
from .refiner import (
    BEYOND_THE_EDGE,
    BODY_HEIGHT,
    CROP_HEIGHT,
    CROP_WIDTH,
    WIDTH_STEP,
    Answer,
    Crop,
    Refiner,
)

NARROWEST = 48
"""Pixels of the crop. The refiner needs some of the scene beside even the slimmest body."""
WIDEST = 2 * CROP_WIDTH
"""A body that needs a wider crop is shrunk to fit."""
MARGIN = 8
"""Pixels of the crop on each side of a body, for its next step and an error in the prediction."""
SCALE_TOLERANCE = 0.13
"""The share by which a crop's scale may be off. The refiner was trained mostly within this."""
PIECE_REACH = 0.12
"""The widest gap between pieces of one refined mask, over its height. More joins neighbours."""
SMALLEST_AREA = 60
"""Pixels of the crop. A whole body has about 1,300."""
SLIMMEST = 0.115
"""A body's area over its height squared. People have 0.12 to 0.2."""
ABOVE_REFLECTION = (0.55, 0.7)
"""A body's share of its height with its reflection, if that is whole, and if it fades early."""
FEWEST_CHROMA_ROWS = 16
"""In a view. With fewer, a body's colour is a smudge that would only blur its outline."""

Window = tuple[slice, slice]


def view_of(body: Box, *, snug: bool = False) -> Box:
    """Return the part of the picture that shows a body at the refiner's scale.

    The refiner's time grows with the width, so a `snug` view is only as wide as the body needs.
    """
    # The zoom is the picture's pixels to one of the crop.
    zoom = max(body.height / BODY_HEIGHT, body.width / (WIDEST - 3 * MARGIN))
    needed_width = WIDTH_STEP * math.ceil((body.width / zoom + 2 * MARGIN) / WIDTH_STEP)
    crop_width = max(needed_width, NARROWEST if snug else CROP_WIDTH)
    width = zoom * crop_width
    height = zoom * CROP_HEIGHT
    x, y = body.middle
    return Box(x - width / 2, y - height / 2, width, height)


def is_to_scale(body: Box, view: Box) -> bool:
    """Whether a view shows a body at about the height that the refiner was trained on."""
    return abs(view_of(body).height / view.height - 1) < SCALE_TOLERANCE


def whole_of(body: Box, view: Box) -> Box:
    """Guess the box of a whole body, by extending it on each side where it runs out of the view.

    It grows twice as far up or down as sideways. A body that is all in view keeps its box.
    """
    half_pixel = view.height / CROP_HEIGHT / 2
    inner = view.grown(-half_pixel, -half_pixel)
    step = NEARBY * body.height
    left = step if body.left < inner.left else 0.0
    right = step if body.right > inner.right else 0.0
    up = 2 * step if body.top < inner.top else 0.0
    down = 2 * step if body.bottom > inner.bottom else 0.0
    return Box(body.left - left, body.top - up, body.width + left + right, body.height + up + down)


def start_look(
    view: Box, frame: Frame, refiner: Refiner, *, crops: int = 1
) -> Callable[[], list[Body]]:
    """Show the refiner a view, and return a function that waits for the bodies in it.

    Args:
        crops: How many views are being shown at once. Other threads help only if there are several.
    """
    background = frame.background
    assert background is not None
    zoom = view.height / CROP_HEIGHT
    shape = CROP_HEIGHT, round(view.width / zoom)
    to_frame = scaling(zoom, view.left, view.top)
    inside = _inside_picture(view, frame, zoom)

    seen = frame.picture.crop(to_frame, shape)
    seen = _blank_outside(seen, inside, BEYOND_THE_EDGE)
    behind = background.picture.crop(background.from_frame @ to_frame, shape)
    behind = _blank_outside(cv2.LUT(behind, background.tones), inside, BEYOND_THE_EDGE)
    chroma_seen, chroma_behind = _chroma_crops(view, frame, shape)

    answer = refiner.start(Crop(seen, chroma_seen), Crop(behind, chroma_behind), crops=crops)
    return lambda: _bodies_in(answer(), view, inside)


def _bodies_in(answer: Answer, view: Box, inside: Window) -> list[Body]:
    """Split the refiner's answer for a view into bodies, with their boxes in the full picture."""
    zoom = view.height / CROP_HEIGHT
    all_bodies = _blank_outside(answer.bodies, inside, 0)
    bodies = []
    for blob in find_blobs(all_bodies, reach=PIECE_REACH):
        if blob.area < SMALLEST_AREA or blob.box.height * zoom < LOWEST:
            continue
        box, mask = blob.cut_from(all_bodies)
        solid = mask & 128
        crowding = cv2.mean(answer.touching[box.window()], solid)[0]
        companion_area = cv2.sumElems(answer.companions[box.grown(MARGIN, 0).window()])[0]
        in_picture = box.mapped(zoom, view.left, view.top)
        bodies.append(Body(in_picture, mask, crowding, company=companion_area / blob.area))
    return bodies


def _chroma_crops(
    view: Box, frame: Frame, shape: tuple[int, int]
) -> tuple[Chroma | None, Chroma | None]:
    """Return a view of the frame's chroma and of the background's, at half of a crop's `shape`."""
    part = view.mapped(1 / frame.picture.chroma_shrink)
    if part.height < FEWEST_CHROMA_ROWS or frame.both_chromas is None:
        return None, None
    rows = shape[0] // 2
    columns = shape[1] // 2
    to_planes = scaling(part.height / rows, part.left, part.top)
    planes = Pyramid(frame.both_chromas, frame.both_chromas, 1).crop(to_planes, (rows, columns))
    inside = _inside_picture(view, frame, zoom=view.height / rows)
    blue, red, blue_behind, red_behind = cv2.split(_blank_outside(planes, inside, NEUTRAL))
    return Chroma(blue, red), Chroma(blue_behind, red_behind)


def without_reflection(body: Body, frame: Frame, refiner: Refiner) -> Body:
    """Return a body without its reflection in the floor, if it is so slim that it may have one.

    The refiner knows a reflection only under a body that fills the crop. So the upper part of the
    slim body is shown to it again, at a larger scale.
    """
    filled_share = cv2.mean(body.mask)[0] / 255
    if filled_share * body.box.width / body.box.height > SLIMMEST:
        return body
    for share in ABOVE_REFLECTION:
        expected = body.box._replace(height=share * body.box.height)
        view = view_of(expected)
        wait_for_bodies = start_look(view, frame, refiner)
        for upper in wait_for_bodies():
            is_in_view = whole_of(upper.box, view) == upper.box
            if is_in_view and upper.box.height > PART_OF * expected.height:
                return upper
    return body


def _inside_picture(view: Box, frame: Frame, zoom: float) -> Window:
    """Return the rows and columns of a view's crop that lie within the frame's picture."""
    height, width = frame.picture.full.shape
    picture_in_crop = Box(-view.left, -view.top, width, height).mapped(1 / zoom)
    return picture_in_crop.grown(-1 / 2, -1 / 2).window()


def _blank_outside(crop: Gray, window: Window, blank: int) -> Gray:
    if crop[window].shape == crop.shape:
        return crop
    blanked = np.full_like(crop, blank)
    blanked[window] = crop[window]
    return blanked
