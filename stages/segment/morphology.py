"""Clear specks from the motion mask and close its cracks."""

from collections.abc import Iterator

import cv2
import numpy as np

from ..arrays import Gray
from ..frame import Frame

SQUARE = np.ones((3, 3), np.uint8)


def clean(mask: Gray) -> Gray:
    # A median does an opening's work, but spares a distant walker who is two pixels wide.
    return cv2.morphologyEx(cv2.medianBlur(mask, 3), cv2.MORPH_CLOSE, SQUARE)


def morphology(frames: Iterator[Frame]) -> Iterator[Frame]:
    for frame in frames:
        assert frame.motion is not None
        frame.motion = clean(frame.motion)
        yield frame
