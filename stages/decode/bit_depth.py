"""Bring pictures of 16 or 32 bits, which seldom fill their range, to 8 bits."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from ..arrays import Gray

_FOOTROOM = 1 / 6
"""The share of the range left below the darkest value.

Without it, a thermal camera's cold wall could be taken for a black bar.
"""


class Levels(NamedTuple):
    """The values that are shown as black and as white.

    One pair serves a whole clip, which would otherwise flicker.
    """

    black: float
    white: float

    @classmethod
    def of(cls, pictures: Iterable[NDArray[Any]]) -> Self:
        """Span the values in the pictures, leaving out a sensor's single dead and hot pixels."""
        extremes = []
        for picture in pictures:
            smoothed = cv2.medianBlur(np.nan_to_num(picture.astype(np.float32)), 3)
            extremes += [float(smoothed.min()), float(smoothed.max())]
        low = min(extremes, default=0)
        high = max(extremes, default=0)

        black = low - _FOOTROOM * (high - low)
        if low >= 0:
            black = max(black, 0)
        white = high if high > black else black + 1
        return cls(black, white)

    def to_gray(self, picture: NDArray[Any]) -> Gray:
        scaled = (picture.astype(np.float32) - self.black) * (255 / (self.white - self.black))
        return np.asarray(np.nan_to_num(scaled).clip(0, 255).round(), np.uint8)
