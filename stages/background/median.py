"""The per-pixel median of a few pictures."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from ..arrays import Gray


def median(pictures: Sequence[Gray]) -> Gray:
    """By whole-picture minima and maxima, which is many times quicker than `np.median`."""
    return _median_in_place([picture.copy() for picture in pictures])


def median_where_seen(pictures: Iterable[Gray], hidden: Iterable[Gray]) -> tuple[Gray, Gray]:
    """The median of each picture where its mask doesn't hide it, and the mask of what is hidden in all."""
    ballots: list[Gray] = []
    for picture, mask in zip(pictures, hidden, strict=True):
        if not ballots:
            vote, never_seen = np.full_like(picture, 255), np.full_like(picture, 255)
        # Hidden pixels vote white and black in turn, which leaves the median to the others.
        ballots.append(cv2.copyTo(vote, mask, picture.copy()))
        cv2.bitwise_not(vote, vote, mask)
        cv2.min(never_seen, mask, never_seen)
    return _median_in_place(ballots), never_seen


def _median_in_place(remaining: list[Gray]) -> Gray:
    """Take out the highest value until the middle one is reached. This overwrites the pictures."""
    spare = np.empty_like(remaining[0])
    for _ in range(len(remaining) // 2 + 1):
        highest = remaining.pop()
        for index, other in enumerate(remaining):
            remaining[index], spare = cv2.min(highest, other, spare), other
            cv2.max(highest, other, highest)
    return highest
