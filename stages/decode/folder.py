"""Read a folder of numbered photographs or masks as one clip."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from .footage import UnreadableError, refuse_unread_contents
from .numbering import frame_ticks, list_sequences, numbers_in
from .picture import load_image
from .sequence import Page, PictureSequence, try_page


class FrameFolder(PictureSequence):
    def __init__(self, path: Path, *, fps: float | None, colour: bool = False) -> None:
        self._names = _frame_names(path)
        self._ticks = frame_ticks(self._names)
        super().__init__(path, len(self._names), fps=fps, colour=colour)

    def _pages(self, indices: Iterable[int]) -> Iterator[Page]:
        for index in indices:
            name = self._names[index]
            yield Page(name, self._ticks[index], try_page(load_image, self._path / name))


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
