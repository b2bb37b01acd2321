"""A picture's colour apart from its brightness, as video stores it."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from .arrays import Gray
from .geometry import halve

NEUTRAL = 128
"""The value of both planes where a picture is grey."""
FAINTEST_TINT = 3
"""How far compression moves the chroma of grey and infrared footage from `NEUTRAL`."""


class Chroma(NamedTuple):
    """Cb and Cr. They cover the same area as their grey picture, at a resolution of their own."""

    blue: Gray
    red: Gray

    @classmethod
    def of_rgb(cls, picture: Gray) -> "Chroma | None":
        """Return the chroma of an RGB picture at half its size, or None if it is grey."""
        if min(picture.shape[:2]) < 2:
            return None
        _, red, blue = cv2.split(cv2.cvtColor(halve(picture), cv2.COLOR_RGB2YCrCb))
        return cls(blue, red).unless_grey()

    @classmethod
    def neutral(cls, shape: tuple[int, ...]) -> "Chroma":
        plane = np.full(shape, NEUTRAL, np.uint8)
        return cls(plane, plane)

    def unless_grey(self) -> "Chroma | None":
        """Return None if there is no real colour, so that no work is spent on it.

        Grey and infrared footage mostly comes in a format that has chroma all the same.
        """
        for plane in self:
            some_rows = plane[::4]
            lowest, highest, _, _ = cv2.minMaxLoc(some_rows)
            if max(highest - NEUTRAL, NEUTRAL - lowest) > FAINTEST_TINT:
                return self
        return None

    def each(self, change: Callable[[Gray], Gray]) -> "Chroma":
        """Return the chroma with `change` applied to each plane."""
        return Chroma(change(self.blue), change(self.red))

    def distance(self, other: "Chroma") -> Gray:
        """Return for each pixel the larger of the two planes' differences."""
        return cv2.max(cv2.absdiff(self.blue, other.blue), cv2.absdiff(self.red, other.red))
