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
from .blobs import NEARBY, PART_OF, WALKER_HEIGHT
from .edges import GRAZE, edge_contact
from .leads import PAUSE, SHORT_PAUSE

NARROWING = 0.25
"""Body heights a second by which a crop narrows, slowly enough to have room for the next stride."""
LONGEST_WAIT = 0.6
"""Seconds between looks at a body that stays in place. It is also the most that its next walk can lose."""
UNCHANGED = 0.01
"""The share of a box that may change while its mask stays the same. A walker changes far more."""


@dataclass(frozen=True)
class Target:
    body: Body
    frame: Frame
    """The one in which its mask was made."""
    velocity: tuple[float, float]
    """Pixels a second."""
    width: float
    """The widest that it has lately been."""
    home: Box
    arrived: float
    """Since this time, its middle has stayed within `home`."""
    usable: bool

    @classmethod
    def of(cls, body: Body, frame: Frame, earlier: Sequence[tuple["Target", Box]]) -> "Target":
        """`earlier` holds the previous targets, each with its predicted box."""
        box, velocity, width, home, arrived = (
            body.box,
            (0.0, 0.0),
            body.box.width,
            body.box,
            frame.time,
        )
        before, predicted = max(earlier, key=lambda pair: pair[1].iou(box), default=(None, box))
        if before and predicted.share_within(box):
            elapsed = frame.time - before.time
            (x, y), (expected_x, expected_y) = box.middle, predicted.middle
            # Swinging legs make single moves uneven, so the latest is averaged with the velocity so far.
            velocity = (
                before.velocity[0] + (x - expected_x) / elapsed / 2,
                before.velocity[1] + (y - expected_y) / elapsed / 2,
            )
            width = max(width, before.width - NARROWING * box.height * elapsed)
            if before.home.contains(x, y):
                home, arrived = before.home, before.arrived
        return cls(body, frame, velocity, width, home, arrived, is_usable(body, frame))

    @property
    def time(self) -> float:
        return self.frame.time

    @property
    def is_clutter(self) -> bool:
        """Whether it stays in one place and can't be part of a walk, like a caption or a swinging sign."""
        return not self.usable and self.time - self.arrived >= PAUSE

    def predicted(self, time: float) -> Box:
        box, elapsed = self.body.box, time - self.time
        moved = box.mapped(1, self.velocity[0] * elapsed, self.velocity[1] * elapsed)
        return moved.grown((self.width - box.width) / 2, 0)

    def can_wait(self, frame: Frame) -> bool:
        """Whether the last mask will do: the body is small, or is in place and unchanged or unusable."""
        if self.body.box.height < WALKER_HEIGHT and frame.time - self.time < SHORT_PAUSE:
            return True
        stayed = self.time - self.arrived
        if stayed < PAUSE or frame.time - self.time >= min(stayed, LONGEST_WAIT):
            return False
        box = self.body.box
        before = _pixels(box, self.frame)
        allowed = UNCHANGED * before.size
        if self.usable:
            return count_changes(before, _pixels(box, frame)) < allowed
        # More motion around it, or less within it, shows that the body is coming in or going out.
        (within, around), (within_before, around_before) = (
            _motion(box, frame),
            _motion(box, self.frame),
        )
        return around - around_before < allowed and within >= PART_OF * within_before


def is_usable(body: Body, frame: Frame) -> bool:
    """Whether a body is tall and whole enough to be a frame of a walk."""
    return (
        body.box.height >= WALKER_HEIGHT and edge_contact(body, frame.picture.full.shape)[1] < GRAZE
    )


def _pixels(box: Box, frame: Frame) -> Gray:
    return frame.picture.small[box.mapped(1 / frame.picture.shrink).window()]


def _motion(box: Box, frame: Frame) -> tuple[int, int]:
    """How many pixels differ from the background in a box, and in the ring around it."""
    assert frame.motion is not None
    inner = box.mapped(1 / frame.picture.shrink)
    outer = inner.grown(NEARBY * inner.height, NEARBY * inner.height)
    within, around = (int(np.count_nonzero(frame.motion[each.window()])) for each in (inner, outer))
    return within, around - within
