"""Predict where each known body is, and decide whether it needs a new mask.

This is no tracker: a mix-up here costs only a second look.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Gray
from ..decode.sampling import count_changes
from ..frame import Body, Frame
from ..geometry import Box
from .blobs import WALKER_HEIGHT
from .edges import GRAZE, edge_contact

SAME_BODY = 0.25
"""The least intersection over union of a predicted box with the body that it becomes."""
SMOOTHING = 0.5
"""The weight of the latest move in the velocity. Swinging legs make single moves uneven."""
NARROWING = 0.25
"""Body heights a second by which a crop narrows, slowly enough to have room for the next stride."""
SETTLING = 0.3
"""Seconds in one place before a body is looked at less often. It spares most walkers the checks."""
LONGEST_WAIT = 0.6
"""Seconds between looks at a body that stays in place. It is also the most that its next walk can lose."""
SMALL_WAIT = 0.15
"""Seconds between looks at a body that is too small for a walk. In a longer time it would leave its crop."""
RING = 0.15
"""The width, in body heights, of the ring around a box in which new motion shows that the body is leaving."""
REMAINING = 0.8
"""With less than this share of its motion left in its box, a body is going out of the picture."""
UNCHANGED = 0.01
"""The share of a box that may change while its mask stays the same. A walker changes far more."""


@dataclass(frozen=True)
class Target:
    body: Body
    time: float
    """When its mask was made."""
    velocity: tuple[float, float]
    """Pixels a second."""
    width: float
    """The widest that it has lately been."""
    home: Box
    arrived: float
    """Since this time, its middle has stayed within `home`."""
    usable: bool
    pixels: Gray
    """Its box in the small picture, as it was at `time`."""
    motion: tuple[int, int]
    """How many pixels differed from the background then, in its box and in the ring around it."""

    @classmethod
    def of(cls, body: Body, frame: Frame, earlier: Sequence[tuple["Target", Box]]) -> "Target":
        """`earlier` holds the previous targets, each with its predicted box."""
        box, velocity, width, home, arrived = body.box, (0.0, 0.0), body.box.width, body.box, frame.time
        before, predicted = max(earlier, key=lambda pair: pair[1].iou(box), default=(None, box))
        if before and predicted.iou(box) > SAME_BODY:
            elapsed = frame.time - before.time
            (x, y), (expected_x, expected_y) = box.middle, predicted.middle
            velocity = (
                before.velocity[0] + SMOOTHING * (x - expected_x) / elapsed,
                before.velocity[1] + SMOOTHING * (y - expected_y) / elapsed,
            )
            width = max(width, before.width - NARROWING * box.height * elapsed)
            if before.home.contains(x, y):
                home, arrived = before.home, before.arrived
        pixels, motion = _pixels(box, frame).copy(), _motion(box, frame)
        return cls(body, frame.time, velocity, width, home, arrived, is_usable(body, frame), pixels, motion)

    @property
    def is_clutter(self) -> bool:
        """Whether it stays in one place and can't be part of a walk, like a caption or a swinging sign."""
        return not self.usable and self.time - self.arrived >= SETTLING

    def predicted(self, time: float) -> Box:
        box, elapsed = self.body.box, time - self.time
        moved = box.mapped(1, self.velocity[0] * elapsed, self.velocity[1] * elapsed)
        return moved.grown((self.width - box.width) / 2, 0)

    def can_wait(self, frame: Frame) -> bool:
        """Whether the last mask will do: the body is tiny, or is in place and unchanged or unusable."""
        if self.body.box.height < WALKER_HEIGHT and frame.time - self.time < SMALL_WAIT:
            return True
        stayed = self.time - self.arrived
        if stayed < SETTLING or frame.time - self.time >= min(stayed, LONGEST_WAIT):
            return False
        box, allowed = self.body.box, UNCHANGED * self.pixels.size
        if self.usable:
            return count_changes(self.pixels, _pixels(box, frame)) < allowed
        (within, around), (within_before, around_before) = _motion(box, frame), self.motion
        return around - around_before < allowed and within >= REMAINING * within_before


def is_usable(body: Body, frame: Frame) -> bool:
    """Whether a body is tall and whole enough to be a frame of a walk."""
    return body.box.height >= WALKER_HEIGHT and edge_contact(body, frame.picture.full.shape)[1] < GRAZE


def _pixels(box: Box, frame: Frame) -> Gray:
    return frame.picture.small[box.mapped(1 / frame.picture.shrink).window()]


def _motion(box: Box, frame: Frame) -> tuple[int, int]:
    """How many pixels differ from the background in a box, and in the ring around it."""
    assert frame.motion is not None
    inner = box.mapped(1 / frame.picture.shrink)
    outer = inner.grown(RING * inner.height, RING * inner.height)
    within, around = (int(np.count_nonzero(frame.motion[each.window()])) for each in (inner, outer))
    return within, around - within
