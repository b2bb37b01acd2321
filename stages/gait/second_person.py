"""Notice that two people walk at once, when it is unclear whose name a walk should carry."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from ..walk import Walk
from .reasons import NOT_WALKING
from .refusal import Refusal

_SHARED_SECONDS = 0.5
"""Someone who gives no usable walk counts once they have been in view with the walker this long."""
_RELATIVE_HEIGHT = 0.7
"""They must also have this share of the walker's height. Anyone smaller is in the distance."""
_APART = 0.75
"""Two people's boxes don't touch in this share of the frames. Walks leave out most that do."""


class Presence(NamedTuple):
    """When somebody was in view: all that must be remembered of them to judge later walks."""

    start: float
    end: float
    height: float
    usable: bool
    """Whether they gave a walk."""

    @classmethod
    def of(cls, findings: Iterable[Walk | Refusal]) -> list[Self]:
        """Return the presence of each walk, and of each refusal that may be of a walker."""
        return [
            cls(finding.start, finding.end, _height(finding), usable=isinstance(finding, Walk))
            for finding in findings
            if isinstance(finding, Walk) or finding.code not in NOT_WALKING
        ]

    def accompanies(self, walk: Walk) -> bool:
        """Whether this person could be mistaken for the one who made a walk."""
        shared = min(walk.end, self.end) - max(walk.start, self.start)
        if self.usable:
            return shared >= 0
        return shared > _SHARED_SECONDS and self.height > _RELATIVE_HEIGHT * _height(walk)


def has_second_person(walks: Sequence[Walk]) -> bool:
    """Whether these walks from one clip may not all be by the same person."""
    if any(walk.accompanied for walk in walks):
        return True
    return any(are_two_people(first, second) for first, second in combinations(walks, 2))


def are_two_people(first: Walk, second: Walk) -> bool:
    """Whether two walks from one clip are in different places at the same time."""
    shared = (second.start <= first.times) & (first.times <= second.end)
    if not shared.any():
        return False
    times = first.times[shared]
    first_boxes = first.boxes[shared]
    second_boxes = np.column_stack(
        [np.interp(times, second.times, each) for each in second.boxes.T]
    )
    first_corners, first_sizes = np.hsplit(first_boxes, 2)
    second_corners, second_sizes = np.hsplit(second_boxes, 2)
    ends_before = first_corners + first_sizes < second_corners
    starts_beyond = first_corners > second_corners + second_sizes
    apart = (ends_before | starts_beyond).any(axis=1)
    return bool(apart.mean() > _APART)


def _height(finding: Walk | Refusal) -> float:
    if isinstance(finding, Walk):
        _, _, _, heights = finding.boxes.T
        return float(np.median(heights))
    _, _, _, height = finding.box
    return float(height)
