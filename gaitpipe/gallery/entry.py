"""What the gallery knows of a walk without loading its masks."""

import hashlib
from dataclasses import dataclass

from ..stages.walk import Heading, Walk
from .names import storable

_SAME_SPAN = 0.7
"""The share of their joint time span that two walks must have in common to be one."""


@dataclass(frozen=True, slots=True)
class Entry:
    id: int
    """Never reused within a gallery."""
    name: str
    source: str
    digest: str
    start: float
    end: float
    quality: float
    heading: Heading
    extractor: int
    camera: str = ""
    """The name of the fixed camera that filmed it, if one was given."""
    refined: bool | None = None
    """Whether the refiner cleaned its masks. None if they came as masks, or if it wasn't recorded."""
    person: int = 0
    """The id of the person called `name`."""
    learnt: bool = False
    """Whether it came from confirming a sighting, and so may give way to a more useful walk."""

    def spans(self, walk: Walk) -> bool:
        """Whether `walk` has this time span, give or take the few frames that other settings would change."""
        common = min(self.end, walk.end) - max(self.start, walk.start)
        return common >= _SAME_SPAN * (max(self.end, walk.end) - min(self.start, walk.start))


def digest_of(walk: Walk) -> str:
    # A walk made in Python has no source whose content could identify it.
    return storable(walk.digest) or hashlib.sha256(b"".join(map(bytes, walk.masks))).hexdigest()
