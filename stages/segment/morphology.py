"""Clear specks from the motion mask and close its cracks."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from ..arrays import Gray, as_mask
from ..frame import Frame

SQUARE = np.ones((3, 3), np.uint8)
OPENING = 3
CLOSING = 7
"""Pixels. The papers give no sizes. These suit a walker who is about 100 pixels tall."""


def clean_mask(mask: Gray, opening: int = OPENING, closing: int = CLOSING) -> Gray:
    """Return a mask without its specks, and with its cracks closed.

    An opening erodes and then dilates, which removes whatever is thinner than its square. A
    closing does the reverse, which fills gaps that are narrower than its square.

    Args:
        mask: (rows, columns).
        opening: The side of that square, in pixels. It is odd, and 1 leaves the step out.
        closing: Likewise. Too large a one joins the legs.
    """
    mask = as_mask(mask)
    opened = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((opening, opening), np.uint8))
    return cv2.morphologyEx(opened, cv2.MORPH_CLOSE, np.ones((closing, closing), np.uint8))


def clean_gently(mask: Gray) -> Gray:
    """A median does an opening's work, but spares a distant walker who is two pixels wide."""
    return clean_mask(cv2.medianBlur(mask, 3), opening=1, closing=3)


def morphology(frames: Iterator[Frame], clean: Callable[[Gray], Gray] = clean_gently) -> Iterator[Frame]:
    for frame in frames:
        assert frame.motion is not None
        frame.motion = clean(frame.motion)
        yield frame
