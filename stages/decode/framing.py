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

WIDEST = 10
"""No camera's picture is more than this many times as wide as tall, or as tall as wide."""
_SMALLEST_CROP = 16
"""Pixels a side."""
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}

Crop = tuple[int, int, int, int]
"""Left, top, width and height, in pixels."""


@dataclass(frozen=True)
class Framing:
    """The steps are applied in this order. `Pipeline` describes each."""

    aspect: float | None = None
    rotate: int = 0
    crop: Crop | None = None
    start: float = 0
    end: float | None = None

    def __post_init__(self) -> None:
        if self.aspect is not None and not 1 / WIDEST <= self.aspect <= WIDEST:
            raise ValueError(
                "the aspect must be the picture's width over its height, "
                f"such as 16/9, not {self.aspect}"
            )
        if self.rotate % 90:
            raise ValueError(
                f"a picture can be rotated by 90, 180 or 270 degrees, not by {self.rotate}"
            )
        if self.crop is not None and not _is_valid_crop(self.crop):
            raise ValueError(
                "the crop must be left, top, width and height in whole pixels, "
                f"at least {_SMALLEST_CROP} a side, not {self.crop}"
            )
        end = math.inf if self.end is None else self.end
        if not 0 <= self.start < end:
            raise ValueError(
                f"the start must be 0 seconds or more, and before the end, not {self.start}"
            )

    def of(self, footage: Footage) -> Footage:
        """Return the footage with every step applied."""
        return footage if self == Framing() else _FramedFootage(footage, self)

    def reshaper(self) -> Callable[[DecodedFrame], DecodedFrame]:
        """Return a function that stretches, turns and crops frames, with their chroma.

        It does the work only once for a picture that is repeated.
        """
        reshape = once_for_repeats(self._reshape_with_chroma)

        def reshape_frame(frame: DecodedFrame) -> DecodedFrame:
            picture, chroma = reshape(frame.picture, frame.chroma)
            return DecodedFrame(frame.time, picture, chroma)

        return reshape_frame

    def reshape(self, picture: Gray) -> Gray:
        """Stretch, turn and crop one picture."""
        reshaped, _ = self._reshape_with_chroma(picture, None)
        return reshaped

    def _reshape_with_chroma(
        self, picture: Gray, chroma: Chroma | None
    ) -> tuple[Gray, Chroma | None]:
        if self.aspect is not None:
            # Chroma has a resolution of its own, so it needs no stretching.
            picture = _stretched(picture, self.aspect)
        if self.rotate % 360:
            turn = partial(cv2.rotate, rotateCode=_TURNS[self.rotate % 360])
            picture = turn(picture)
            if chroma is not None:
                chroma = chroma.each(turn)
        if self.crop is not None:
            if chroma is not None:
                chroma = chroma.each(partial(_cropped_plane, self.crop, picture.shape))
            picture = _cropped(picture, self.crop)
        return picture, chroma


class _FramedFootage(Footage):
    def __init__(self, footage: Footage, framing: Framing) -> None:
        self._footage = footage
        self._framing = framing
        self.is_masks = footage.is_masks
        self.rate_known = footage.rate_known
        self.recorded = footage.recorded

    def __iter__(self) -> Iterator[DecodedFrame]:
        start, end = self._framing.start, self._framing.end
        reshape = self._framing.reshaper()
        time = start
        for frame in self._footage:
            time = frame.time
            self.recorded = self._footage.recorded
            if end is not None and time > end:
                break
            if time >= start:
                yield reshape(frame)
        self.damage = self._footage.damage
        if time < start:
            raise UnreadableError(
                f"the clip ends at {time:.1f} s, before the start at {start:g} s. Start earlier.",
                "bad_start",
            )


def _stretched(picture: Gray, aspect: float) -> Gray:
    """Return the picture with that aspect. Its height is kept, within the limit on pixels."""
    height = min(picture.shape[0], math.isqrt(int(MAX_PIXELS / aspect)))
    width = max(1, round(height * aspect))
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_LINEAR)


def _cropped(picture: Gray, crop: Crop) -> Gray:
    left, top, width, height = crop
    cropped = picture[top : top + height, left : left + width]
    if min(cropped.shape[:2]) < _SMALLEST_CROP:
        size = f"{picture.shape[1]}x{picture.shape[0]}"
        sentence = f"the crop lies outside the picture, which is {size}. Move it inside."
        raise UnreadableError(sentence, "bad_crop")
    return cropped


def _cropped_plane(crop: Crop, picture_shape: tuple[int, ...], plane: Gray) -> Gray:
    """Return the part of a chroma plane that covers the `crop` of its picture."""
    left, top, width, height = crop
    scale_y = plane.shape[0] / picture_shape[0]
    scale_x = plane.shape[1] / picture_shape[1]
    rows = slice(math.floor(top * scale_y), math.ceil((top + height) * scale_y))
    columns = slice(math.floor(left * scale_x), math.ceil((left + width) * scale_x))
    return plane[rows, columns]


def _is_valid_crop(crop: tuple[int, ...]) -> bool:
    # NumPy's integers are no `int`s, but they have `__index__`.
    if len(crop) != 4 or not all(hasattr(number, "__index__") for number in crop):
        return False
    left, top, width, height = crop
    return min(left, top) >= 0 and min(width, height) >= _SMALLEST_CROP
