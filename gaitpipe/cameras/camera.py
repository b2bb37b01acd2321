"""One camera: its own settings, and what is known of it just now."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

import cv2

from ..pipeline import Pipeline
from ..stages.decode import DecodedFrame
from ..stages.decode.footage import USUAL_RATE
from ..stages.gait.reasons import NOT_WALKING
from ..stages.gait.refusal import Refusal
from ..stages.reason import Reason
from ..stages.walk import Walk
from .pattern import Pattern
from .portraits import RecentFrames
from .status import Status

RATE_ASSUMED = Reason(
    "rate_assumed",
    f"its video states no frame rate, so {USUAL_RATE:g} a second is assumed. If that is wrong, so "
    "are the times, and walks may be refused. Set the true rate.",
)

_SHORTEST_COUNTED = 1.0
"""Seconds. A briefer refusal is not counted as somebody going by."""
_PREVIEW_SIDE = 640
"""Pixels."""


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


class RefusalCount(NamedTuple):
    """How many refusals had one code."""

    reason: Reason
    """The latest one's."""
    total: int


class Camera(Status):
    """One view, whether it comes as a stream or in a recorder's videos.

    Args:
        portraits: Whether to hold frames, so that `portrait` can give pictures of walkers.
    """

    def __init__(
        self, name: str, pipeline: Pipeline, directions: Mapping[str, str], portraits: bool
    ) -> None:
        super().__init__(name)
        self.pipeline = pipeline
        self.directions = directions
        self.walks = 0
        """How many of its walks have become events in this run."""
        self.latest: DecodedFrame | None = None
        self.pictured: datetime | None = None
        """When the latest frame was filmed, if that is known."""
        self.clock: Reason | None = None
        """How its clock disagrees with this computer's, if it does."""
        self._recent_frames = RecentFrames() if portraits else None
        self._refusals_by_code: dict[str, RefusalCount] = {}

    def see(self, frame: DecodedFrame, filmed: datetime | None) -> None:
        """Take note of a frame that the pipeline gets."""
        self.latest = frame
        self.pictured = filmed
        if self._recent_frames:
            self._recent_frames.add(frame)

    def remark_on_clock(self, remark: Reason | None) -> None:
        self.clock = remark
        if remark:
            self.warn(remark)

    def preview(self) -> bytes | None:
        """Return the latest frame as a small JPEG, cropped and turned as the pipeline sees it."""
        frame = self.latest
        if frame is None:
            return None
        scale = min(_PREVIEW_SIDE / max(frame.picture.shape), 1)
        small = cv2.resize(frame.picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        _, jpeg = cv2.imencode(".jpg", small)
        return jpeg.tobytes()

    def portrait(self, walk: Walk) -> bytes | None:
        """Return a JPEG of the walker, if a frame of the walk is still held."""
        return self._recent_frames.portrait(walk) if self._recent_frames else None

    def count_refusal(self, refusal: Refusal) -> None:
        """Count and warn of somebody who went by without giving a walk."""
        if refusal.code in NOT_WALKING or refusal.end - refusal.start < _SHORTEST_COUNTED:
            return
        earlier = self._refusals_by_code.get(refusal.code)
        total = earlier.total + 1 if earlier else 1
        self._refusals_by_code[refusal.code] = RefusalCount(refusal.reason, total)
        warning = Reason("unusable_pass", f"somebody went by but gave no walk: {refusal.reason}")
        self.warn(warning, topic=refusal.code)

    def unusable(self) -> list[RefusalCount]:
        """Return why people went by without giving a walk, the commonest reason first."""
        return sorted(self._refusals_by_code.values(), key=lambda count: -count.total)
