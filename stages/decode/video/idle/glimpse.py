"""Tell whether anything moves in a predicted frame, without decoding the frames before it.

FFmpeg then predicts it from plain grey, so the picture shows only what the encoder could not predict:
noise everywhere, and the rims and legs of a walker.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import cv2
import numpy as np
from av import VideoFrame

from ....arrays import Floats, Gray
from ....geometry import Box
from ..decoder import Packet

_NEIGHBOURS = 4
"""Packets in a row that make a glimpse. One of them is not a B-frame."""
FAINTEST = 1.05
"""Greys by which the detail at a walker exceeds that of the noise."""
PLAIN = 6.0
"""Greys of detail that noise doesn't reach even for one frame."""
NOISY_SHARE = 0.9
"""Encoders spend their bits on some blocks only, so the noise is the detail that this share stays under."""
MOST_NOISE = 2.4
"""Greys. More could hide a walker."""

_CHECKER = np.array([[1, -1], [-1, 1]], np.float32)
"""It ignores the flat and striped blocks that an encoder fills in from their neighbours."""
_PATCH = 7, 9
"""The width and height of the smallest walker's legs, in the shrunken picture."""
_STRIDE = 9
"""Pixels between the samples of the noise. It shares no factor with the size of a block."""
_RIM = 8
"""Pixels. Blocks at the picture's edge have no neighbours to be filled in from, and show the scene."""


def shows_movement(
    packets: Sequence[Packet],
    decode: Callable[[Packet], VideoFrame | None],
    small: Callable[[VideoFrame], Gray],
    clocks: Sequence[Box],
) -> bool:
    """Whether something moves outside the `clocks`, or else none of the packets can be decoded alone.

    Only the first few are used, unless they fail, as H.264 does whenever its count of frames starts again.
    """
    for start in range(0, len(packets), _NEIGHBOURS):
        largest_first = sorted(packets[start : start + _NEIGHBOURS], key=lambda each: -each.size)
        frames = map(decode, largest_first)
        if largest := next(frames):
            pictures = map(small, chain([largest], filter(None, frames)))
            return _lasts(_above_noise(picture, clocks) for picture in pictures)
    return True


def _lasts(details: Iterator[Floats]) -> bool:
    """The first frame is mostly enough. A faint patch in it may be a flicker, so it must last."""
    total, count = next(details), 1
    while FAINTEST < total.max() / count < PLAIN:
        detail = next(details, None)
        if detail is None or detail.shape != total.shape:
            break
        total += detail
        count += 1
    return bool(total.max() / count > FAINTEST)


def _above_noise(picture: Gray, clocks: Sequence[Box]) -> Floats:
    """By how many greys the fine detail around each pixel exceeds that of the noise."""
    checks = cv2.convertScaleAbs(cv2.filter2D(picture, cv2.CV_16S, _CHECKER))
    checks[:_RIM] = checks[-_RIM:] = checks[:, :_RIM] = checks[:, -_RIM:] = 0
    for clock in clocks:
        checks[clock.window()] = 0
    detail: Floats = cv2.boxFilter(checks, cv2.CV_32F, _PATCH)
    samples = np.sort(detail[::_STRIDE, ::_STRIDE], axis=None)
    detail -= min(samples[int(NOISY_SHARE * len(samples))], MOST_NOISE)
    return detail
