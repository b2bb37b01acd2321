"""Predict where each known body is, and decide whether it needs a new mask.

A *target* is a body that the refiner has found and will be shown again. This is no tracker: to mix
up two people here costs only a second look.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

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
"""Seconds between looks at a body that stays in place. Its next walk can lose no more than this."""
UNCHANGED = 0.01
"""The share of a box that may change while its mask stays the same. A walker changes far more."""


class Prediction(NamedTuple):
    """A target, and where it is expected in a later frame."""

    target: "Target"
    box: Box


@dataclass(frozen=True)
class Target:
    """A known body, with what is needed to find it again."""

    body: Body
    frame: Frame
    """The frame in which its mask was made."""
    velocity: tuple[float, float]
    """Pixels a second, across and down."""
    width: float
    """The widest that it has lately been."""
    home: Box
    arrived: float
    """The time since which its middle has stayed within `home`."""
    usable: bool
    """Whether it is tall and whole enough to be a frame of a walk."""

    @classmethod
    def of(cls, body: Body, frame: Frame, predictions: Sequence[Prediction]) -> "Target":
        """Make a target of a body. It carries on from the earlier one that was expected there."""
        box = body.box
        usable = is_usable(body, frame)
        nearest = max(predictions, key=lambda prediction: prediction.box.iou(box), default=None)
        if nearest is None or not nearest.box.share_within(box):
            return cls(body, frame, (0.0, 0.0), box.width, box, frame.time, usable)

        before = nearest.target
        elapsed = frame.time - before.time
        x, y = box.middle
        expected_x, expected_y = nearest.box.middle
        # Swinging legs make single moves uneven, so only half of the error corrects the velocity.
        across, down = before.velocity
        velocity = across + (x - expected_x) / elapsed / 2, down + (y - expected_y) / elapsed / 2
        width = max(box.width, before.width - NARROWING * box.height * elapsed)
        if before.home.contains(x, y):
            return cls(body, frame, velocity, width, before.home, before.arrived, usable)
        return cls(body, frame, velocity, width, box, frame.time, usable)

    @property
    def time(self) -> float:
        return self.frame.time

    @property
    def is_clutter(self) -> bool:
        """Whether it stays in one place and can't be part of a walk, like a caption or a sign."""
        return not self.usable and self.time - self.arrived >= PAUSE

    def predicted_box(self, time: float) -> Box:
        """Return where it will be at a later time, with room for its widest stride."""
        box = self.body.box
        elapsed = time - self.time
        across, down = self.velocity
        moved = box.mapped(1, across * elapsed, down * elapsed)
        return moved.grown((self.width - box.width) / 2, 0)

    def can_wait(self, frame: Frame) -> bool:
        """Whether its last mask will do for a later frame too, which spares the refiner a crop.

        A small body gets a new mask only every `SHORT_PAUSE`. One that has stayed in its place may
        keep its mask for as long again, up to `LONGEST_WAIT`, unless the picture changes there.
        """
        mask_age = frame.time - self.time
        if is_small(self.body) and mask_age < SHORT_PAUSE:
            return True
        stayed = self.time - self.arrived
        if stayed < PAUSE or mask_age >= min(stayed, LONGEST_WAIT):
            return False

        box = self.body.box
        pixels_before = _pixels_in(box, self.frame)
        allowed = UNCHANGED * pixels_before.size
        if self.usable:
            return count_changes(pixels_before, _pixels_in(box, frame)) < allowed
        # The mask of an unusable body doesn't matter until it comes in or goes out. That shows as
        # more motion around it, or less within it.
        before = _motion_at(box, self.frame)
        now = _motion_at(box, frame)
        return now.around - before.around < allowed and now.within >= PART_OF * before.within


def is_small(body: Body) -> bool:
    """Whether a body is too small for a walk."""
    return body.box.height < WALKER_HEIGHT


def is_usable(body: Body, frame: Frame) -> bool:
    """Whether a body is tall and whole enough to be a frame of a walk."""
    return not is_small(body) and edge_contact(body, frame.picture.full.shape).length < GRAZE


def _pixels_in(box: Box, frame: Frame) -> Gray:
    return frame.picture.small[box.mapped(1 / frame.picture.shrink).window()]


class _Motion(NamedTuple):
    """How many pixels differ from the background within a box, and in a ring around it."""

    within: int
    around: int


def _motion_at(box: Box, frame: Frame) -> _Motion:
    assert frame.motion is not None
    inner = box.mapped(1 / frame.picture.shrink)
    outer = inner.grown(NEARBY * inner.height, NEARBY * inner.height)
    in_inner = int(np.count_nonzero(frame.motion[inner.window()]))
    in_outer = int(np.count_nonzero(frame.motion[outer.window()]))
    return _Motion(within=in_inner, around=in_outer - in_inner)
