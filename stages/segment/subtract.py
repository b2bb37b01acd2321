"""Mark what differs from the background: by a fixed threshold, or by more than the noise."""

from collections.abc import Callable, Iterator

import cv2

from ..arrays import Floats, Gray, as_gray
from ..background.foliage import broad_difference
from ..chroma import Chroma
from ..frame import Frame
from ..geometry import above, resized
from ..preprocess.exposure import middle_value, sparse
from .weather import shows_weather

THRESHOLD = 15
"""Greys. The papers give no value."""
FAINTEST = 10
"""Greys. Compression alone makes differences smaller than this."""
NOISE_FACTOR = 4
"""Times the median difference, which is two thirds of the noise's standard deviation."""
LEAF = 7
"""Pixels of the small picture over which foliage is averaged. More would also blur a walker away."""


def subtract_background(picture: Gray, background: Gray, threshold: float = THRESHOLD) -> Gray:
    """Return the mask of where a grey picture differs from the empty scene: 255 there, 0 elsewhere.

    Args:
        threshold: In greys. A lower one takes in more noise and shadow. A higher one loses
            clothes that are nearly as grey as the scene.
    """
    return above(cv2.absdiff(as_gray(picture), as_gray(background)), threshold)


def foreground(picture: Gray, background: Gray, foliage: Gray | None = None) -> Gray:
    """The same, with a threshold that follows the footage's noise."""
    difference = cv2.absdiff(picture, background)
    if foliage is None:
        return _above_noise(difference, sparse(difference))
    broad, leafy = broad_difference(picture, background, LEAF), sparse(foliage) > 0
    mask = _above_noise(difference, sparse(difference)[~leafy])
    return cv2.copyTo(_above_noise(broad, sparse(broad)[leafy]), foliage, mask)


def other_colour(picture: Chroma, background: Chroma, shape: tuple[int, ...]) -> Gray:
    """The mask, of `shape`, of what differs in colour, though it may be just as bright."""
    difference = resized(picture.distance(background), shape)
    return _above_noise(difference, sparse(difference))


def subtract(frames: Iterator[Frame]) -> Iterator[Frame]:
    for frame in frames:
        assert frame.background is not None
        frame.motion = foreground(frame.picture.small, frame.background.small, frame.background.foliage)
        if frame.picture.chroma and frame.background.chroma:
            recoloured = other_colour(frame.picture.chroma, frame.background.chroma, frame.motion.shape)
            if frame.background.foliage is not None:
                recoloured = cv2.subtract(recoloured, frame.background.foliage)
            frame.motion = cv2.max(frame.motion, recoloured)
        frame.in_weather = shows_weather(frame.picture.small, frame.background.small)
        yield frame


def subtract_with(frames: Iterator[Frame], differing: Callable[[Gray, Gray], Gray]) -> Iterator[Frame]:
    """`differing` gives the mask for a grey picture and its background."""
    for frame in frames:
        assert frame.background is not None
        frame.motion = differing(frame.picture.small, frame.background.small)
        yield frame


def keeping_raw(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Keep a copy of each mask as it is now, to be shown beside the cleaned one."""
    for frame in frames:
        assert frame.motion is not None
        frame.raw = frame.motion.copy()
        yield frame


def _above_noise(difference: Gray, samples: Floats) -> Gray:
    """Most pixels show the background, so the median of the samples measures the noise."""
    noise = middle_value(samples) if len(samples) else 0
    return above(difference, FAINTEST + NOISE_FACTOR * noise)
