"""One person's one pass: the value between video and recognition."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from .arrays import Floats, Gray
from .gait.normalise import normalise

EXTRACTOR_VERSION = 1
"""Raised whenever the stages would find different masks in the same clip."""

Heading = Literal["sideways", "toward", "away"]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Walk:
    """The usable frames of one pass. Broken and overlapped frames are left out, so `times` may have gaps."""

    times: Floats
    """(n,) seconds from the clip's first frame, increasing."""
    boxes: Floats
    """(n, 4) left, top, width and height of each mask, in pixels of the upright source picture."""
    masks: tuple[Gray, ...]
    """Soft masks that fill their boxes, each at a resolution of its own."""
    phase: Floats
    """(n,) gait cycles, increasing. Each multiple of 0.5 is a double support, where the legs are widest."""
    heading: Heading
    mirrored: bool
    """Whether the walker faces left in the picture, so that `silhouettes` are flipped."""
    quality: float
    """From 0 (useless) to 1 (large, clean and long enough)."""
    accompanied: bool = False
    """Whether somebody else seemed to walk there at the same time."""
    refined: bool | None = None
    """Whether the refiner cleaned the masks. None if they came as masks, or if it wasn't recorded."""
    source: str = ""
    digest: str = ""
    """SHA-256 of the source's content, which tells clips apart whatever they are called."""
    extractor: int = EXTRACTOR_VERSION

    def __post_init__(self) -> None:
        count = len(self.masks)
        if count < 2:
            raise ValueError("a walk needs at least two frames")
        if (self.times.shape, self.phase.shape, self.boxes.shape) != ((count,), (count,), (count, 4)):
            raise ValueError("a walk needs one time, phase and box for each mask")
        if not all(np.isfinite(values).all() for values in (self.times, self.phase, self.boxes)):
            raise ValueError("a walk's times, phases and boxes must be finite")
        if (np.diff(self.times) <= 0).any() or (np.diff(self.phase) <= 0).any():
            raise ValueError("a walk's times and phases must increase")
        if any(mask.ndim != 2 or mask.dtype != np.uint8 or not mask.size for mask in self.masks):
            raise ValueError("a walk's masks must be two-dimensional uint8 arrays")
        if not 0 <= self.quality <= 1:
            raise ValueError("a walk's quality must be between 0 and 1")

    def __repr__(self) -> str:
        return f"<Walk {self.source!r} {self.start:.2f}-{self.end:.2f} s, {self.heading}>"

    @property
    def start(self) -> float:
        return float(self.times[0])

    @property
    def end(self) -> float:
        return float(self.times[-1])

    @property
    def cycles(self) -> float:
        """How many gait cycles, of two steps each, the walk spans."""
        return float(self.phase[-1] - self.phase[0])

    @property
    def period(self) -> float:
        """Seconds a cycle."""
        return (self.end - self.start) / self.cycles

    @property
    def cadence(self) -> float:
        """Steps a minute."""
        return 120 / self.period

    @cached_property
    def silhouettes(self) -> Gray:
        """(n, 64, 64) uint8: the masks centred, scaled to one height and facing right."""
        return np.stack([normalise(mask[:, ::-1] if self.mirrored else mask) for mask in self.masks])
