"""Something that moved but is not a usable walk."""

from dataclasses import dataclass

from .reasons import NOT_WALKING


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

    @property
    def may_be_walking(self) -> bool:
        """Whether this may well be a person walking, who was only seen too poorly."""
        return not self.reason.startswith(NOT_WALKING)
