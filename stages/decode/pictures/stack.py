"""Read a TIFF stack or an animated GIF as one clip."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, count, islice
from pathlib import Path
from statistics import mean

from PIL import Image, ImageOps

from ..footage import UnreadableError, check_file, check_size, reading
from .image import FORMATS, decoding
from .numbering import STACK_SUFFIXES
from .sequence import Page, PictureSequence, none_if_damaged

_FEWEST_PAGES = 3
"""A TIFF of two pages is usually a photograph and its thumbnail."""


def is_stack(path: Path) -> bool:
    """Whether a file holds a whole clip, rather than one picture."""
    if not path.name.lower().endswith(STACK_SUFFIXES):
        return False
    first_pages = list(islice(_durations(path), _FEWEST_PAGES))
    return len(first_pages) == _FEWEST_PAGES


class Stack(PictureSequence):
    def __init__(self, path: Path, *, fps: float | None, colour: bool = False) -> None:
        durations = list(_durations(path))
        if fps is None and all(durations):
            fps = 1 / mean(durations)
            self._ticks = [fps * time for time in accumulate(durations, initial=0.0)]
        else:
            self._ticks = list(range(len(durations)))
        super().__init__(path, len(durations), fps=fps, colour=colour)

    def _pages(self, indices: Iterable[int]) -> Iterator[Page]:
        with reading(self._path), self._path.open("rb") as file:
            with decoding(self._path):
                stack = Image.open(file, formats=FORMATS)
            for index in indices:
                image = none_if_damaged(self._load, stack, index)
                yield Page(f"page {index + 1}", self._ticks[index], image)

    def _load(self, stack: Image.Image, index: int) -> Image.Image:
        with decoding(self._path):
            stack.seek(index)
            check_size(self._path, *stack.size)
            return ImageOps.exif_transpose(stack)


def _durations(path: Path) -> Iterator[float]:
    """Yield the seconds for which each page is shown, or 0 if that is not stated.

    It stops quietly at the first page that can't be found.
    """
    with suppress(UnreadableError, EOFError):
        check_file(path)
        with reading(path), path.open("rb") as file:
            with decoding(path):
                stack = Image.open(file, formats=FORMATS)
                check_size(path, *stack.size)
            for index in count():
                with decoding(path):
                    stack.seek(index)
                milliseconds = stack.info.get("duration", 0)
                yield milliseconds / 1000
