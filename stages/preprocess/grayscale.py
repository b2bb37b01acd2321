"""Turn decoded pictures into the grey frames that the stages work on."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby

import cv2

from ..arrays import Gray, as_gray
from ..chroma import Chroma
from ..decode import DecodedFrame
from ..decode.sampling import MAX_RATE, Sampler, once_for_repeats
from ..frame import Frame, Pyramid
from ..geometry import halve

MAX_PIXELS = 2048 * 1200
"""Larger pictures are halved, since a silhouette is only 64 pixels tall."""


def to_gray(picture: Gray) -> Gray:
    """Return an RGB picture's brightness, 0.299 R + 0.587 G + 0.114 B, as uint8 (rows, columns).

    A grey picture stays as it is. Video stores the brightness apart from the colours, so the
    pipeline's decoder hands it over without any work.
    """
    picture = as_gray(picture)
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def grayscale(
    footage: Iterable[DecodedFrame],
    convert: Callable[[Gray], Gray] = to_gray,
    *,
    colour: bool = True,
) -> Iterator[Frame]:
    """Repeated frames, and most frames of an unchanging scene, are dropped.

    Args:
        colour: Keep each picture's chroma beside its grey.
    """
    sampler = Sampler()
    pyramid_of = once_for_repeats(partial(_pyramid, convert))
    for time, picture, chroma in footage:
        if sampler.is_due(time):
            pyramid, scale = pyramid_of(picture, chroma if colour else None)
            if sampler.keeps(time, pyramid.small, pixels=math.prod(picture.shape[:2])):
                yield Frame(time, pyramid, scale)


def shots_by_size(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Take the camera to be still. Only a change of the picture's size starts a new shot."""
    for shot, (_, alike) in enumerate(groupby(frames, key=lambda frame: frame.picture.full.shape)):
        for frame in alike:
            frame.shot = shot
            yield frame


def mask_frames(footage: Iterable[DecodedFrame]) -> Iterator[Frame]:
    """Frames for pictures that are masks already."""
    next_look = -math.inf
    for decoded in footage:
        if decoded.time >= next_look:
            next_look = decoded.time + 1 / MAX_RATE
            yield Frame(
                decoded.time, Pyramid(decoded.picture, decoded.picture, 1), motion=decoded.picture
            )


def _pyramid(
    convert: Callable[[Gray], Gray], picture: Gray, chroma: Chroma | None
) -> tuple[Pyramid, int]:
    picture = convert(picture)
    scale = 1
    while picture.size > MAX_PIXELS:
        picture, scale = halve(picture), 2 * scale
    return Pyramid.of(picture, chroma), scale
