"""The per-pixel median of a few pictures."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from ..arrays import Gray, as_gray

SAMPLES = 15
"""Frames in each median. More give a cleaner scene, but the cost grows with their square."""


def median_background(frames: Gray | Sequence[Gray], samples: int = SAMPLES) -> Gray:
    """Return the empty scene: each pixel's median over time.

    A walker covers any one pixel in fewer than half of the frames, so its median is the scene's
    grey. Someone who stands still for longer becomes a part of the scene.

    Args:
        frames: (n, rows, columns), from a camera that doesn't move.
        samples: The most frames to use. They are spread evenly over all of them.
    """
    chosen = np.linspace(0, len(frames) - 1, min(samples, len(frames))).round().astype(int)
    return _median_in_place([as_gray(frames[index]).copy() for index in chosen])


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
    """Take out the highest value until the middle one is reached. This overwrites the pictures.

    Minima and maxima of whole pictures are many times quicker than `np.median`.
    """
    spare = np.empty_like(remaining[0])
    for _ in range(len(remaining) // 2 + 1):
        highest = remaining.pop()
        for index, other in enumerate(remaining):
            remaining[index], spare = cv2.min(highest, other, spare), other
            cv2.max(highest, other, highest)
    return highest
