"""Tell whether the picture's edge hides a part of a body."""

from typing import Literal, NamedTuple

from ..arrays import Gray, as_mask
from ..frame import Body
from .blobs import WALKER_HEIGHT, find_blobs

Cut = Literal["side", "head", "feet"]

RIM = 1.6
"""Pixels of the mask. It has a faint rim, and the refiner stops a pixel short of the edge."""
TOUCH = 0.02
"""A contact shorter than this share of the body's height is noise."""
GRAZE = 0.09
"""A contact shorter than this share may be only a toe or the crown."""


class Contact(NamedTuple):
    """Where a body touches the picture's edge."""

    edge: Cut | None
    """None if it touches none."""
    length: float
    """As a share of the body's height."""


NO_CONTACT = Contact(None, 0)


def is_whole(mask: Gray) -> bool:
    """Whether a mask holds something tall enough to be a walker, and clear of the picture's edge.

    The frames before the walker has come in, and after they begin to leave, would spoil a template.
    """
    mask = as_mask(mask)
    blobs = find_blobs(mask)
    if not blobs or blobs[0].box.height < WALKER_HEIGHT:
        return False
    box, own_mask = blobs[0].cut_from(mask)
    return edge_contact(Body(box, own_mask), mask.shape).length < GRAZE


def edge_contact(body: Body, shape: tuple[int, ...]) -> Contact:
    """Return a body's longest contact with an edge of a picture of `shape`."""
    box = body.box
    mask = body.mask
    room_below = shape[0] - box.bottom
    room_right = shape[1] - box.right
    mask_pixel = box.height / len(mask)
    slack = RIM * mask_pixel
    if min(box.top, box.left, room_below, room_right) >= slack:
        return NO_CONTACT

    # Each edge, the room between it and the box, and the mask's lines from that edge inward.
    edges: tuple[tuple[Cut, float, Gray], ...] = (
        ("head", box.top, mask),
        ("feet", room_below, mask[::-1]),
        ("side", box.left, mask.T),
        ("side", room_right, mask.T[::-1]),
    )
    longest = NO_CONTACT
    for edge, room, lines in edges:
        if room >= slack:
            continue
        lines_at_edge = lines[: int((slack - room) / mask_pixel) + 1]
        solid_pixels = (lines_at_edge > 127).sum(axis=1)
        length = float(solid_pixels.max() / len(mask))
        if length > max(TOUCH, longest.length):
            longest = Contact(edge, length)
    return longest
