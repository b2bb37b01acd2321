"""Mark what differs from the background by more than the footage's own noise."""

from collections.abc import Iterator

import cv2

from ..arrays import Floats, Gray
from ..background.foliage import broad_difference
from ..frame import Frame
from ..preprocess.exposure import middle_value, sparse

FAINTEST = 10
"""Greys. Compression alone makes differences smaller than this."""
NOISE_FACTOR = 4
"""Times the median difference, which is two thirds of the noise's standard deviation."""
LEAF = 7
"""Pixels of the small picture over which foliage is averaged. More would also blur a walker away."""


def foreground(picture: Gray, background: Gray, foliage: Gray | None = None) -> Gray:
    difference = cv2.absdiff(picture, background)
    if foliage is None:
        return _above_noise(difference, sparse(difference))
    broad, leafy = broad_difference(picture, background, LEAF), sparse(foliage) > 0
    mask = _above_noise(difference, sparse(difference)[~leafy])
    return cv2.copyTo(_above_noise(broad, sparse(broad)[leafy]), foliage, mask)


def subtract(frames: Iterator[Frame]) -> Iterator[Frame]:
    for frame in frames:
        assert frame.background is not None
        frame.motion = foreground(frame.picture.small, frame.background.small, frame.background.foliage)
        yield frame


def _above_noise(difference: Gray, samples: Floats) -> Gray:
    """Most pixels show the background, so the median of the samples measures the noise."""
    noise = middle_value(samples) if len(samples) else 0
    return cv2.threshold(difference, FAINTEST + NOISE_FACTOR * noise, 255, cv2.THRESH_BINARY)[1]
