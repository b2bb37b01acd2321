"""Notice that two people walk at once, when it is unclear whose name a walk should carry."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from ..walk import Walk
from .reasons import NOT_WALKING
from .refusal import Refusal

_SHARED_SECONDS = 0.5
"""Someone who gives no usable walk counts once they have been in view for this long beside the walker."""
_RELATIVE_HEIGHT = 0.7
"""They must also be this tall beside the walker. Anyone smaller is plainly in the distance."""
_APART = 0.75
"""The share of the frames in which two people's boxes don't touch. Walks leave out most of those that do."""


class Presence(NamedTuple):
    """When somebody was in view. It is all that must be remembered of them to judge later walks."""

    start: float
    end: float
    height: float
    usable: bool

    @classmethod
    def of(cls, findings: Iterable[Walk | Refusal]) -> list[Self]:
        """The presence of each walk, and of each refusal that may be a walker who was seen too poorly."""
        return [
            cls(each.start, each.end, _height(each), usable=isinstance(each, Walk))
            for each in findings
            if isinstance(each, Walk) or each.code not in NOT_WALKING
        ]

    def accompanies(self, walk: Walk) -> bool:
        shared = min(walk.end, self.end) - max(walk.start, self.start)
        if self.usable:
            return shared >= 0
        return shared > _SHARED_SECONDS and self.height > _RELATIVE_HEIGHT * _height(walk)


def has_second_person(walks: Sequence[Walk]) -> bool:
    """Whether these walks from one clip may not all be by the same person."""
    return any(walk.accompanied for walk in walks) or any(
        are_two_people(first, second) for first, second in combinations(walks, 2)
    )


def are_two_people(first: Walk, second: Walk) -> bool:
    """Whether two walks from one clip are in different places at the same time."""
    shared = (second.start <= first.times) & (first.times <= second.end)
    if not shared.any():
        return False
    ours = first.boxes[shared]
    theirs = np.column_stack(
        [np.interp(first.times[shared], second.times, each) for each in second.boxes.T]
    )
    before = ours[:, :2] + ours[:, 2:] < theirs[:, :2]
    beyond = ours[:, :2] > theirs[:, :2] + theirs[:, 2:]
    return bool((before | beyond).any(axis=1).mean() > _APART)


def _height(finding: Walk | Refusal) -> float:
    return float(np.median(finding.boxes[:, 3]) if isinstance(finding, Walk) else finding.box[3])
