"""The app's private folder, and receiving a job's files into it, within stated limits."""

import glob
import os
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import anyio
from filelock import FileLock, Timeout

from ..batch import Runner
from ..errors import GaitpipeError
from ..inputs import EXPORTED_WALK, IGNORE_MARKER, VIDEO_SUFFIXES, WALK_SUFFIX, Clip
from ..output.files import make_folder
from ..output.manifest import RECORD
from ..stages.decode.pictures.numbering import is_picture, natural_key
from ..stages.reason import Reason

MOST_GIGABYTES = 10
"""For all the files of one job: some hours of 1080p, and little enough that a wrong folder is caught."""
MOST_FILES = 50_000
MOST_LEVELS = 20
_LONGEST_NAME = 255
"""In bytes, as most file systems have it."""
_LOCK = ".gaitpipe-app-lock"
"""Marks a folder as a workspace, and is held for as long as its app runs."""
_SEARCHED_FOR = (*VIDEO_SUFFIXES, WALK_SUFFIX, RECORD)

_EMPTY_FOLDER = Reason("empty_folder", "This folder holds no files. Put the clips in it.")
_NOT_SENT = Reason(
    "not_sent", "The browser couldn't read this file. Check that you can still open it."
)
_LONE_PICTURE = Reason(
    "lone_picture",
    "One picture can't show a walk. Give a video, or a folder of its numbered frames.",
)
_PASSED_OVER = Reason(
    "passed_over",
    "This is a hidden file, a system's, or one that gaitpipe made. If it is a clip, choose it by itself.",
)


@contextmanager
def workspace(gallery: Path) -> Iterator[Path]:
    """Yield a new folder that is deleted afterwards, having deleted those of apps that were killed.

    It lies beside the gallery, so that footage stays on the disk that the user chose for biometric data.
    """
    parent, prefix = gallery.absolute().parent, f"{gallery.name}-app-"
    for lock in parent.glob(f"{glob.escape(prefix)}*/{_LOCK}"):
        # Another user's workspace can't be locked, and is theirs to clear.
        with suppress(Timeout, PermissionError):
            with FileLock(lock, timeout=0, mode=0o600):
                pass
            delete(lock.parent)
    try:
        folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
    except OSError as error:
        raise GaitpipeError(
            f"The app needs a folder for uploads beside {gallery}, and can't make one ({error.strerror}). "
            "Make the gallery's folder writable, or work on a copy."
        ) from error
    try:
        with FileLock(folder / _LOCK, mode=0o600):
            (folder / IGNORE_MARKER).touch(0o600)
            yield folder
    finally:
        delete(folder)


def delete(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


class Uploads:
    """The files lie in the folders that they came in, since those may name people or hold frames."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.size = 0
        self.receiving = 0
        """How many files are arriving at this moment."""
        self.top_folders: frozenset[str] = frozenset()
        self._stored: set[Path] = set()
        self._absent: dict[Path, Reason] = {}
        """What was chosen but brought no content, and why. It too gets a line in the results."""
        self._last_arrival = time.monotonic()

    def __len__(self) -> int:
        return len(self._stored) + len(self._absent)

    @property
    def silence(self) -> float:
        """Seconds since anything arrived."""
        return time.monotonic() - self._last_arrival

    def note_absent(self, name: str) -> None:
        """Note an empty folder, whose name ends in `/`, or else a file that couldn't be sent."""
        self._absent[self._admit(name, 0)] = _EMPTY_FOLDER if name.endswith("/") else _NOT_SENT

    async def receive(self, name: str, chunks: AsyncIterator[bytes], *, declared_size: int) -> None:
        """Store a file under `name`, with `/` between its parts. One that fails leaves nothing."""
        path = self._admit(name, declared_size)
        received = 0
        self.receiving += 1
        try:
            make_folder(path.parent)
            path.touch(0o600, exist_ok=False)
            try:
                async with await anyio.open_file(path, "r+b") as file:
                    async for chunk in chunks:
                        self._check_limits(len(chunk))
                        self.size, received = self.size + len(chunk), received + len(chunk)
                        self._last_arrival = time.monotonic()
                        await file.write(chunk)
            except BaseException:
                self.size -= received
                path.unlink(missing_ok=True)
                raise
            self._stored.add(path)
        except FileExistsError as error:
            raise GaitpipeError(
                f"Two files are called {name}. Rename one.", "duplicate_file"
            ) from error
        except OSError as error:
            raise GaitpipeError(
                f"{name} can't be stored ({error.strerror}). Check the free space beside the gallery."
            ) from error
        finally:
            self.receiving -= 1

    def survey(self) -> dict[Clip, Reason | None]:
        """Everything that was sent, as clips in their order, each with any reason not to read it.

        A search passes over a file whose name isn't a video's. Here it is tried, as if chosen by itself.
        """
        stored = self._stored.copy()
        pictures = Counter(path.parent for path in stored if is_picture(path.name))
        searched = (clip.path for clip in Runner().clips(self.folder))
        found = {path for path in searched if path in stored or pictures[path] > 1}
        reasons: dict[Path, Reason | None] = dict(self._absent)
        for path in stored - found:
            if path.parent in found and (is_picture(path.name) or path.name == EXPORTED_WALK):
                continue
            was_seen = path.parent != self.folder and path.name.lower().endswith(_SEARCHED_FOR)
            reasons[path] = (
                _LONE_PICTURE if is_picture(path.name) else _PASSED_OVER if was_seen else None
            )
        paths = sorted(
            {*found, *reasons}, key=lambda path: [natural_key(part) for part in path.parts]
        )
        return {self._clip(path): reasons.get(path) for path in paths}

    def sibling_folders(self) -> list[str]:
        """The folders into which the files first branch. Each may be another person's."""
        folders = {path.parent for path in self._stored.copy()}
        depth = len(Path(os.path.commonpath(folders or [self.folder])).parts)
        return sorted({folder.parts[depth] for folder in folders if len(folder.parts) > depth})

    def given_name(self, path: Path) -> str:
        """What the user calls a stored file or folder."""
        return path.name if path == self.folder else path.relative_to(self.folder).as_posix()

    def delete_folder(self, name: str) -> None:
        folder = self.folder / name
        for path in [*self._stored, *self._absent]:
            if path.is_relative_to(folder):
                self._stored.discard(path)
                self._absent.pop(path, None)
        delete(folder)

    def _clip(self, path: Path) -> Clip:
        relative = Path(self.given_name(path))
        is_file = path in self._stored or self._absent.get(path) is _NOT_SENT
        if path == self.folder or (path.parent == self.folder and is_file):
            return Clip(path, relative, picked=True)
        return Clip(path, relative, relative.parts[0])

    def _admit(self, name: str, size: int) -> Path:
        self._check_limits(size)
        path = self._place(name.removesuffix("/"))
        if "/" in name:
            self.top_folders |= {name.partition("/")[0]}
        self._last_arrival = time.monotonic()
        return path

    def _place(self, name: str) -> Path:
        parts = name.split("/")
        # On Windows a part can also leave the folder by a backslash or a drive letter.
        if "\0" in name or not all(part.strip(". ") and Path(part).name == part for part in parts):
            raise GaitpipeError(f"{name!r} is not a path such as folder/clip.mp4.", "bad_path")
        if (
            len(parts) > MOST_LEVELS
            or max(len(os.fsencode(part)) for part in parts) > _LONGEST_NAME
        ):
            raise GaitpipeError(
                f"{parts[-1]:.100} lies over {MOST_LEVELS} folders deep, or has too long a name. "
                "Move or rename it.",
                "bad_path",
            )
        return self.folder.joinpath(*parts)

    def _check_limits(self, more_bytes: int) -> None:
        if self.size + more_bytes > MOST_GIGABYTES * 10**9 or len(self) >= MOST_FILES:
            raise GaitpipeError(
                f"That is over the limit of {MOST_GIGABYTES} GB or {MOST_FILES:,} files at a time. "
                "Send fewer clips, or shorter ones.",
                "too_large",
            )
