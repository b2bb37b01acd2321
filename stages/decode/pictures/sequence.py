"""Read a sequence of photographs or masks as one clip, wherever they are stored."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from ...arrays import Gray
from ..footage import USUAL_RATE, DecodedFrame, Footage, TooLargeError, UnreadableError
from ..wall_clock import time_in_path
from .image import levels_of, to_chroma, to_luma, to_rgb, to_strength
from .masks import mask_reader

_EXAMPLES = 6
"""So many of a clip's pictures are looked at, to tell what kind they are."""
_MOST_EXAMPLE_PIXELS = 50_000_000
"""Fewer will do once they add up to this, which bounds the memory."""


class Page(NamedTuple):
    """One picture of a sequence."""

    name: str
    """What to call it in a message."""
    tick: float
    """Frame intervals after the first page."""
    image: Image.Image | None
    """None if it is damaged."""


class PictureSequence(Footage):
    """Tells masks from photographs, and leaves out bad frames. A subclass loads the pages."""

    def __init__(self, path: Path, count: int, *, fps: float | None, colour: bool) -> None:
        self._path = path
        self._count = count
        self._fps = fps or USUAL_RATE
        self._colour = colour

        examples = self._examples()
        sizes = [image.size for image in examples]
        self._usual_size = max(sizes, key=sizes.count, default=None)
        self._levels = levels_of(examples)
        self._to_mask = mask_reader(examples, self._levels) if examples else None

        self.is_masks = self._to_mask is not None
        self.rate_known = fps is not None
        self.recorded = time_in_path(path)

    @abstractmethod
    def _pages(self, indices: Iterable[int]) -> Iterator[Page]:
        """Load the pages with these indices, one at a time."""

    def __iter__(self) -> Iterator[DecodedFrame]:
        has_chroma = not (self.is_masks or self._colour)
        size = self._usual_size
        first_tick = None
        skipped = []
        for name, tick, image in self._pages(range(self._count)):
            if size is None and image is not None:
                size = image.size
            # Masks may have been cropped, but photographs must all have one size.
            if image is None or (image.size != size and not self.is_masks):
                skipped.append(name)
                continue
            if first_tick is None:
                first_tick = tick
            time = (tick - first_tick) / self._fps
            chroma = to_chroma(image) if has_chroma else None
            yield DecodedFrame(time, self._to_picture(image), chroma)

        if first_tick is None:
            problem = "holds only damaged pictures. Copy or export them again."
            raise UnreadableError.of(self._path, problem)
        if skipped:
            self.damage = (
                f"{len(skipped)} of {self._count} pictures are damaged or differ in size "
                f"and were left out, the first being {skipped[0]}"
            )

    def _to_picture(self, image: Image.Image) -> Gray:
        if self._to_mask is not None:
            return self._to_mask(image)
        if self._colour:
            return to_rgb(image, self._levels)
        return to_luma(image, self._levels)

    def _examples(self) -> list[Image.Image]:
        """Return a few pictures from all over the clip. Blank ones could be of any kind."""
        examples = []
        pixels = 0
        for page in self._pages(_spread_indices(self._count)):
            if page.image is None or _is_blank(page.image):
                continue
            examples.append(page.image)
            pixels += page.image.width * page.image.height
            if len(examples) == _EXAMPLES or pixels > _MOST_EXAMPLE_PIXELS:
                break
        return examples


def none_if_damaged(load: Callable[..., Image.Image], *arguments: Any) -> Image.Image | None:
    """Load a picture. A damaged one only leaves a gap, but one too large refuses the whole clip."""
    try:
        return load(*arguments)
    except TooLargeError:
        raise
    except UnreadableError:
        return None


def _spread_indices(count: int) -> Iterator[int]:
    """Yield every index below `count`, in sweeps that each cover the whole range.

    >>> list(_spread_indices(12))
    [1, 3, 5, 7, 9, 11, 0, 2, 4, 6, 8, 10]
    """
    stride = max(1, count // _EXAMPLES)
    for sweep in range(stride):
        start = (sweep + stride // 2) % stride
        yield from range(start, count, stride)


def _is_blank(image: Image.Image) -> bool:
    levels = levels_of([image])
    luma = to_luma(image, levels)
    strength = to_strength(image, levels)
    return bool(luma.min() == luma.max() and strength.min() == strength.max())
