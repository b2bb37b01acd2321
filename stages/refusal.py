"""Something that moved but is not a usable walk."""

from dataclasses import dataclass

import numpy as np

from .reasons import NOT_WALKING
from .walk import Walk


@dataclass(frozen=True)
class Refusal:
    reason: str
    """What was seen, and what to change."""
    start: float
    end: float
    moment: float
    """The time of a frame that shows the reason."""
    box: tuple[float, float, float, float]
    """Where to look at that moment: left, top, width and height in pixels of the upright source picture."""

    def walks_beside(self, walk: Walk) -> bool:
        """Whether this may well be a second person, as large as `walk`'s, who was only seen too poorly."""
        return bool(
            not self.reason.startswith(NOT_WALKING)
            and min(walk.end, self.end) - max(walk.start, self.start) > 0.5
            and self.box[3] > 0.7 * np.median(walk.boxes[:, 3])
        )
