"""Something that moved but is not a usable walk."""

from dataclasses import dataclass

from ..reason import Reason


@dataclass(frozen=True)
class Refusal:
    reason: Reason
    """What was seen, and what to change."""
    start: float
    end: float
    moment: float
    """The time of a frame that shows the reason."""
    box: tuple[float, float, float, float]
    """Where to look at that moment: left, top, width and height in pixels of the upright source picture."""

    @property
    def code(self) -> str:
        return self.reason.code

    @property
    def prominence(self) -> float:
        """How much of the footage it fills. The most prominent refusal best explains a lack of walks."""
        return (self.end - self.start) * self.box[3] ** 2
