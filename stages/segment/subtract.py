"""Mark what differs from the background by more than the footage's own noise."""

from collections.abc import Iterator

import cv2

from ..arrays import Gray
from ..frame import Frame
from ..preprocess.exposure import middle_value, sparse

FAINTEST = 10
"""Grey levels. Compression alone makes differences smaller than this."""


def foreground(picture: Gray, background: Gray) -> Gray:
    difference = cv2.absdiff(picture, background)
    # Most pixels show background, so the median difference is the noise's: two thirds of its deviation.
    threshold = FAINTEST + 4 * middle_value(sparse(difference))
    return cv2.threshold(difference, threshold, 255, cv2.THRESH_BINARY)[1]


def subtract(frames: Iterator[Frame]) -> Iterator[Frame]:
    for frame in frames:
        assert frame.background is not None
        frame.motion = foreground(frame.picture.small, frame.background.small)
        yield frame
