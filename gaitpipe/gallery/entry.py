"""What the gallery knows of a walk without loading its masks."""

import unicodedata
from dataclasses import dataclass

from ..addresses import public
from ..errors import GaitpipeError
from ..stages.walk import Heading, Walk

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

    def spans(self, walk: Walk) -> bool:
        """Whether `walk` has this time span, give or take the few frames that other settings would change."""
        common = min(self.end, walk.end) - max(self.start, walk.start)
        return common >= _SAME_SPAN * (max(self.end, walk.end) - min(self.start, walk.start))


def normalise_name(name: str) -> str:
    """Return a name as the gallery stores it. macOS spells accents in folder names otherwise than typed."""
    name = unicodedata.normalize("NFC", name).strip()
    if not name:
        raise GaitpipeError("A person's name can't be empty.")
    if any(unicodedata.category(character) == "Cs" for character in name):
        raise GaitpipeError(f"The name {name!a} is not valid Unicode. Rename the folder, or type the name.")
    return name


def normalise_camera(name: str) -> str:
    """Return a camera's name as the gallery stores it. A camera may be called by its address."""
    if not name.strip():
        raise GaitpipeError("A camera's name can't be empty.")
    return normalise_name(public(name) if "://" in name else name)
