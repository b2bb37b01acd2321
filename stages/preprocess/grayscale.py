"""Turn decoded pictures into the grey frames that the stages work on."""

import math
from collections.abc import Iterable, Iterator

from ..arrays import Gray
from ..decode import DecodedFrame
from ..decode.sampling import MAX_RATE, Sampler, once_for_repeats
from ..frame import Frame, Pyramid
from ..geometry import halve

MAX_PIXELS = 2048 * 1200
"""Larger pictures are halved, since a silhouette is only 64 pixels tall."""


def grayscale(footage: Iterable[DecodedFrame]) -> Iterator[Frame]:
    """Repeated frames, and most frames of an unchanging scene, are dropped."""
    sampler, pyramid_of = Sampler(), once_for_repeats(_pyramid)
    for time, picture in footage:
        if sampler.is_due(time):
            pyramid, scale = pyramid_of(picture)
            if sampler.keeps(time, pyramid.small, pixels=picture.size):
                yield Frame(time, pyramid, scale)


def mask_frames(footage: Iterable[DecodedFrame]) -> Iterator[Frame]:
    """Frames for pictures that are masks already."""
    next_look = -math.inf
    for decoded in footage:
        if decoded.time >= next_look:
            next_look = decoded.time + 1 / MAX_RATE
            yield Frame(decoded.time, Pyramid(decoded.picture, decoded.picture, 1), motion=decoded.picture)


def _pyramid(picture: Gray) -> tuple[Pyramid, int]:
    scale = 1
    while picture.size > MAX_PIXELS:
        picture, scale = halve(picture), 2 * scale
    return Pyramid.of(picture), scale
