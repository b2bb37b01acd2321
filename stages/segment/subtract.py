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
"""Pixels of the small picture over which foliage is averaged. More would blur a walker away."""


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
    """Subtract the background, with a threshold that follows the footage's noise.

    Args:
        foliage: The mask of where only broad differences count, since fine ones are leaves.
    """
    difference = cv2.absdiff(picture, background)
    if foliage is None:
        return _above_noise(difference, sparse(difference))
    in_foliage = sparse(foliage) > 0
    mask = _above_noise(difference, sparse(difference)[~in_foliage])
    broad = broad_difference(picture, background, LEAF)
    broad_mask = _above_noise(broad, sparse(broad)[in_foliage])
    return cv2.copyTo(broad_mask, foliage, mask)


def subtract(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Give each frame the mask of what differs in brightness or in colour, and note the weather."""
    motion_of = once_for_repeats(_motion)
    weather_of = once_for_repeats(shows_weather)
    in_weather = False
    next_glance = -math.inf
    for frame in frames:
        assert frame.background is not None
        frame.motion = motion_of(frame.picture, frame.background).copy()
        if frame.time >= next_glance:
            in_weather = weather_of(frame.picture.small, frame.background.small)
            next_glance = frame.time + GLANCE
        frame.in_weather = in_weather
        yield frame


def _motion(picture: Pyramid, background: Background) -> Gray:
    motion = foreground(picture.small, background.small, background.foliage)
    if picture.chroma is None or background.chroma is None:
        return motion
    recoloured = _other_colour(picture.chroma, background.chroma, picture.small.shape)
    if background.foliage is not None:
        recoloured = cv2.subtract(recoloured, background.foliage)
    return cv2.max(motion, recoloured)


def _other_colour(picture: Chroma, background: Chroma, shape: tuple[int, ...]) -> Gray:
    """Return a mask, of `shape`, of where the colour differs from the background's."""
    difference = picture.distance(background)
    # Chroma bleeds past a body's outline, so its rim is left to the greys.
    inner = resized(cv2.erode(difference, SQUARE), shape)
    return _above_noise(inner, sparse(difference))


def subtract_with(
    frames: Iterator[Frame], differing: Callable[[Gray, Gray], Gray]
) -> Iterator[Frame]:
    """Give each frame the mask that `differing` makes of its grey picture and its background."""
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


def _above_noise(difference: Gray, some_pixels: Floats) -> Gray:
    """Return the mask of where a difference is well above the noise in some of its pixels."""
    # Most pixels show the background, so their median measures the noise.
    noise = middle_value(some_pixels) if len(some_pixels) else 0
    return above(difference, FAINTEST + NOISE_FACTOR * noise)
