"""The per-pixel median of a few pictures."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from ..arrays import Gray


def median(pictures: Sequence[Gray]) -> Gray:
    """By whole-picture minima and maxima, which is many times quicker than `np.median`."""
    remaining = list(pictures)
    for _ in range(len(pictures) // 2 + 1):
        highest = remaining.pop()
        for index, other in enumerate(remaining):
            remaining[index], highest = cv2.min(highest, other), cv2.max(highest, other)
    return highest


def median_where_seen(pictures: Iterable[Gray], hidden: Iterable[Gray]) -> tuple[Gray, Gray]:
    """The median of each picture where its mask doesn't hide it, and the mask of what is hidden in all."""
    ballots: list[Gray] = []
    for picture, mask in zip(pictures, hidden, strict=True):
        if not ballots:
            vote, never_seen = np.full_like(picture, 255), np.full_like(picture, 255)
        # Hidden pixels vote white and black in turn, which leaves the median to the others.
        ballots.append(cv2.copyTo(vote, mask, picture.copy()))
        cv2.bitwise_not(vote, vote, mask)
        never_seen = cv2.min(never_seen, mask)
    return median(ballots), never_seen
