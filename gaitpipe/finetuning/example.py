"""What training needs of a walk."""

from typing import NamedTuple

from ..stages.arrays import Floats, Gray


class Example(NamedTuple):
    silhouettes: Gray
    phase: Floats
    period: float | None
    """Seconds, or None if the footage's speed can't be believed."""
