"""Tell whether the picture's edge hides a part of a body."""

from typing import Literal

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


def is_whole(mask: Gray) -> bool:
    """Whether a mask holds something tall enough to be a walker, and clear of the picture's edge.

    The frames before the walker has come in, and after they begin to leave, would spoil a template.
    """
    mask = as_mask(mask)
    blobs = find_blobs(mask)
    if not blobs or blobs[0].box.height < WALKER_HEIGHT:
        return False
    _, contact = edge_contact(Body(*blobs[0].cut_from(mask)), mask.shape)
    return contact < GRAZE


def edge_contact(body: Body, shape: tuple[int, ...]) -> tuple[Cut | None, float]:
    """The edge of a picture of `shape` that the body touches most, and along what share of its own height."""
    box, mask = body.box, body.mask
    pixel = box.height / len(mask)
    slack = RIM * pixel
    if min(box.top, box.left, shape[0] - box.bottom, shape[1] - box.right) >= slack:
        return None, 0
    edges: tuple[tuple[Cut, float, Gray], ...] = (
        ("head", box.top, mask),
        ("feet", shape[0] - box.bottom, mask[::-1]),
        ("side", box.left, mask.T),
        ("side", shape[1] - box.right, mask.T[::-1]),
    )
    contacts = [
        (
            name,
            float((inward[: int((slack - room) / pixel) + 1] > 127).sum(axis=1).max() / len(mask)),
        )
        for name, room, inward in edges
        if room < slack
    ]
    touching = [contact for contact in contacts if contact[1] > TOUCH]
    return max(touching, key=lambda contact: contact[1], default=(None, 0))
