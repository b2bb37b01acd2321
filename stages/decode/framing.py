"""Stretch, turn, crop and trim footage as the user says, where the file itself doesn't tell."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2

from ..arrays import Gray
from .footage import MAX_PIXELS, DecodedFrame, Footage, UnreadableError
from .sampling import once_for_repeats

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
WIDEST = 10
"""No camera's picture is more than this many times as wide as tall, or as tall as wide."""
_SMALLEST_CROP = 16
"""Pixels a side."""


@dataclass(frozen=True)
class Framing:
    """The steps are applied in this order. `Pipeline` describes each."""

    aspect: float | None = None
    rotate: int = 0
    crop: tuple[int, int, int, int] | None = None
    start: float = 0
    end: float | None = None

    def __post_init__(self) -> None:
        if self.aspect is not None and not 1 / WIDEST <= self.aspect <= WIDEST:
            raise ValueError(
                f"the aspect must be the picture's width over its height, such as 16/9, not {self.aspect}"
            )
        if self.rotate % 90:
            raise ValueError(f"a picture can be rotated by 90, 180 or 270 degrees, not by {self.rotate}")
        if self.crop is not None and not _is_rectangle(self.crop):
            raise ValueError(
                f"the crop must be left, top, width and height in whole pixels, "
                f"at least {_SMALLEST_CROP} a side, not {self.crop}"
            )
        if not 0 <= self.start < (math.inf if self.end is None else self.end):
            raise ValueError(f"the start must be 0 seconds or more, and before the end, not {self.start}")

    def of(self, footage: Footage) -> Footage:
        return footage if self == Framing() else _Framed(footage, self)

    def reshape(self, picture: Gray) -> Gray:
        if self.aspect is not None:
            picture = cv2.resize(picture, _stretched(picture, self.aspect), interpolation=cv2.INTER_LINEAR)
        if self.rotate % 360:
            picture = cv2.rotate(picture, _TURNS[self.rotate % 360])
        if self.crop is None:
            return picture
        left, top, width, height = self.crop
        cropped = picture[top : top + height, left : left + width]
        if min(cropped.shape[:2]) < _SMALLEST_CROP:
            size = f"{picture.shape[1]}x{picture.shape[0]}"
            sentence = f"the crop lies outside the picture, which is {size}. Move it inside."
            raise UnreadableError(sentence, "bad_crop")
        return cropped


class _Framed(Footage):
    def __init__(self, footage: Footage, framing: Framing) -> None:
        self._footage, self._framing = footage, framing
        self.is_masks, self.rate_known = footage.is_masks, footage.rate_known
        self.recorded = footage.recorded

    def __iter__(self) -> Iterator[DecodedFrame]:
        start, end = self._framing.start, self._framing.end
        time, reshape = start, once_for_repeats(self._framing.reshape)
        for time, picture in self._footage:
            self.recorded = self._footage.recorded
            if end is not None and time > end:
                break
            if time >= start:
                yield DecodedFrame(time, reshape(picture))
        self.damage = self._footage.damage
        if time < start:
            sentence = f"the clip ends at {time:.1f} s, before the start at {start:g} s. Start earlier."
            raise UnreadableError(sentence, "bad_start")


def _is_rectangle(crop: tuple[int, ...]) -> bool:
    whole = len(crop) == 4 and all(hasattr(each, "__index__") for each in crop)
    return whole and min(crop[:2]) >= 0 and min(crop[2:]) >= _SMALLEST_CROP


def _stretched(picture: Gray, aspect: float) -> tuple[int, int]:
    """Return the width and height with that aspect. The height is kept, within the limit on pixels."""
    height = min(picture.shape[0], math.isqrt(int(MAX_PIXELS / aspect)))
    return max(1, round(height * aspect)), height
