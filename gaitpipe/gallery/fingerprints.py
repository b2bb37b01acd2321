"""Know a walk by its content, whatever its clip is called and whether or not it is enrolled."""

import hashlib

from ..stages.walk import Walk
from .names import storable
from .schema import derived_id


def digest_of(walk: Walk) -> str:
    """Return the digest of a walk's clip, or of its masks if it was made in Python without one."""
    if walk.digest:
        return storable(walk.digest)
    pixels = b"".join(bytes(mask) for mask in walk.masks)
    return hashlib.sha256(pixels).hexdigest()


def fingerprint_of(walk: Walk) -> int:
    """Return a number that stands for this very walk: its clip, its start and its first box.

    The box is needed because two people may begin in one frame of a clip, but not in one place.
    """
    first_box = [float(value) for value in walk.boxes[0]]
    return derived_id([digest_of(walk), float(walk.start), first_box])
