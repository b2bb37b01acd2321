"""Read a video, a folder of frames or masks, or one picture as upright grey pictures with their times."""

import math
from pathlib import Path

from .footage import MAX_PIXELS, DecodedFrame, Footage, UnreadableError, check_file, reading
from .numbering import is_picture

__all__ = ["MAX_PIXELS", "DecodedFrame", "Footage", "UnreadableError", "open_footage"]


def open_footage(path: Path, *, fps: float = 25, threads: int = 0, colour: bool = False) -> Footage:
    """Return the footage at `path`. Both this and iterating over it may raise `UnreadableError`.

    Args:
        fps: The rate of frame folders, and of videos that state neither times nor a rate.
        threads: How many threads decode a video; 0 for one a core.
        colour: Give videos and folders of photographs in RGB, to be shown rather than analysed.
    """
    if not 0 < fps < math.inf:
        raise ValueError(f"fps must be a positive number, not {fps}")
    # Each reader imports its own decoding library, which is a good part of a short run's start-up.
    with reading(path):
        if path.is_dir():
            from .folder import FrameFolder

            return FrameFolder(path, fps=fps, colour=colour)
        check_file(path)
    if is_picture(path.name):
        from .picture import Still

        return Still(path)
    from .video import Video

    return Video(path, fps=fps, threads=threads, colour=colour)
