"""Mark what differs from the background: by a fixed threshold, or by more than the noise."""

import math
from collections.abc import Callable, Iterator

import cv2

from ..arrays import Floats, Gray, as_gray
from ..background.foliage import broad_difference
from ..chroma import Chroma
from ..decode.sampling import once_for_repeats
from ..frame import Background, Frame, Pyramid
from ..geometry import above, resized
from ..preprocess.exposure import middle_value, sparse
from .morphology import SQUARE
from .weather import GLANCE, shows_weather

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
    picture, background = as_gray(picture), as_gray(background)
    if picture.ndim != 2 or picture.shape != background.shape:
        shapes = f"{picture.shape} and {background.shape}"
        raise ValueError(f"it needs two grey pictures of one size, not the shapes {shapes}")
    return above(cv2.absdiff(picture, background), threshold)


def foreground(picture: Gray, background: Gray, foliage: Gray | None = None) -> Gray:
    """The same, with a threshold that follows the footage's noise."""
    difference = cv2.absdiff(picture, background)
    if foliage is None:
        return _above_noise(difference, sparse(difference))
    broad, leafy = broad_difference(picture, background, LEAF), sparse(foliage) > 0
    mask = _above_noise(difference, sparse(difference)[~leafy])
    return cv2.copyTo(_above_noise(broad, sparse(broad)[leafy]), foliage, mask)


def subtract(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Find what differs in brightness or in colour, and note the weather."""
    in_weather, next_glance = False, -math.inf
    motion_of, weather_of = once_for_repeats(_motion), once_for_repeats(shows_weather)
    for frame in frames:
        picture, background = frame.picture, frame.background
        assert background is not None
        frame.motion = motion_of(picture, background).copy()
        if frame.time >= next_glance:
            in_weather = weather_of(picture.small, background.small)
            next_glance = frame.time + GLANCE
        frame.in_weather = in_weather
        yield frame


def _motion(picture: Pyramid, background: Background) -> Gray:
    motion = foreground(picture.small, background.small, background.foliage)
    if not (picture.chroma and background.chroma):
        return motion
    recoloured = _other_colour(picture.chroma, background.chroma, picture.small.shape)
    if background.foliage is not None:
        recoloured = cv2.subtract(recoloured, background.foliage)
    return cv2.max(motion, recoloured)


def _other_colour(picture: Chroma, background: Chroma, shape: tuple[int, ...]) -> Gray:
    difference = picture.distance(background)
    # Chroma bleeds past a body's outline, so its rim is left to the greys.
    inner = resized(cv2.erode(difference, SQUARE), shape)
    return _above_noise(inner, sparse(difference))


def subtract_with(
    frames: Iterator[Frame], differing: Callable[[Gray, Gray], Gray]
) -> Iterator[Frame]:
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
