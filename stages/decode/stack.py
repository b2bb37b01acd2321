"""Read a TIFF stack or an animated GIF as one clip."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, count, islice
from pathlib import Path
from statistics import mean

from PIL import Image, ImageOps

from .footage import UnreadableError, check_file, check_size, reading
from .numbering import STACK_SUFFIXES
from .picture import FORMATS, decoding
from .sequence import Page, PictureSequence, try_page

_FEWEST_PAGES = 3
"""A TIFF of two pages is usually a photograph and its thumbnail."""


def is_stack(path: Path) -> bool:
    if not path.name.lower().endswith(STACK_SUFFIXES):
        return False
    return len(list(islice(_durations(path), _FEWEST_PAGES))) == _FEWEST_PAGES


class Stack(PictureSequence):
    def __init__(self, path: Path, *, fps: float | None, colour: bool = False) -> None:
        durations = list(_durations(path))
        self._ticks: list[float] = list(range(len(durations)))
        if fps is None and all(durations):
            fps = 1 / mean(durations)
            self._ticks = [fps * time for time in accumulate(durations, initial=0.0)]
        super().__init__(path, len(durations), fps=fps, colour=colour)

    def _pages(self, indices: Iterable[int]) -> Iterator[Page]:
        with reading(self._path), self._path.open("rb") as file:
            with decoding(self._path):
                stack = Image.open(file, formats=FORMATS)
            for index in indices:
                yield Page(f"page {index + 1}", self._ticks[index], try_page(self._load, stack, index))

    def _load(self, stack: Image.Image, index: int) -> Image.Image:
        with decoding(self._path):
            stack.seek(index)
            check_size(self._path, *stack.size)
            return ImageOps.exif_transpose(stack)


def _durations(path: Path) -> Iterator[float]:
    """Yield the seconds for which each page is shown, or 0 if unstated, as far as pages can be found."""
    with suppress(UnreadableError, EOFError):
        check_file(path)
        with reading(path), path.open("rb") as file:
            with decoding(path):
                stack = Image.open(file, formats=FORMATS)
                check_size(path, *stack.size)
            for index in count():
                with decoding(path):
                    stack.seek(index)
                yield stack.info.get("duration", 0) / 1000
