"""Read a folder of numbered photographs or masks as one clip."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import cv2
from PIL import Image

from .footage import DecodedFrame, Footage, TooLargeError, UnreadableError
from .mask_levels import mask_table
from .numbering import frame_ticks, list_sequences, numbers_in
from .picture import load_image, to_luma, to_rgb, to_strength, white_level

_SAMPLES = 6
_SAMPLE_PIXELS = 50_000_000


class FrameFolder(Footage):
    def __init__(self, path: Path, *, fps: float, colour: bool = False) -> None:
        self._path = path
        self._fps = fps
        self._read = to_rgb if colour else to_luma
        self._names = _frame_names(path)
        samples = self._sample()
        self._white = white_level(samples)
        strengths = [to_strength(image, white=self._white) for image in samples]
        lossy = any(image.format in ("JPEG", "WEBP") for image in samples)
        self._table = mask_table(strengths, lossy=lossy) if samples else None
        self._size = max((sizes := [image.size for image in samples]), key=sizes.count, default=None)
        self.is_masks = self._table is not None

    def __iter__(self) -> Iterator[DecodedFrame]:
        skipped = []
        first_tick, size = None, self._size
        for name, tick in zip(self._names, frame_ticks(self._names), strict=True):
            image = self._load(name)
            if image is None or not (self.is_masks or image.size == (size := size or image.size)):
                skipped.append(name)
                continue
            if first_tick is None:
                first_tick = tick
            if self._table is None:
                picture = self._read(image, white=self._white)
            else:
                picture = cv2.LUT(to_strength(image, white=self._white), self._table)
            yield DecodedFrame((tick - first_tick) / self._fps, picture)

        if first_tick is None:
            raise UnreadableError.of(self._path, "holds only damaged pictures. Copy or export them again.")
        if skipped:
            self.damage = (
                f"{len(skipped)} of {len(self._names)} pictures are damaged or differ in size "
                f"and were left out, the first being {skipped[0]}"
            )

    def _load(self, name: str) -> Image.Image | None:
        try:
            return load_image(self._path / name)
        except TooLargeError:
            raise
        except UnreadableError:
            return None

    def _sample(self) -> list[Image.Image]:
        """Return a few pictures from all over the clip, passing over blank ones, which could be anything."""
        stride = max(1, len(self._names) // _SAMPLES)
        samples, pixels = [], 0
        for offset in range(stride):
            for name in self._names[(offset + stride // 2) % stride :: stride]:
                image = self._load(name)
                if image is None or _is_blank(image):
                    continue
                samples.append(image)
                pixels += image.width * image.height
                if len(samples) == _SAMPLES or pixels > _SAMPLE_PIXELS:
                    return samples
        return samples


def _is_blank(image: Image.Image) -> bool:
    strength = to_strength(image, white=white_level([image]))
    return bool(strength.min() == strength.max())


def _frame_names(folder: Path) -> list[str]:
    """Return the folder's one sequence of frames. A few other pictures, such as a poster, are ignored."""
    sequences: list[list[str]] = [*list_sequences(folder), [], []]
    frames, rivals = sequences[:2]
    if len(frames) < 2:
        raise UnreadableError.of(
            folder,
            "holds no videos, walk files or numbered pictures. "
            "Check the path; frames need names like 001.png, 002.png.",
        )
    clash = next((pair for pair in pairwise(frames) if numbers_in(pair[0]) == numbers_in(pair[1])), None)
    if len(rivals) > max(1, len(frames) / 4):
        clash = frames[0], rivals[0]
    if clash:
        raise UnreadableError.of(
            folder,
            f"holds more than one sequence of pictures ({clash[0]} and {clash[1]}). "
            "Give each a folder of its own.",
        )
    return frames
