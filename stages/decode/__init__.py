"""Read a clip as upright grey pictures with their times.

Start at `open_footage`. It looks at a path and returns a `Footage`, which yields `DecodedFrame`s.
There are two families of footage, and each package's docstring leads through its modules:

    video/       video files and live cameras, with FFmpeg
    pictures/    folders, stacks and arrays of photographs or masks, with Pillow

They share the rest, and some of it serves later stages too:

    footage      what every kind of footage provides, and how reading it fails
    framing      stretches, turns, crops and trims footage as the user says
    sampling     which frames are worth analysing
    bit_depth    brings pictures of 16 or 32 bits to 8
    continuity   whether a picture follows straight on from those before it
    wall_clock   the date and time at which a recording began
"""

import math
from collections.abc import Sequence
from pathlib import Path

from .footage import (
    MAX_PIXELS,
    DecodedFrame,
    Footage,
    UnreadableError,
    check_file,
    reading,
    refuse_unsupported,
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
        skip: The frames before this time are not needed, and may be left out. Later ones keep
            their times.
        after: The videos that lead into this one, in order. If this one doesn't begin with a
            whole picture, their end is decoded first, but not given.
        analysed: Says that the pictures are only for analysis, in this framing. A video then
            leaves out the frames that analysis would drop, and shows an idle scene by its key
            frames.
    """
    if fps is not None and not 0 < fps < math.inf:
        raise ValueError(f"fps must be a positive number, not {fps}")

    # Each kind is imported only when it is needed, since FFmpeg and Pillow are slow to load.
    with reading(path):
        if path.is_dir():
            from .pictures.folder import FrameFolder

            return FrameFolder(path, fps=fps, colour=colour)
        check_file(path)
    refuse_unsupported(path)

    if path.suffix.lower() == ".npy":
        from .pictures.array import FrameArray

        return FrameArray.of_file(path, fps=fps, colour=colour)

    if is_picture(path.name):
        from .pictures.image import Still
        from .pictures.stack import Stack, is_stack

        return Stack(path, fps=fps, colour=colour) if is_stack(path) else Still(path)

    from .video.file import VideoFile

    return VideoFile(
        path, fps=fps, threads=threads, colour=colour, skip=skip, after=after, analysed=analysed
    )
