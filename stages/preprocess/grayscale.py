"""Turn decoded pictures into the grey frames that the stages work on."""

import math
from collections.abc import Iterable, Iterator

from ..decode import DecodedFrame
from ..frame import Frame, Pyramid
from ..geometry import halve
from .sampling import MAX_RATE, Sampler

MAX_PIXELS = 2048 * 1200
"""Larger pictures are halved, since a silhouette is only 64 pixels tall."""


def grayscale(footage: Iterable[DecodedFrame]) -> Iterator[Frame]:
    """Repeated frames, and most frames of an unchanging scene, are dropped."""
    sampler = Sampler()
    for decoded in footage:
        if sampler.is_due(decoded.time):
            frame = _frame(decoded)
            if sampler.keeps(frame.time, frame.picture.small, pixels=decoded.picture.size):
                yield frame


def mask_frames(footage: Iterable[DecodedFrame]) -> Iterator[Frame]:
    """Frames for pictures that are masks already."""
    next_look = -math.inf
    for decoded in footage:
        if decoded.time >= next_look:
            next_look = decoded.time + 1 / MAX_RATE
            yield Frame(decoded.time, Pyramid(decoded.picture, decoded.picture, 1), motion=decoded.picture)


def _frame(decoded: DecodedFrame) -> Frame:
    picture, scale = decoded.picture, 1
    while picture.size > MAX_PIXELS:
        picture, scale = halve(picture), 2 * scale
    return Frame(decoded.time, Pyramid.of(picture), scale)
