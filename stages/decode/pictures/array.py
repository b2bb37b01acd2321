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
            problem = f"has {shape}. Masks must be numbers, as (frames, rows, columns)."
            raise UnreadableError.of(path, problem)
        for rows, columns in {frame.shape[:2] for frame in frames}:
            check_size(path, columns, rows)

        self._frames = frames
        are_fractions = frames[0].dtype.kind == "f" and all(frame.max() <= 1 for frame in frames)
        self._gain = 255 if are_fractions else 1
        super().__init__(path, len(frames), fps=fps, colour=colour)

    @classmethod
    def of_file(cls, path: Path, *, fps: float | None, colour: bool = False) -> Self:
        frames = _memory_map(path)
        if frames is None:
            problem = "is damaged, or is no plain array. Save it with numpy.save."
            raise UnreadableError.of(path, problem)
        return cls(path, frames, fps=fps, colour=colour)

    def _pages(self, indices: Iterable[int]) -> Iterator[Page]:
        for index in indices:
            values = self._frames[index].astype(np.float32) * self._gain
            picture = np.nan_to_num(values).clip(0, 255).round().astype(np.uint8)
            yield Page(f"frame {index + 1}", index, Image.fromarray(picture))


def are_frames(frames: object) -> bool:
    """Whether something is an array of at least one frame, or a list or tuple of such frames."""
    if not isinstance(frames, list | tuple | np.ndarray):
        return False
    if isinstance(frames, np.ndarray) and frames.ndim < 3:
        return False
    return len(frames) > 0 and all(_is_frame(frame) for frame in frames)


def holds_frames(path: Path) -> bool:
    """Whether a `.npy` file is a clip, and not some other array that lies among the clips."""
    frames = _memory_map(path) if path.is_file() else None
    return frames is not None and frames.ndim >= 3 and are_frames(frames[:1])


def _is_frame(frame: object) -> bool:
    if not isinstance(frame, np.ndarray) or frame.size == 0:
        return False
    holds_real_numbers = frame.dtype.kind in "biuf"
    is_grey_or_rgb = frame.ndim == 2 or frame.shape[2:] == (3,)
    return holds_real_numbers and is_grey_or_rgb


def _memory_map(path: Path) -> NDArray[Any] | None:
    try:
        return np.lib.format.open_memmap(path, "r")
    except Exception:  # NumPy's parser has many ways to fail on a damaged header.
        return None
