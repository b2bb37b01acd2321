"""What every kind of footage provides, and how reading it fails."""

import re
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..arrays import Gray
from ..chroma import Chroma
from ..reason import ReasonedError

MAX_PIXELS = 36_000_000
"""The largest picture that is decoded: a little more than 8K video."""
USUAL_RATE = 25.0
"""Frames a second, assumed where nothing states the rate."""

_SCHEME = re.compile(r"(.*=)?[a-z][a-z0-9+]+:", re.IGNORECASE)
"""A camera's address may have a name before it, as in `door=rtsp:`."""

_ARCHIVE = "archive", "an archive. Please unpack it, and give the folder."
_PICKLE = (
    "pickle",
    "a pickle, which stays unread because loading one can run any code. If you trust it, load it in Python "
    "and save its masks with numpy.save, or as numbered PNGs.",
)
_KINDS = {
    **dict.fromkeys(
        (".7z", ".bz2", ".gz", ".rar", ".tar", ".tgz", ".xz", ".zip", ".zst"), _ARCHIVE
    ),
    **dict.fromkeys((".pickle", ".pkl"), _PICKLE),
}
_MOST_SEARCHED = 2000
"""Entries of a folder without clips that are looked at for a better reason."""


class DecodedFrame(NamedTuple):
    time: float
    """Seconds from the first frame."""
    picture: Gray
    """Upright, with square pixels. It may be a read-only view with padded rows."""
    chroma: Chroma | None = None
    """The colour that goes with a grey picture, if the footage has any. It too may be a view."""


class Footage(ABC):
    """Frames in strictly increasing time. Every iteration of a file or folder reads it afresh."""

    is_masks: bool = False
    """Whether the pictures are masks, which may differ in size, rather than photographs, which don't."""
    damage: str | None = None
    """What kept a part of the footage from being read. Known once it has been iterated to its end."""
    rate_known: bool = True
    """False if neither the footage nor the user states a frame rate, so that times assume `USUAL_RATE`."""
    recorded: datetime | None = None
    """The wall-clock time at time 0, with its offset from UTC, if anything tells it."""

    @abstractmethod
    def __iter__(self) -> Iterator[DecodedFrame]: ...


class UnreadableError(ReasonedError):
    """Nothing can be read from a file or folder. The message gives its name, the cause and the remedy."""

    @classmethod
    def of(cls, path: Path, problem: str, *, code: str = "unreadable") -> "UnreadableError":
        return cls(f"{path.absolute().name} {problem}", code)


class TooLargeError(UnreadableError):
    """A picture has more than `MAX_PIXELS`."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report the operating system's refusals to read `path` as `UnreadableError`."""
    try:
        yield
    except OSError as error:
        if is_address(path):
            sentence = "a URL is not a file. Download the video first, or watch the address as a live camera."
            raise UnreadableError(sentence, "address") from error
        if isinstance(error, FileNotFoundError):
            raise UnreadableError.of(
                path, "does not exist. Check the path.", code="missing"
            ) from error
        problem = f"can't be read ({error.strerror or error}). Check its path and permissions."
        raise UnreadableError.of(path, problem) from error


def is_address(path: Path) -> bool:
    """Whether a path looks as if it had been made from a URL."""
    return any(map(_SCHEME.fullmatch, path.parts[:-1]))


def check_file(path: Path) -> None:
    """Refuse anything but a readable file with content. Opening a pipe or a device could block for ever."""
    with reading(path):
        if not stat.S_ISREG(path.stat().st_mode):
            raise UnreadableError.of(
                path, "is not a regular file. Save the recording to a file first."
            )
        with path.open("rb") as file:
            if not file.read(1):
                raise UnreadableError.of(path, "is empty. Copy or record it again.")


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise too_large(path, size=f"{width}x{height} ")


def too_large(path: Path, *, size: str = "") -> UnreadableError:
    limit = f"{MAX_PIXELS // 10**6} megapixels"
    problem = f"has {size}pictures, over the limit of {limit}. Scale it to 8K or less."
    return TooLargeError.of(path, problem, code="too_large")


def refuse_unread(path: Path) -> None:
    """Say what to do with the kinds of file in which data sets come, but which are not read."""
    if kind := _KINDS.get(path.suffix.lower()):
        raise UnreadableError.of(path, f"is {kind[1]}", code=kind[0])


def refuse_unread_contents(folder: Path) -> None:
    for path in islice(folder.rglob("*"), _MOST_SEARCHED):
        if kind := _KINDS.get(path.suffix.lower()):
            raise UnreadableError.of(
                folder, f"holds no clip, but {path.name} is {kind[1]}", code=kind[0]
            )
