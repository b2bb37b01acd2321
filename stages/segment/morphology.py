"""Clear specks from the motion mask and close its cracks."""

from collections.abc import Callable, Iterator
from numbers import Integral

import cv2
import numpy as np

from ..arrays import Gray, as_mask
from ..frame import Frame

SQUARE = np.ones((3, 3), np.uint8)
OPENING = 3
CLOSING = 11
"""Pixels. The papers give no sizes. These suit a walker who is about 100 pixels tall."""
WIDEST_DISC = 99
"""Pixels. The masks have only a few hundred rows."""


def clean_mask(mask: Gray, opening: int = OPENING, closing: int = CLOSING) -> Gray:
    """Return a mask without its specks, and with its cracks closed.

    An opening erodes and then dilates, which removes whatever is thinner than its disc. A
    closing does the reverse, which fills gaps that are narrower than its disc.

    Args:
        mask: (rows, columns).
        opening: The width of that disc, in pixels. It is odd, and 1 leaves the step out.
        closing: Likewise. Too large a one joins the legs.
    """
    check_disc("opening", opening)
    check_disc("closing", closing)
    opened = cv2.morphologyEx(as_mask(mask), cv2.MORPH_OPEN, _disc(opening))
    return cv2.morphologyEx(opened, cv2.MORPH_CLOSE, _disc(closing))


def check_disc(name: str, width: object) -> None:
    """Refuse a width that is too large, or even: a disc without a middle pixel shifts the mask."""
    if not isinstance(width, Integral) or int(width) not in range(1, WIDEST_DISC + 1, 2):
        raise ValueError(f"the {name} must be odd, from 1 to {WIDEST_DISC}, not {width}")


def clean_gently(mask: Gray) -> Gray:
    """Clean a mask with a median and a small closing.

    The median removes specks as an opening does, but spares a distant walker two pixels wide.
    """
    return cv2.morphologyEx(cv2.medianBlur(mask, 3), cv2.MORPH_CLOSE, SQUARE)


def morphology(
    frames: Iterator[Frame], clean: Callable[[Gray], Gray] = clean_gently
) -> Iterator[Frame]:
    """Clean the `motion` mask of each frame."""
    for frame in frames:
        assert frame.motion is not None
        frame.motion = clean(frame.motion)
        yield frame


def _disc(width: int) -> Gray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
