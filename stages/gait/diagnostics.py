"""Note, as frames go by, what would explain a clip that gives no walk."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from ..arrays import Gray
from ..frame import Frame
from ..geometry import Box, displacement
from ..reason import Reason
from ..segment.blobs import find_blobs
from . import reasons
from .assemble import LONGEST_INTERVAL
from .refusal import Refusal

PAN = 0.3
"""Widths of the picture. A camera that turns less keeps enough of the scene in view to learn it."""
NOTABLE_MOTION = 0.01
"""The share of the picture that must move to be more than noise."""
NOTABLE_FRAMES = 5
"""A change of light or a damaged frame lasts for fewer."""
GLANCE = 0.15
"""Seconds between looks at the shape of the motion. More often would only cost time."""
CORE = 0.5
"""A trunk's pixels lie this far from the motion's edge, beside the farthest. Limbs and shadows don't."""
LYING = 1.5
"""The least width over height of a trunk in a picture that lies on its side."""
LYING_TRAVEL = 1.5
"""The lengths that such a trunk must travel up or down the picture, which cars and shadows seldom do."""


class Diagnostics:
    """A stage that passes every frame on unchanged, and remembers what it saw."""

    def __init__(self) -> None:
        self._panned = False
        self._frames_with_bodies = 0
        self._frames_with_other_motion = 0
        self._frames = 0
        self._frames_in_weather = 0
        self._shortest_interval = math.inf
        self._lying = _LyingBody()
        self.has_walk = False
        """Once it is set, nothing needs explaining, and the costliest look is spared."""

    def __call__(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        time = next_glance = -math.inf
        for frame in frames:
            shape = frame.picture.full.shape
            self._panned = self._panned or displacement(frame.to_scene, shape) > PAN * shape[1]
            self._frames += 1
            self._frames_in_weather += frame.in_weather
            self._frames_with_bodies += bool(frame.bodies)
            motion = frame.motion
            if motion is not None and cv2.countNonZero(motion) > NOTABLE_MOTION * motion.size:
                self._frames_with_other_motion += not frame.bodies
                if frame.time >= next_glance and not self.has_walk:
                    self._lying.look(motion)
                    next_glance = frame.time + GLANCE
            self._shortest_interval, time = (
                min(self._shortest_interval, frame.time - time),
                frame.time,
            )
            yield frame

    def why_no_walk(self, refusals: Sequence[Refusal], *, masks: bool) -> Reason:
        """`refusals` has the most prominent first. `masks` says that the footage was masks."""
        if self._frames_in_weather > self._frames / 2:
            return reasons.WEATHER
        if self._lying.seen:
            return reasons.ON_ITS_SIDE
        if self._panned:
            return reasons.PANNED
        if self._frames_with_bodies > 1 and self._shortest_interval > LONGEST_INTERVAL:
            return reasons.too_few_frames(1 / self._shortest_interval)
        # A part of a car may pass for a body for a moment, but most of its motion is left unexplained.
        is_fleeting = not masks and self._frames_with_other_motion > 2 * self._frames_with_bodies
        if refusals and not (is_fleeting and refusals[0].code == "too_short"):
            return refusals[0].reason
        if masks:
            return reasons.too_short(0) if self._frames_with_bodies else reasons.NO_BODIES
        return (
            reasons.NOT_A_PERSON
            if self._frames_with_other_motion > NOTABLE_FRAMES
            else reasons.NOBODY
        )


class _LyingBody:
    """Watches for a wide trunk that travels up or down, as a walker does in a picture on its side."""

    def __init__(self) -> None:
        self.seen = False
        self._ends: tuple[Box, Box] | None = None

    def look(self, motion: Gray) -> None:
        if self.seen:
            return
        depth = cv2.distanceTransform(motion, cv2.DIST_L1, 3)
        blobs = find_blobs(255 * (depth > CORE * depth.max()).astype(np.uint8))
        if not blobs or (box := blobs[0].box).width < LYING * box.height:
            return
        first, last = self._ends or (box, box)
        if math.dist(box.middle, last.middle) > box.width:
            first = box  # A jump of more than its own length is to some other thing.
        across, down = (abs(now - then) for now, then in zip(box.middle, first.middle, strict=True))
        self.seen, self._ends = down > max(LYING_TRAVEL * box.width, across), (first, box)
