"""Note, as frames go by, what would explain a clip that gives no walk."""

import math
from collections.abc import Iterator, Sequence

import cv2

from ..frame import Frame
from ..geometry import displacement
from ..reason import Reason
from . import reasons
from .refusal import Refusal
from .validate import SLOWEST_FRAME_RATE


class Diagnostics:
    """A stage that changes nothing."""

    def __init__(self) -> None:
        self._panned = False
        self._frames_with_bodies = 0
        self._frames_with_other_motion = 0
        self._shortest_interval = math.inf

    def __call__(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        time = -math.inf
        for frame in frames:
            shape = frame.picture.full.shape
            self._panned = self._panned or displacement(frame.to_scene, shape) > 0.3 * shape[1]
            self._frames_with_bodies += bool(frame.bodies)
            if not frame.bodies and frame.motion is not None:
                self._frames_with_other_motion += cv2.countNonZero(frame.motion) > 0.01 * frame.motion.size
            self._shortest_interval, time = min(self._shortest_interval, frame.time - time), frame.time
            yield frame

    def why_no_walk(self, refusals: Sequence[Refusal], *, masks: bool) -> Reason:
        if self._panned:
            return reasons.PANNED
        if self._frames_with_bodies > 1 and self._shortest_interval > 1 / SLOWEST_FRAME_RATE:
            return reasons.too_few_frames(1 / self._shortest_interval)
        if refusals:
            return refusals[0].reason
        if masks:
            return reasons.too_short(0) if self._frames_with_bodies else reasons.NO_BODIES
        return reasons.NOT_A_PERSON if self._frames_with_other_motion > 5 else reasons.NOBODY
