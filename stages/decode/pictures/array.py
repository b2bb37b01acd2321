"""Read an array of masks or pictures as one clip, from memory or from a NumPy `.npy` file."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..footage import UnreadableError, check_size
from .sequence import Page, PictureSequence

Frames = NDArray[Any] | Sequence[NDArray[Any]]
"""(frames, rows, columns), with a last axis of 3 for RGB. Masks in a list may differ in size."""


class FrameArray(PictureSequence):
    def __init__(
        self, path: Path, frames: Frames, *, fps: float | None, colour: bool = False
    ) -> None:
        if not are_frames(frames):
            shape = f"the shape {frames.shape}" if isinstance(frames, np.ndarray) else "odd frames"
            raise UnreadableError.of(
                path, f"has {shape}. Masks must be numbers, as (frames, rows, columns)."
            )
        for rows, columns, *_ in {frame.shape for frame in frames}:
            check_size(path, columns, rows)
        self._frames = frames
        self._white = (
            255 if frames[0].dtype.kind == "f" and all(each.max() <= 1 for each in frames) else 1
        )
        super().__init__(path, len(frames), fps=fps, colour=colour)

    @classmethod
    def of_file(cls, path: Path, *, fps: float | None, colour: bool = False) -> Self:
        if (frames := _mapped(path)) is None:
            raise UnreadableError.of(
                path, "is damaged, or is no plain array. Save it with numpy.save."
            )
        return cls(path, frames, fps=fps, colour=colour)

    def _pages(self, indices: Iterable[int]) -> Iterator[Page]:
        for index in indices:
            levels = np.nan_to_num(self._frames[index].astype(np.float32) * self._white).clip(
                0, 255
            )
            yield Page(
                f"frame {index + 1}", index, Image.fromarray(levels.round().astype(np.uint8))
            )


def are_frames(frames: object) -> bool:
    if not isinstance(frames, list | tuple | np.ndarray) or getattr(frames, "ndim", 3) < 3:
        return False
    return len(frames) > 0 and all(
        isinstance(each, np.ndarray)
        and each.dtype.kind in "biuf"
        and each.ndim >= 2
        and each.shape[2:] in ((), (3,))
        and each.size
        for each in frames
    )


def holds_frames(path: Path) -> bool:
    """Whether a `.npy` file is a clip, and not some other array that lies among the clips."""
    frames = _mapped(path) if path.is_file() else None
    return frames is not None and frames.ndim >= 3 and are_frames(frames[:1])


def _mapped(path: Path) -> NDArray[Any] | None:
    try:
        return np.lib.format.open_memmap(path, "r")
    except Exception:  # NumPy's parser has many ways to fail on a damaged header.
        return None
