"""The per-pixel median of a few pictures."""

from collections.abc import Sequence

import cv2

from .arrays import Gray


def median(pictures: Sequence[Gray]) -> Gray:
    """By whole-picture minima and maxima, which is some fifty times quicker than `np.median`."""
    remaining = list(pictures)
    for _ in range(len(pictures) // 2 + 1):
        highest = remaining.pop()
        for index, other in enumerate(remaining):
            remaining[index], highest = cv2.min(highest, other), cv2.max(highest, other)
    return highest
