"""Cut a picture of each walker out of the footage that has just gone by."""

from collections import deque

import cv2
import numpy as np

from ..stages.arrays import Gray
from ..stages.decode import DecodedFrame
from ..stages.walk import Walk

_EVERY = 0.7
_REMEMBERED = 60
"""Seconds between the pictures that are held, and how many are. They are held as JPEG, to save memory."""
_MARGIN = 0.25
_WIDTH, _HEIGHT = 240, 320
_QUALITY = (cv2.IMWRITE_JPEG_QUALITY, 85)


class Portraits:
    def __init__(self) -> None:
        self._recent: deque[tuple[float, Gray]] = deque(maxlen=_REMEMBERED)

    def see(self, frame: DecodedFrame) -> None:
        if self._recent and frame.time < self._recent[-1][0]:
            self._recent.clear()
        if not self._recent or frame.time >= self._recent[-1][0] + _EVERY:
            self._recent.append((frame.time, cv2.imencode(".jpg", frame.picture, _QUALITY)[1]))

    def of(self, walk: Walk) -> bytes | None:
        """Return a JPEG of the walker, from as near the middle of the walk as is still held."""
        during = [each for each in self._recent if walk.start <= each[0] <= walk.end]
        if not during:
            return None
        time, jpeg = min(during, key=lambda each: abs(2 * each[0] - walk.start - walk.end))
        left, top, width, height = walk.boxes[np.abs(walk.times - time).argmin()]
        tall = (1 + 2 * _MARGIN) * height
        size = round(tall * _WIDTH / _HEIGHT), round(tall)
        picture = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
        cut = cv2.getRectSubPix(picture, size, (left + width / 2, top + height / 2))
        if tall > _HEIGHT:
            cut = cv2.resize(cut, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA)
        return cv2.imencode(".jpg", cut, _QUALITY)[1].tobytes()
