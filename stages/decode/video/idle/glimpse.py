"""Tell whether anything moves in a predicted frame, without decoding the frames before it.

FFmpeg then predicts it from plain grey, so the picture shows only what the encoder could not
predict: noise everywhere, and the rims and legs of a walker. Both are measured as fine *detail*,
in grey levels.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import cv2
import numpy as np
from av import VideoFrame

from ....arrays import Floats, Gray
from ....geometry import Box
from ..decoder import Packet

FAINTEST_DETAIL = 1.05
"""The detail at a walker exceeds that of the noise by at least this."""
CERTAIN_DETAIL = 6.0
"""Noise doesn't exceed its usual detail by this much, even for one frame."""
NOISE_QUANTILE = 0.9
"""The noise is the detail that this share of the picture stays under.

The median would be too low, since encoders spend their bits on some blocks only.
"""
MOST_NOISE = 2.4
"""No more detail than this is put down to noise, since more could hide a walker."""

_PACKETS_PER_GLIMPSE = 4
"""Of so many packets in a row, one is not a B-frame."""
_CHECKERBOARD = np.array([[1, -1], [-1, 1]], np.float32)
"""A filter that ignores the flat and striped blocks which an encoder fills in from neighbours."""
_LEGS_SIZE = 7, 9
"""The width and height of the smallest walker's legs, in the shrunken picture."""
_NOISE_STRIDE = 9
"""Pixels between the points where noise is measured. It shares no factor with a block's size."""
_MARGIN = 8
"""Pixels. Blocks at the edge have no neighbours to be filled in from, so they show the scene."""


def shows_movement(
    packets: Sequence[Packet],
    decode: Callable[[Packet], VideoFrame | None],
    small_view: Callable[[VideoFrame], Gray],
    clocks: Sequence[Box],
) -> bool:
    """Whether something moves outside the `clocks`. True also if no packet can be decoded alone.

    Only the first few packets are used, unless they fail to decode. That happens in H.264 whenever
    its count of frames starts again.
    """
    for start in range(0, len(packets), _PACKETS_PER_GLIMPSE):
        neighbours = packets[start : start + _PACKETS_PER_GLIMPSE]
        largest, *others = sorted(neighbours, key=lambda packet: -packet.size)
        first_frame = decode(largest)
        if first_frame is None:
            continue
        # The other packets are decoded only if the first leaves doubt.
        frames = chain([first_frame], (decode(packet) for packet in others))
        pictures = (small_view(frame) for frame in frames if frame is not None)
        return _detail_lasts(_detail_above_noise(picture, clocks) for picture in pictures)
    return True


def _detail_lasts(details: Iterator[Floats]) -> bool:
    """Whether some patch stands out from the noise, in the mean of as many frames as it takes.

    The first frame is mostly enough. A faint patch in it may be a flicker, so it must last.
    """
    total = next(details)
    count = 1
    while FAINTEST_DETAIL < total.max() / count < CERTAIN_DETAIL:
        detail = next(details, None)
        if detail is None or detail.shape != total.shape:
            break
        total += detail
        count += 1
    return bool(total.max() / count > FAINTEST_DETAIL)


def _detail_above_noise(picture: Gray, clocks: Sequence[Box]) -> Floats:
    """Return by how much the fine detail around each pixel exceeds that of the noise."""
    response = cv2.convertScaleAbs(cv2.filter2D(picture, cv2.CV_16S, _CHECKERBOARD))
    response[:_MARGIN] = response[-_MARGIN:] = 0
    response[:, :_MARGIN] = response[:, -_MARGIN:] = 0
    for clock in clocks:
        response[clock.window()] = 0
    detail: Floats = cv2.boxFilter(response, cv2.CV_32F, _LEGS_SIZE)

    ranked = np.sort(detail[::_NOISE_STRIDE, ::_NOISE_STRIDE], axis=None)
    noise = ranked[int(NOISE_QUANTILE * len(ranked))]
    detail -= min(noise, MOST_NOISE)
    return detail
