"""What folders and stacks of pictures share: telling masks from photographs, and leaving out bad frames."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from .footage import USUAL_RATE, DecodedFrame, Footage, TooLargeError, UnreadableError
from .masks import mask_reader
from .picture import levels_of, to_luma, to_rgb, to_strength
from .wall_clock import time_in_path

_SAMPLES = 6
_SAMPLE_PIXELS = 50_000_000


class Page(NamedTuple):
    name: str
    tick: float
    """Frame intervals after the first page."""
    image: Image.Image | None
    """None if it is damaged."""


class PictureSequence(Footage):
    def __init__(self, path: Path, count: int, *, fps: float | None, colour: bool) -> None:
        self._path = path
        self._count = count
        self._fps = fps or USUAL_RATE
        samples = self._sample()
        levels = levels_of(samples)
        to_mask = mask_reader(samples, levels) if samples else None
        self._read = to_mask or (lambda image: (to_rgb if colour else to_luma)(image, levels))
        self._size = max((sizes := [image.size for image in samples]), key=sizes.count, default=None)
        self.is_masks = to_mask is not None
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
            yield DecodedFrame((tick - first_tick) / self._fps, self._read(image))

        if first_tick is None:
            raise UnreadableError.of(self._path, "holds only damaged pictures. Copy or export them again.")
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
        for *_, image in self._pages(each for start in starts for each in range(start, self._count, stride)):
            if image is None or _is_blank(image):
                continue
            samples.append(image)
            pixels += image.width * image.height
            if len(samples) == _SAMPLES or pixels > _SAMPLE_PIXELS:
                break
        return samples


def try_page(load: Callable[..., Image.Image], *arguments: Any) -> Image.Image | None:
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
