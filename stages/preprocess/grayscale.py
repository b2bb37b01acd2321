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
    """Make a grey frame of each picture. Repeats, and most of an unchanging scene, are dropped.

    Args:
        convert: Gives the grey of one picture.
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
    """Number the shots of a still camera: only a change of the picture's size starts a new one."""
    for shot, (_, alike) in enumerate(groupby(frames, key=lambda frame: frame.picture.full.shape)):
        for frame in alike:
            frame.shot = shot
            yield frame


def mask_frames(footage: Iterable[DecodedFrame]) -> Iterator[Frame]:
    """Make frames of pictures that are masks already, at no more than `MAX_RATE` a second."""
    next_due = -math.inf
    for decoded in footage:
        if decoded.time >= next_due:
            next_due = decoded.time + 1 / MAX_RATE
            mask = decoded.picture
            yield Frame(decoded.time, Pyramid(mask, mask, 1), motion=mask)


def _pyramid(
    convert: Callable[[Gray], Gray], picture: Gray, chroma: Chroma | None
) -> tuple[Pyramid, int]:
    """Return a picture's pyramid, and how many times smaller than the picture its largest is."""
    picture = convert(picture)
    scale = 1
    while picture.size > MAX_PIXELS:
        picture = halve(picture)
        scale *= 2
    return Pyramid.of(picture, chroma), scale
