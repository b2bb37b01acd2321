"""Read a folder of numbered photographs or masks as one clip."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from ..footage import UnreadableError, refuse_unsupported_contents
from .image import load_image
from .numbering import frame_ticks, list_sequences, numbers_in
from .sequence import Page, PictureSequence, none_if_damaged

_MOST_STRAYS = 1 / 4
"""Another sequence is ignored if it is no longer than this share of the longest."""


class FrameFolder(PictureSequence):
    def __init__(self, path: Path, *, fps: float | None, colour: bool = False) -> None:
        self._names = _frame_names(path)
        self._ticks = frame_ticks(self._names)
        super().__init__(path, len(self._names), fps=fps, colour=colour)

    def _pages(self, indices: Iterable[int]) -> Iterator[Page]:
        for index in indices:
            name = self._names[index]
            image = none_if_damaged(load_image, self._path / name)
            yield Page(name, self._ticks[index], image)


def _frame_names(folder: Path) -> list[str]:
    """Return the folder's one sequence of frames. A few strays, such as a poster, are ignored."""
    sequences = list_sequences(folder)
    if not sequences or len(sequences[0]) < 2:
        refuse_unsupported_contents(folder)
        raise UnreadableError.of(
            folder,
            "holds no videos, walk files or numbered pictures. "
            "Check the path; frames need names like 001.png, 002.png.",
        )

    frames, *other_sequences = sequences
    for others in other_sequences:
        if len(others) > max(1, _MOST_STRAYS * len(frames)):
            raise _several_sequences(folder, frames[0], others[0])
    for name, next_name in pairwise(frames):
        if numbers_in(name) == numbers_in(next_name):
            raise _several_sequences(folder, name, next_name)
    return frames


def _several_sequences(folder: Path, name: str, other_name: str) -> UnreadableError:
    return UnreadableError.of(
        folder,
        f"holds more than one sequence of pictures ({name} and {other_name}). "
        "Give each a folder of its own.",
    )
