"""Something that moved but is not a usable walk."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ..reason import Reason
from ..tracking.detection import Detection


@dataclass(frozen=True)
class Refusal:
    """A stretch of footage in which something moved, and why it gave no walk."""

    reason: Reason
    """What was seen, and what to change."""
    start: float
    end: float
    moment: float
    """The time of a frame that shows the reason."""
    box: tuple[float, float, float, float]
    """Where to look then: left, top, width and height in pixels of the upright source picture."""

    @classmethod
    def of(cls, reason: Reason, detections: Sequence[Detection]) -> Self:
        shown = detections[len(detections) // 2]
        return cls(reason, detections[0].time, detections[-1].time, shown.time, shown.box)

    @property
    def code(self) -> str:
        return self.reason.code

    @property
    def prominence(self) -> float:
        """How much of the footage it fills. The most prominent refusal explains a lack of walks."""
        _, _, _, height = self.box
        return (self.end - self.start) * height**2
