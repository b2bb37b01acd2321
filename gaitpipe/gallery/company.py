"""Tell two people who walk at once in a clip from one walk that was found twice."""

import numpy as np

from ..stages.walk import Walk

_APART = 0.75
"""The share of the frames in which two people's boxes don't touch. Walks leave out most of those that do."""


def are_two_people(first: Walk, second: Walk) -> bool:
    """Whether two walks from one clip are in different places at the same time."""
    shared = (second.start <= first.times) & (first.times <= second.end)
    if not shared.any():
        return False
    ours = first.boxes[shared]
    theirs = np.column_stack([np.interp(first.times[shared], second.times, each) for each in second.boxes.T])
    before = ours[:, :2] + ours[:, 2:] < theirs[:, :2]
    beyond = ours[:, :2] > theirs[:, :2] + theirs[:, 2:]
    return bool((before | beyond).any(axis=1).mean() > _APART)
