"""Find each body's clean mask, by showing the refiner where bodies were and where something new moves."""

from collections.abc import Iterator

import cv2
import numpy as np

from ..arrays import Gray
from ..frame import Body, Frame
from ..geometry import Box, scaling
from .blobs import LOWEST, find_blobs
from .refiner import BEYOND_THE_EDGE, BODY_HEIGHT, CROP_SIZE, Refiner

SEARCH_EVERY = 0.15
"""Seconds between searches for newcomers. Shadows would otherwise be looked at in every frame."""
LEADS_A_SEARCH = 6
MOST_LOOKS = 80
"""In one frame."""
SLIMMEST = 0.115
"""A body's area over its height squared. People have 0.12 to 0.2."""


def refine(frames: Iterator[Frame]) -> Iterator[Frame]:
    refiner = Refiner()
    known: list[Box] = []
    next_search = -np.inf
    for frame in frames:
        frame.bodies = []
        _follow(refiner, frame, known)
        if frame.time >= next_search or len(frame.bodies) < len(known):
            _follow(refiner, frame, _leads(frame))
            next_search = frame.time + SEARCH_EVERY * (2 if frame.bodies else 0.5)
        known = [body.box for body in frame.bodies]
        yield frame


def _leads(frame: Frame) -> list[Box]:
    """Motion that no body found so far accounts for, the most upright first."""
    assert frame.motion is not None
    motion, shrink = frame.motion.copy(), frame.picture.shrink
    for body in frame.bodies:
        motion[body.box.mapped(1 / shrink).grown(2, 2).window()] = 0
    boxes = [(blob.box.mapped(shrink), blob.area) for blob in find_blobs(motion)]
    boxes.sort(key=lambda pair: -pair[1] * min(pair[0].height / pair[0].width, 2))
    leads = [box for box, _ in boxes if box.height >= LOWEST and not _lies_at_feet(box, frame)]
    return leads[:LEADS_A_SEARCH]


def _lies_at_feet(box: Box, frame: Frame) -> bool:
    """Whether this is low and next to a body, like its shadow on the ground."""
    return any(
        box.top > body.box.middle[1] and min(box.overlap(body.box)) > -0.15 * body.box.height
        for body in frame.bodies
    )


def _follow(refiner: Refiner, frame: Frame, leads: list[Box]) -> None:
    """Add the bodies at `leads` to the frame. One that a crop shows badly gets a better crop."""
    queue = [(lead, 0) for lead in leads]
    for _ in range(MOST_LOOKS):
        if not queue:
            return
        lead, tries = queue.pop(0)
        if _accounted_for(lead, frame):
            continue
        view = _view_of(lead)
        for body in _look(refiner, frame, view):
            if _accounted_for(body.box, frame):
                continue
            wider = _whole_of(body.box, view)
            snug = wider == body.box and 0.87 < _view_of(body.box).height / view.height < 1.13
            if snug or (tries == 3 and body.box.share_within(lead) > 0.5):
                frame.bodies.append(_without_reflection(refiner, frame, body))
            elif tries < 3:
                queue.append((wider, tries + 1))


def _without_reflection(refiner: Refiner, frame: Frame, body: Body) -> Body:
    """The refiner knows a reflection only under a body that fills the crop. Together they look too slim."""
    if body.mask.mean() / 255 * body.box.width / body.box.height > SLIMMEST:
        return body
    for share in (0.55, 0.7):
        view = _view_of(body.box._replace(height=share * body.box.height))
        for upper in _look(refiner, frame, view):
            if _whole_of(upper.box, view) == upper.box and upper.box.height > 0.75 * share * body.box.height:
                return upper
    return body


def _accounted_for(box: Box, frame: Frame) -> bool:
    return any(box.share_within(body.box) > 0.75 or body.box.share_within(box) > 0.9 for body in frame.bodies)


def _view_of(body: Box) -> Box:
    """The part of the picture that shows a body at the refiner's scale. Wide things get a double crop."""
    width, height = CROP_SIZE
    zoom = max(body.height / BODY_HEIGHT, body.width / (1.7 * width))
    if body.width / zoom > 0.9 * width:
        width *= 2
    x, y = body.middle
    return Box(x - zoom * width / 2, y - zoom * height / 2, zoom * width, zoom * height)


def _whole_of(body: Box, view: Box) -> Box:
    """`body`, extended on each side where it runs out of the view."""
    inner, more = view.grown(*[-0.5 * view.height / CROP_SIZE[1]] * 2), 0.3 * body.height
    left, right = more / 2 * (body.left < inner.left), more / 2 * (body.right > inner.right)
    top, bottom = more * (body.top < inner.top), more * (body.bottom > inner.bottom)
    return Box(body.left - left, body.top - top, body.width + left + right, body.height + top + bottom)


def _look(refiner: Refiner, frame: Frame, view: Box) -> list[Body]:
    assert frame.background is not None
    zoom = view.height / CROP_SIZE[1]
    shape, to_frame = (CROP_SIZE[1], round(view.width / zoom)), scaling(zoom, view.left, view.top)
    picture = frame.picture.crop(to_frame, shape)
    behind = frame.background.picture.crop(frame.background.from_frame @ to_frame, shape)
    behind = cv2.LUT(behind, frame.background.tones)

    height, width = frame.picture.full.shape
    inside = Box(-view.left, -view.top, width, height).mapped(1 / zoom).grown(-0.5, -0.5).window()
    mask, touching = refiner(_only(picture, inside, BEYOND_THE_EDGE), _only(behind, inside, BEYOND_THE_EDGE))
    mask = _only(mask, inside, 0)

    bodies = []
    for blob in find_blobs(mask, reach=0.12):
        if blob.area >= 60 and blob.box.height * zoom >= LOWEST:
            box, own = blob.cut_from(mask)
            crowding = float(touching[box.window()][own > 127].mean())
            bodies.append(Body(box.mapped(zoom, view.left, view.top), own, crowding))
    return bodies


def _only(picture: Gray, window: tuple[slice, slice], elsewhere: int) -> Gray:
    result = np.full_like(picture, elsewhere)
    result[window] = picture[window]
    return result
