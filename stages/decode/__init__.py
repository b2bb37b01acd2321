"""Read a video, or a folder or stack of frames or masks, as upright grey pictures with their times."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from .footage import (
    MAX_PIXELS,
    DecodedFrame,
    Footage,
    UnreadableError,
    check_file,
    reading,
    refuse_unread,
)
from .framing import Framing
from .pictures.numbering import is_picture

__all__ = ["MAX_PIXELS", "DecodedFrame", "Footage", "UnreadableError", "open_footage"]


def open_footage(
    path: Path,
    *,
    fps: float | None = None,
    threads: int = 0,
    colour: bool = False,
    skip: float = 0,
    after: Sequence[Path] = (),
    analysed: Framing | None = None,
) -> Footage:
    """Return the footage at `path`. Both this and iterating over it may raise `UnreadableError`.

    Args:
        fps: The true frame rate, which overrides what the footage states.
        threads: How many threads decode a video; 0 for one a core.
        colour: Give videos and photographs in RGB, to be shown rather than analysed.
        skip: The frames before this time are not needed, and may be left out. Later ones keep their times.
        after: The videos that lead into this one, in order. Their end is decoded first, but not given, if
            this one begins with no whole picture.
        analysed: Says that the pictures are only for analysis, in this framing. A video then spares itself
            the frames that analysis would drop, and shows an idle scene by its key frames.
    """
    if fps is not None and not 0 < fps < math.inf:
        raise ValueError(f"fps must be a positive number, not {fps}")
    # Each reader imports its own decoding library, which is a good part of a short run's start-up.
    with reading(path):
        if path.is_dir():
            from .pictures.sequence import FrameFolder

            return FrameFolder(path, fps=fps, colour=colour)
        check_file(path)
    refuse_unread(path)
    if path.suffix.lower() == ".npy":
        from .pictures.array import FrameArray

        return FrameArray.of_file(path, fps=fps, colour=colour)
    if is_picture(path.name):
        from .pictures.image import Still
        from .pictures.sequence import Stack, is_stack

        return Stack(path, fps=fps, colour=colour) if is_stack(path) else Still(path)
    from .video.file import Video
    from .video.reader import VideoReader

    track = partial(
        VideoReader, path=path, fps=fps, threads=threads, colour=colour, analysed=analysed
    )
    return Video(path, track, skip=skip, after=after)
