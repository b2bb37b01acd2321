"""One camera: its own settings, and what is known of it just now."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import cv2

from ..pipeline import Pipeline
from ..stages.decode import DecodedFrame
from ..stages.decode.footage import USUAL_RATE
from ..stages.gait.reasons import NOT_WALKING
from ..stages.gait.refusal import Refusal
from ..stages.reason import Reason
from ..stages.walk import Walk
from .portraits import Portraits
from .status import Status

RATE_ASSUMED = Reason(
    "rate_assumed",
    f"its video states no frame rate, so {USUAL_RATE:g} a second is assumed. If that is wrong, so are the "
    "times, and walks may be refused. Set the true rate.",
)

_SHORTEST_PASS = 1.0
"""Seconds. Anything briefer that gives no walk is not counted as a pass."""
_PREVIEW_SIDE = 640


@dataclass(frozen=True)
class Setup:
    """One camera's own settings."""

    changes: Mapping[str, Any] = field(default_factory=dict)
    """Fields of its `Pipeline`, such as `crop`."""
    directions: Mapping[str, str] = field(default_factory=dict)
    """The user's words for directions, such as "arrived" for "left"."""


class Camera(Status):
    def __init__(
        self, name: str, pipeline: Pipeline, directions: Mapping[str, str], *, portraits: bool
    ) -> None:
        super().__init__(name)
        self.pipeline, self.directions = pipeline, directions
        self.walks = 0
        self.pictured: datetime | None = None
        """When the latest picture was filmed, if that is known."""
        self.latest: DecodedFrame | None = None
        self._portraits = Portraits() if portraits else None
        self._refusals: dict[str, Reason] = {}
        self._refused: Counter[str] = Counter()

    def see(self, frame: DecodedFrame, filmed: datetime | None) -> None:
        """Is shown each picture that the pipeline gets."""
        self.latest, self.pictured = frame, filmed
        if self._portraits:
            self._portraits.see(frame)

    def preview(self) -> bytes | None:
        """The latest picture as a small JPEG, cropped and turned as the analysis sees it."""
        if (frame := self.latest) is None:
            return None
        scale = min(_PREVIEW_SIDE / max(frame.picture.shape), 1)
        small = cv2.resize(frame.picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return cv2.imencode(".jpg", small)[1].tobytes()

    def portrait(self, walk: Walk) -> bytes | None:
        return self._portraits.of(walk) if self._portraits else None

    def count(self, refusal: Refusal) -> None:
        if refusal.code not in NOT_WALKING and refusal.end - refusal.start >= _SHORTEST_PASS:
            self._refusals[refusal.code] = refusal.reason
            self._refused[refusal.code] += 1
            self.warn(Reason("unusable_pass", f"a pass gave no walk: {refusal.reason}"), refusal.code)

    def unusable(self) -> list[tuple[Reason, int]]:
        """Why passes gave no walk and how many did, the commonest first."""
        return [(self._refusals[code], count) for code, count in self._refused.copy().most_common()]
