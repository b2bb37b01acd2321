"""One camera: its own settings, and what is known of it just now."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any

import cv2
import numpy as np

from ..pipeline import Pipeline
from ..stages.arrays import Gray
from ..stages.decode import DecodedFrame
from ..stages.decode.footage import USUAL_RATE
from ..stages.decode.sampling import once_for_repeats
from ..stages.gait.reasons import NOT_WALKING
from ..stages.gait.refusal import Refusal
from ..stages.reason import Reason
from ..stages.walk import Walk
from .pattern import Pattern
from .status import Status

RATE_ASSUMED = Reason(
    "rate_assumed",
    f"its video states no frame rate, so {USUAL_RATE:g} a second is assumed. If that is wrong, so are the "
    "times, and walks may be refused. Set the true rate.",
)

_SHORTEST_PASS = 1.0
"""Seconds. Anything briefer that gives no walk is not counted as a pass."""
_PREVIEW_SIDE = 640
_HOLD_EVERY, _HELD = 0.7, 60
"""Seconds between the pictures that portraits are cut from, and how many are held. JPEG saves memory."""
_PORTRAIT_WIDTH, _PORTRAIT_HEIGHT, _PORTRAIT_MARGIN = 240, 320, 0.25
_QUALITY = (cv2.IMWRITE_JPEG_QUALITY, 85)


@dataclass(frozen=True)
class Setup:
    """One camera's own settings."""

    changes: Mapping[str, Any] = field(default_factory=dict)
    """Fields of its `Pipeline`, such as `crop`."""
    directions: Mapping[str, str] = field(default_factory=dict)
    """The user's words for directions, such as "arrived" for "left"."""
    zone: tzinfo | None = None
    """That of the times in a folder's paths."""
    pattern: Pattern | None = None
    """Where a folder's paths name their cameras."""


class Camera(Status):
    def __init__(
        self, name: str, pipeline: Pipeline, directions: Mapping[str, str], portraits: bool
    ) -> None:
        super().__init__(name)
        self.pipeline, self.directions, self._portraits = pipeline, directions, portraits
        self.walks = 0
        self.pictured: datetime | None = None
        """When the latest picture was filmed, if that is known."""
        self.latest: DecodedFrame | None = None
        self.clock: Reason | None = None
        """How its clock disagrees with this computer's, if it does."""
        self._held: deque[tuple[float, Gray]] = deque(maxlen=_HELD)
        self._as_jpeg = once_for_repeats(lambda picture: cv2.imencode(".jpg", picture, _QUALITY)[1])
        self._unusable: dict[str, tuple[Reason, int]] = {}

    def see(self, frame: DecodedFrame, filmed: datetime | None) -> None:
        """Is shown each picture that the pipeline gets."""
        self.latest, self.pictured = frame, filmed
        if self._held and frame.time < self._held[-1][0]:
            self._held.clear()
        if self._portraits and (not self._held or frame.time >= self._held[-1][0] + _HOLD_EVERY):
            self._held.append((frame.time, self._as_jpeg(frame.picture)))

    def remark_on_clock(self, remark: Reason | None) -> None:
        self.clock = remark
        if remark:
            self.warn(remark)

    def preview(self) -> bytes | None:
        """The latest picture as a small JPEG, cropped and turned as the analysis sees it."""
        if (frame := self.latest) is None:
            return None
        scale = min(_PREVIEW_SIDE / max(frame.picture.shape), 1)
        small = cv2.resize(frame.picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return cv2.imencode(".jpg", small)[1].tobytes()

    def portrait(self, walk: Walk) -> bytes | None:
        """Return a JPEG of the walker, from as near the middle of the walk as is still held."""
        during = [each for each in self._held if walk.start <= each[0] <= walk.end]
        if not during:
            return None
        time, jpeg = min(during, key=lambda each: abs(2 * each[0] - walk.start - walk.end))
        left, top, width, height = walk.boxes[np.abs(walk.times - time).argmin()]
        tall = (1 + 2 * _PORTRAIT_MARGIN) * height
        size = round(tall * _PORTRAIT_WIDTH / _PORTRAIT_HEIGHT), round(tall)
        picture = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
        cut = cv2.getRectSubPix(picture, size, (left + width / 2, top + height / 2))
        if tall > _PORTRAIT_HEIGHT:
            cut = cv2.resize(cut, (_PORTRAIT_WIDTH, _PORTRAIT_HEIGHT), interpolation=cv2.INTER_AREA)
        return cv2.imencode(".jpg", cut, _QUALITY)[1].tobytes()

    def count(self, refusal: Refusal) -> None:
        if refusal.code not in NOT_WALKING and refusal.end - refusal.start >= _SHORTEST_PASS:
            _, earlier = self._unusable.get(refusal.code, (None, 0))
            self._unusable[refusal.code] = refusal.reason, earlier + 1
            self.warn(
                Reason("unusable_pass", f"a pass gave no walk: {refusal.reason}"), refusal.code
            )

    def unusable(self) -> list[tuple[Reason, int]]:
        """Why passes gave no walk and how many did, the commonest first."""
        return sorted(self._unusable.values(), key=lambda each: -each[1])
