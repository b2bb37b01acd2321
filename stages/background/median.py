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
    """Take each pixel's median over the pictures in which it isn't hidden.

    Args:
        hidden: One mask for each picture.

    Returns:
        The median, and the mask of the pixels that are hidden in every picture.
    """
    filled: list[Gray] = []
    for picture, mask in zip(pictures, hidden, strict=True):
        if not filled:
            filler = np.full_like(picture, 255)
            never_seen = np.full_like(picture, 255)
        # Where a pixel is hidden it is white and black in turn, which leaves its median alone.
        filled.append(cv2.copyTo(filler, mask, picture.copy()))
        cv2.bitwise_not(filler, dst=filler, mask=mask)
        cv2.min(never_seen, mask, dst=never_seen)
    return _median_in_place(filled), never_seen


def painted_in(picture: Gray, unseen: Gray) -> Gray:
    """Return a picture in which the pixels of a mask are guessed from those around them."""
    if not cv2.hasNonZero(unseen):
        return picture
    return cv2.inpaint(picture, unseen, 2, cv2.INPAINT_TELEA)


def _median_in_place(remaining: list[Gray]) -> Gray:
    """Take out each pixel's highest value until the middle one is reached, overwriting the list.

    Minima and maxima of whole pictures are many times quicker than `np.median`.
    """
    spare = np.empty_like(remaining[0])
    for _ in range(len(remaining) // 2 + 1):
        highest = remaining.pop()
        for index, other in enumerate(remaining):
            remaining[index] = cv2.min(highest, other, dst=spare)
            cv2.max(highest, other, dst=highest)
            spare = other
    return highest
