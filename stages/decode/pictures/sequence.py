"""Read a folder of numbered photographs or masks, a TIFF stack or an animated GIF as one clip."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, count, islice, pairwise
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from PIL import Image, ImageOps

from ..footage import (
    USUAL_RATE,
    DecodedFrame,
    Footage,
    TooLargeError,
    UnreadableError,
    check_file,
    check_size,
    reading,
    refuse_unread_contents,
)
from ..wall_clock import time_in_path
from .image import FORMATS, decoding, levels_of, load_image, to_chroma, to_luma, to_rgb, to_strength
from .masks import mask_reader
from .numbering import STACK_SUFFIXES, frame_ticks, list_sequences, numbers_in

_SAMPLES = 6
_SAMPLE_PIXELS = 50_000_000
_FEWEST_PAGES = 3
"""A TIFF of two pages is usually a photograph and its thumbnail."""


class Page(NamedTuple):
    name: str
    tick: float
    """Frame intervals after the first page."""
    image: Image.Image | None
    """None if it is damaged."""


class PictureSequence(Footage):
    """Tells masks from photographs, and leaves out bad frames."""

    def __init__(self, path: Path, count: int, *, fps: float | None, colour: bool) -> None:
        self._path = path
        self._count = count
        self._fps = fps or USUAL_RATE
        samples = self._sample()
        levels = levels_of(samples)
        to_mask = mask_reader(samples, levels) if samples else None
        self._read = to_mask or (lambda image: (to_rgb if colour else to_luma)(image, levels))
        self._size = max(
            (sizes := [image.size for image in samples]), key=sizes.count, default=None
        )
        self.is_masks = to_mask is not None
        self._has_chroma = not (self.is_masks or colour)
        self.rate_known = fps is not None
        self.recorded = time_in_path(path)

    @abstractmethod
    def _pages(self, indices: Iterable[int]) -> Iterator[Page]: ...

    def __iter__(self) -> Iterator[DecodedFrame]:
        skipped = []
        first_tick, size = None, self._size
        for name, tick, image in self._pages(range(self._count)):
            if image is None or not (self.is_masks or image.size == (size := size or image.size)):
                skipped.append(name)
                continue
            if first_tick is None:
                first_tick = tick
            chroma = to_chroma(image) if self._has_chroma else None
            yield DecodedFrame((tick - first_tick) / self._fps, self._read(image), chroma)

        if first_tick is None:
            raise UnreadableError.of(
                self._path, "holds only damaged pictures. Copy or export them again."
            )
        if skipped:
            self.damage = (
                f"{len(skipped)} of {self._count} pictures are damaged or differ in size "
                f"and were left out, the first being {skipped[0]}"
            )

    def _sample(self) -> list[Image.Image]:
        """Return a few pictures from all over the clip, passing over blank ones, which could be anything."""
        stride = max(1, self._count // _SAMPLES)
        starts = ((offset + stride // 2) % stride for offset in range(stride))
        samples, pixels = [], 0
        for *_, image in self._pages(
            each for start in starts for each in range(start, self._count, stride)
        ):
            if image is None or _is_blank(image):
                continue
            samples.append(image)
            pixels += image.width * image.height
            if len(samples) == _SAMPLES or pixels > _SAMPLE_PIXELS:
                break
        return samples


def _try_page(load: Callable[..., Image.Image], *arguments: Any) -> Image.Image | None:
    """A damaged picture leaves a gap in the clip, but one that is too large refuses all of it."""
    try:
        return load(*arguments)
    except TooLargeError:
        raise
    except UnreadableError:
        return None


def _is_blank(image: Image.Image) -> bool:
    luma, strength = (read(image, levels_of([image])) for read in (to_luma, to_strength))
    return bool(luma.min() == luma.max() and strength.min() == strength.max())


class FrameFolder(PictureSequence):
    def __init__(self, path: Path, *, fps: float | None, colour: bool = False) -> None:
        self._names = _frame_names(path)
        self._ticks = frame_ticks(self._names)
        super().__init__(path, len(self._names), fps=fps, colour=colour)

    def _pages(self, indices: Iterable[int]) -> Iterator[Page]:
        for index in indices:
            name = self._names[index]
            yield Page(name, self._ticks[index], _try_page(load_image, self._path / name))


def _frame_names(folder: Path) -> list[str]:
    """Return the folder's one sequence of frames. A few other pictures, such as a poster, are ignored."""
    sequences: list[list[str]] = [*list_sequences(folder), [], []]
    frames, rivals = sequences[:2]
    if len(frames) < 2:
        refuse_unread_contents(folder)
        raise UnreadableError.of(
            folder,
            "holds no videos, walk files or numbered pictures. "
            "Check the path; frames need names like 001.png, 002.png.",
        )
    clash = next(
        (pair for pair in pairwise(frames) if numbers_in(pair[0]) == numbers_in(pair[1])), None
    )
    if len(rivals) > max(1, len(frames) / 4):
        clash = frames[0], rivals[0]
    if clash:
        raise UnreadableError.of(
            folder,
            f"holds more than one sequence of pictures ({clash[0]} and {clash[1]}). "
            "Give each a folder of its own.",
        )
    return frames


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
                yield Page(
                    f"page {index + 1}", self._ticks[index], _try_page(self._load, stack, index)
                )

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
