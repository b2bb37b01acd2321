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
from ..reason import Reason, ReasonedError

MAX_PIXELS = 36_000_000
"""The largest picture that is decoded: a little more than 8K video."""
USUAL_RATE = 25.0
"""Frames a second, assumed where nothing states the rate."""

_SCHEME = re.compile(r"(.*=)?[a-z][a-z0-9+]+:", re.IGNORECASE)
"""A camera's address may have a name before it, as in `door=rtsp:`."""

_ARCHIVE = Reason("archive", "an archive. Please unpack it, and give the folder.")
_PICKLE = Reason(
    "pickle",
    "a pickle, which stays unread because loading one can run any code. If you trust it, "
    "load it in Python and save its masks with numpy.save, or as numbered PNGs.",
)
_ARCHIVE_SUFFIXES = (".7z", ".bz2", ".gz", ".rar", ".tar", ".tgz", ".xz", ".zip", ".zst")
_PICKLE_SUFFIXES = (".pickle", ".pkl")
_MOST_SEARCHED = 2000
"""In a folder without clips, so many entries are searched for an archive or a pickle."""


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
    """Whether the pictures are masks. Unlike photographs, those may differ in size."""
    damage: str | None = None
    """What kept a part of the footage from being read. It is known once the end is reached."""
    rate_known: bool = True
    """False if neither the footage nor the user states a frame rate. `USUAL_RATE` is then used."""
    recorded: datetime | None = None
    """The wall-clock time at time 0, with its offset from UTC, if anything tells it."""

    @abstractmethod
    def __iter__(self) -> Iterator[DecodedFrame]: ...


class UnreadableError(ReasonedError):
    """Nothing can be read from a file or folder. The message gives its name, cause and remedy."""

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
            raise UnreadableError(
                "a URL is not a file. "
                "Download the video first, or watch the address as a live camera.",
                "address",
            ) from error
        if isinstance(error, FileNotFoundError):
            problem = "does not exist. Check the path."
            raise UnreadableError.of(path, problem, code="missing") from error
        problem = f"can't be read ({error.strerror or error}). Check its path and permissions."
        raise UnreadableError.of(path, problem) from error


def is_address(path: Path) -> bool:
    """Whether a path looks as if it had been made from a URL."""
    return any(_SCHEME.fullmatch(folder) for folder in path.parts[:-1])


def check_file(path: Path) -> None:
    """Refuse anything but a readable file with content. Opening a pipe could block for ever."""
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


def refuse_unsupported(path: Path) -> None:
    """Refuse an archive or a pickle, in which data sets often come, and say what to do with it."""
    kind = _unsupported_kind(path)
    if kind is not None:
        raise UnreadableError.of(path, f"is {kind}", code=kind.code)


def refuse_unsupported_contents(folder: Path) -> None:
    """Refuse a folder that has no clips, if an archive or a pickle in it may be the reason."""
    for path in islice(folder.rglob("*"), _MOST_SEARCHED):
        kind = _unsupported_kind(path)
        if kind is not None:
            problem = f"holds no clip, but {path.name} is {kind}"
            raise UnreadableError.of(folder, problem, code=kind.code)


def _unsupported_kind(path: Path) -> Reason | None:
    suffix = path.suffix.lower()
    if suffix in _ARCHIVE_SUFFIXES:
        return _ARCHIVE
    if suffix in _PICKLE_SUFFIXES:
        return _PICKLE
    return None
