"""Cut a picture of a walker out of a camera's recent frames."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..stages.arrays import Gray
from ..stages.decode import DecodedFrame
from ..stages.decode.sampling import once_for_repeats
from ..stages.walk import Walk

_HOLD_EVERY = 0.7
"""Seconds between the frames that are held."""
_MOST_HELD = 60
_WIDTH = 240
_HEIGHT = 320
"""The most pixels of a portrait."""
_MARGIN = 0.25
"""The room above and below the walker, as a share of their height."""
_JPEG_QUALITY = 85


class _HeldFrame(NamedTuple):
    time: float
    jpeg: NDArray[np.uint8]


class RecentFrames:
    """Some of a camera's latest frames. They are held as JPEG, which saves memory."""

    def __init__(self) -> None:
        self._held: deque[_HeldFrame] = deque(maxlen=_MOST_HELD)
        self._compress = once_for_repeats(_as_jpeg)

    def add(self, frame: DecodedFrame) -> None:
        # The times start again with each of a recorder's videos.
        if self._held and frame.time < self._held[-1].time:
            self._held.clear()
        if not self._held or frame.time >= self._held[-1].time + _HOLD_EVERY:
            self._held.append(_HeldFrame(frame.time, self._compress(frame.picture)))

    def portrait(self, walk: Walk) -> bytes | None:
        """Return a JPEG of the walker, from as near the middle of the walk as is still held."""
        during = [frame for frame in self._held if walk.start <= frame.time <= walk.end]
        if not during:
            return None
        frame = min(during, key=lambda frame: abs(2 * frame.time - walk.start - walk.end))
        picture = np.asarray(cv2.imdecode(frame.jpeg, cv2.IMREAD_GRAYSCALE))

        nearest = np.abs(walk.times - frame.time).argmin()
        left, top, width, height = walk.boxes[nearest]
        centre = (left + width / 2, top + height / 2)
        crop_height = (1 + 2 * _MARGIN) * height
        crop_width = crop_height * _WIDTH / _HEIGHT
        crop = cv2.getRectSubPix(picture, (round(crop_width), round(crop_height)), centre)
        if crop_height > _HEIGHT:
            crop = cv2.resize(crop, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA)
        return _as_jpeg(crop).tobytes()


def _as_jpeg(picture: Gray) -> NDArray[np.uint8]:
    _, jpeg = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))
    return jpeg
