"""Turn decoded pictures into the frames that the stages work on, leaving out those that add nothing."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from ..arrays import Gray
from ..decode import DecodedFrame
from ..frame import Frame, Pyramid
from ..geometry import halve

MAX_PIXELS = 2048 * 1200
"""Larger pictures are halved: a silhouette is only 64 pixels tall."""
MAX_RATE = 36
"""Frames a second. Gait has nothing to show between frames closer than this."""
SHARP_PIXELS = 1_000_000
SHARP_RATE = 20.5
"""Larger pictures give cleaner masks, so fewer of them do as well."""
IDLE_GLANCE = 0.155
IDLE_KEEP = 0.3
"""While nothing changes, seconds between looks at the picture, and between frames passed on."""


def grayscale(footage: Iterable[DecodedFrame]) -> Iterator[Frame]:
    """Repeated frames, and most frames of an unchanging scene, are dropped."""
    kept: Frame | None = None
    next_look = last_change = -np.inf
    for decoded in footage:
        if decoded.time < next_look:
            continue
        frame = _frame(decoded)
        if kept is None or _changed(kept.picture.small, frame.picture.small):
            last_change = decoded.time
        if kept is None or last_change == decoded.time or decoded.time - kept.time >= IDLE_KEEP:
            yield (kept := frame)
        rate = SHARP_RATE if decoded.picture.size > SHARP_PIXELS else MAX_RATE
        next_look = decoded.time + (IDLE_GLANCE if decoded.time - last_change > IDLE_KEEP else 1 / rate)


def mask_frames(footage: Iterable[DecodedFrame]) -> Iterator[Frame]:
    """Frames for pictures that are masks already."""
    next_look = -np.inf
    for decoded in footage:
        if decoded.time >= next_look:
            next_look = decoded.time + 1 / MAX_RATE
            yield Frame(decoded.time, Pyramid(decoded.picture, decoded.picture, 1), motion=decoded.picture)


def _frame(decoded: DecodedFrame) -> Frame:
    picture, scale = decoded.picture, 1
    while picture.size > MAX_PIXELS:
        picture, scale = halve(picture), 2 * scale
    return Frame(decoded.time, Pyramid.of(picture), scale)


def _changed(before: Gray, after: Gray) -> bool:
    if before.shape != after.shape:
        return True
    return cv2.countNonZero(cv2.threshold(cv2.absdiff(before, after), 8, 1, cv2.THRESH_BINARY)[1]) > 3
