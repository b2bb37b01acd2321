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
"""A trunk lies deep within the motion: by over this share of the greatest depth. Limbs don't."""
LYING = 1.5
"""The least width over height of a trunk in a picture that lies on its side."""
LYING_TRAVEL = 1.5
"""How many of its lengths such a trunk must travel up or down. Cars and shadows seldom do."""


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
        self._next_glance = -math.inf
        self.has_walk = False
        """The caller sets it once nothing needs explaining, which spares the costliest check."""

    def __call__(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        previous_time = -math.inf
        self._next_glance = -math.inf
        for frame in frames:
            self._shortest_interval = min(self._shortest_interval, frame.time - previous_time)
            previous_time = frame.time
            self._note(frame)
            yield frame

    def _note(self, frame: Frame) -> None:
        self._frames += 1
        if frame.in_weather:
            self._frames_in_weather += 1
        if frame.bodies:
            self._frames_with_bodies += 1
        if not self._panned:
            height, width = frame.picture.full.shape
            self._panned = displacement(frame.to_scene, (height, width)) > PAN * width

        motion = frame.motion
        if motion is None or cv2.countNonZero(motion) <= NOTABLE_MOTION * motion.size:
            return
        if not frame.bodies:
            self._frames_with_other_motion += 1
        if frame.time >= self._next_glance and not self.has_walk:
            self._lying.look(motion)
            self._next_glance = frame.time + GLANCE

    def why_no_walk(self, refusals: Sequence[Refusal], *, masks: bool) -> Reason:
        """Give the likeliest reason why the frames held no walk.

        Args:
            refusals: Those that they gave, the most prominent first.
            masks: Whether the footage was masks.
        """
        if self._frames_in_weather > self._frames / 2:
            return reasons.WEATHER
        if self._lying.seen:
            return reasons.ON_ITS_SIDE
        if self._panned:
            return reasons.PANNED
        if self._frames_with_bodies > 1 and self._shortest_interval > LONGEST_INTERVAL:
            return reasons.too_few_frames(1 / self._shortest_interval)
        # A part of a car may seem a body for a moment, but most of its motion is left unexplained.
        is_fleeting = not masks and self._frames_with_other_motion > 2 * self._frames_with_bodies
        if refusals and not (is_fleeting and refusals[0].code == "too_short"):
            return refusals[0].reason
        if masks:
            return reasons.too_short(0) if self._frames_with_bodies else reasons.NO_BODIES
        if self._frames_with_other_motion > NOTABLE_FRAMES:
            return reasons.NOT_A_PERSON
        return reasons.NOBODY


class _LyingBody:
    """Watches for a wide trunk that travels up or down, like a walker in a picture on its side."""

    def __init__(self) -> None:
        self.seen = False
        self._start: tuple[float, float] | None = None
        self._latest: tuple[float, float] | None = None

    def look(self, motion: Gray) -> None:
        if self.seen:
            return
        trunk = _largest_trunk(motion)
        if trunk is None or trunk.width < LYING * trunk.height:
            return
        # A jump of more than its own length is to some other thing.
        is_the_same = (
            self._latest is not None and math.dist(trunk.middle, self._latest) <= trunk.width
        )
        if self._start is None or not is_the_same:
            self._start = trunk.middle
        self._latest = trunk.middle

        x, y = trunk.middle
        start_x, start_y = self._start
        self.seen = abs(y - start_y) > max(LYING_TRAVEL * trunk.width, abs(x - start_x))


def _largest_trunk(motion: Gray) -> Box | None:
    """Return the box of the largest thick part of the motion, without limbs and shadows."""
    depth = cv2.distanceTransform(motion, cv2.DIST_L1, 3)
    is_deep = depth > CORE * depth.max()
    blobs = find_blobs(255 * is_deep.astype(np.uint8))
    return blobs[0].box if blobs else None
