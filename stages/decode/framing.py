"""Stretch, turn, crop and trim footage as the user says, where the file itself doesn't tell."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import cv2

from ..arrays import Gray
from ..chroma import Chroma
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
            raise ValueError(
                f"a picture can be rotated by 90, 180 or 270 degrees, not by {self.rotate}"
            )
        if self.crop is not None and not _is_rectangle(self.crop):
            raise ValueError(
                f"the crop must be left, top, width and height in whole pixels, "
                f"at least {_SMALLEST_CROP} a side, not {self.crop}"
            )
        if not 0 <= self.start < (math.inf if self.end is None else self.end):
            raise ValueError(
                f"the start must be 0 seconds or more, and before the end, not {self.start}"
            )

    def of(self, footage: Footage) -> Footage:
        return footage if self == Framing() else _Framed(footage, self)

    def reshaper(self) -> Callable[[DecodedFrame], DecodedFrame]:
        """Return a function that reshapes frames, with their chroma. It does a repeated picture only once."""
        reshape = once_for_repeats(self._reshape_both)
        return lambda frame: DecodedFrame(frame.time, *reshape(frame.picture, frame.chroma))

    def reshape(self, picture: Gray) -> Gray:
        return self._reshape_both(picture, None)[0]

    def _reshape_both(self, picture: Gray, chroma: Chroma | None) -> tuple[Gray, Chroma | None]:
        # Chroma has a resolution of its own, so it needs no stretching.
        if self.aspect is not None:
            picture = cv2.resize(
                picture, _stretched(picture, self.aspect), interpolation=cv2.INTER_LINEAR
            )
        if self.rotate % 360:
            turn = partial(cv2.rotate, rotateCode=_TURNS[self.rotate % 360])
            picture = turn(picture)
            chroma = chroma and chroma.each(turn)
        if self.crop is None:
            return picture, chroma
        left, top, width, height = self.crop
        cropped = picture[top : top + height, left : left + width]
        if min(cropped.shape[:2]) < _SMALLEST_CROP:
            size = f"{picture.shape[1]}x{picture.shape[0]}"
            sentence = f"the crop lies outside the picture, which is {size}. Move it inside."
            raise UnreadableError(sentence, "bad_crop")
        return cropped, chroma and chroma.each(partial(_same_part, self.crop, picture.shape))


class _Framed(Footage):
    def __init__(self, footage: Footage, framing: Framing) -> None:
        self._footage, self._framing = footage, framing
        self.is_masks, self.rate_known = footage.is_masks, footage.rate_known
        self.recorded = footage.recorded

    def __iter__(self) -> Iterator[DecodedFrame]:
        start, end = self._framing.start, self._framing.end
        time, reshape = start, self._framing.reshaper()
        for frame in self._footage:
            time = frame.time
            self.recorded = self._footage.recorded
            if end is not None and time > end:
                break
            if time >= start:
                yield reshape(frame)
        self.damage = self._footage.damage
        if time < start:
            sentence = (
                f"the clip ends at {time:.1f} s, before the start at {start:g} s. Start earlier."
            )
            raise UnreadableError(sentence, "bad_start")


def _same_part(crop: tuple[int, int, int, int], shape: tuple[int, ...], plane: Gray) -> Gray:
    """The part of a plane that shows the `crop` of a picture of `shape`."""
    left, top, width, height = crop
    down, across = plane.shape[0] / shape[0], plane.shape[1] / shape[1]
    rows = slice(math.floor(top * down), math.ceil((top + height) * down))
    columns = slice(math.floor(left * across), math.ceil((left + width) * across))
    return plane[rows, columns]


def _is_rectangle(crop: tuple[int, ...]) -> bool:
    whole = len(crop) == 4 and all(hasattr(each, "__index__") for each in crop)
    return whole and min(crop[:2]) >= 0 and min(crop[2:]) >= _SMALLEST_CROP


def _stretched(picture: Gray, aspect: float) -> tuple[int, int]:
    """Return the width and height with that aspect. The height is kept, within the limit on pixels."""
    height = min(picture.shape[0], math.isqrt(int(MAX_PIXELS / aspect)))
    return max(1, round(height * aspect)), height
