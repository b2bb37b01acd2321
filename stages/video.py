"""A whole clip as arrays, for those who call the stages one by one."""

from os import PathLike
from pathlib import Path

import numpy as np

from .arrays import Floats, Gray
from .decode import open_footage


def read_video(path: str | PathLike[str]) -> tuple[Gray, Floats]:
    """Return a clip's pictures, as uint8 (n, rows, columns, 3) in RGB, and their times in seconds.

    This holds the whole clip in memory, which the pipeline never does. Ten seconds of 1080p take
    about 2 GB.
    """
    frames = list(open_footage(Path(path), colour=True))
    pictures = np.stack([frame.picture for frame in frames])
    times = np.array([frame.time for frame in frames])
    return pictures, times
