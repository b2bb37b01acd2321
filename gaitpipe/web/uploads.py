"""Receive a job's files within stated limits, and say which of them are clips."""

import os
import time
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import anyio

from ..batch import Runner
from ..errors import GaitpipeError
from ..inputs import EXPORTED_WALK, VIDEO_SUFFIXES, WALK_SUFFIX, Clip
from ..output.files import make_folder
from ..output.manifest import RECORD
from ..stages.decode.pictures.numbering import is_picture, natural_key
from ..stages.reason import Reason
from .stored_names import given_name, stored_name
from .workspace import delete

MOST_GIGABYTES = 10
"""For all of a job's files: some hours of 1080p, yet little enough to catch a wrong folder."""
MOST_FILES = 50_000
MOST_LEVELS = 20
_LONGEST_NAME = 255
"""In bytes, as most file systems have it."""
_SEARCHED_FOR = (*VIDEO_SUFFIXES, WALK_SUFFIX, RECORD)
"""The endings of the files that a search for clips takes, unless it has a reason not to."""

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
    "This is a hidden file, a system's, or one that gaitpipe made. "
    "If it is a clip, choose it by itself.",
)


class Uploads:
    """One job's files. They keep their folders, since those may name people or hold frames."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.size = 0
        """Bytes received."""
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
    def idle_seconds(self) -> float:
        """The time since anything arrived."""
        return time.monotonic() - self._last_arrival

    def note_absent(self, name: str) -> None:
        """Note an empty folder, whose name ends in `/`, or else a file that couldn't be sent."""
        path = self._admit(name, size=0)
        self._absent[path] = _EMPTY_FOLDER if name.endswith("/") else _NOT_SENT

    async def receive(self, name: str, chunks: AsyncIterator[bytes], *, declared_size: int) -> None:
        """Store a file under `name`, with `/` between its parts. One that fails leaves nothing."""
        path = self._admit(name, declared_size)
        self.receiving += 1
        try:
            make_folder(path.parent)
            path.touch(0o600, exist_ok=False)
            await self._fill(path, chunks)
            self._stored.add(path)
        except FileExistsError as error:
            raise GaitpipeError(
                f"Two files are called {name}. Rename one.", "duplicate_file"
            ) from error
        except OSError as error:
            raise GaitpipeError(
                f"{name} can't be stored ({error.strerror}). "
                "Check the free space beside the gallery."
            ) from error
        finally:
            self.receiving -= 1

    async def _fill(self, path: Path, chunks: AsyncIterator[bytes]) -> None:
        received = 0
        try:
            async with await anyio.open_file(path, "r+b") as file:
                async for chunk in chunks:
                    self._check_limits(len(chunk))
                    self.size += len(chunk)
                    received += len(chunk)
                    self._last_arrival = time.monotonic()
                    await file.write(chunk)
        except BaseException:
            self.size -= received
            path.unlink(missing_ok=True)
            raise

    def survey(self) -> dict[Clip, Reason | None]:
        """Return all that was sent, as clips in their order, each with any reason not to read it.

        A search for clips skips a file whose name isn't a video's. Here such a file is tried, as if
        it had been chosen by itself.
        """
        stored = self._stored.copy()
        clip_paths = self._search(stored)
        reasons: dict[Path, Reason | None] = dict(self._absent)
        for path in stored - clip_paths:
            may_be_part_of_a_clip = is_picture(path.name) or path.name == EXPORTED_WALK
            if not (may_be_part_of_a_clip and path.parent in clip_paths):
                reasons[path] = self._reason_not_to_read(path)
        paths = sorted(clip_paths | reasons.keys(), key=_natural_order)
        return {self._clip(path): reasons.get(path) for path in paths}

    def _search(self, stored: set[Path]) -> set[Path]:
        """Return the whole files, and the folders of several frames, that a search finds."""
        pictures_in = Counter(path.parent for path in stored if is_picture(path.name))
        paths = [clip.path for clip in Runner().clips(self.folder)]
        return {path for path in paths if path in stored or pictures_in[path] > 1}

    def _reason_not_to_read(self, path: Path) -> Reason | None:
        """Say why a file that the search skipped is not worth trying, if it isn't."""
        if is_picture(path.name):
            return _LONE_PICTURE
        came_in_a_folder = path.parent != self.folder
        if came_in_a_folder and path.name.lower().endswith(_SEARCHED_FOR):
            return _PASSED_OVER
        return None

    def sibling_folders(self) -> list[str]:
        """Return the folders into which the files first branch. Each may be another person's."""
        folders = {path.parent for path in self._stored.copy()}
        if not folders:
            return []
        depth = len(Path(os.path.commonpath(folders)).parts)
        names = {folder.parts[depth] for folder in folders if len(folder.parts) > depth}
        return sorted(given_name(name) for name in names)

    def given_name(self, path: Path) -> str:
        """Return what the user calls a stored file or folder."""
        if path == self.folder:
            return path.name
        return given_name(path.relative_to(self.folder).as_posix())

    def delete_folder(self, name: str) -> None:
        folder = self.folder / stored_name(name)
        for path in [*self._stored, *self._absent]:
            if path.is_relative_to(folder):
                self._stored.discard(path)
                self._absent.pop(path, None)
        delete(folder)

    def _clip(self, path: Path) -> Clip:
        relative = Path(self.given_name(path))
        is_file = path in self._stored or self._absent.get(path) is _NOT_SENT
        is_loose_file = is_file and path.parent == self.folder
        if is_loose_file or path == self.folder:
            return Clip(path, relative, picked=True)
        return Clip(path, relative, first_folder=relative.parts[0])

    def _admit(self, name: str, size: int) -> Path:
        """Check that one more file may come, and return where it goes."""
        self._check_limits(size)
        path = self._path_for(name.removesuffix("/"))
        top_folder, slash, _ = name.partition("/")
        if slash:
            self.top_folders |= {top_folder}
        self._last_arrival = time.monotonic()
        return path

    def _path_for(self, name: str) -> Path:
        parts = name.split("/")
        if not all(_stays_in_its_folder(part) for part in parts):
            raise GaitpipeError(f"{name!r} is not a path such as folder/clip.mp4.", "bad_path")
        longest = max(len(os.fsencode(part)) for part in parts)
        if len(parts) > MOST_LEVELS or longest > _LONGEST_NAME:
            raise GaitpipeError(
                f"{parts[-1]:.100} lies over {MOST_LEVELS} folders deep, or has too long a name. "
                "Move or rename it.",
                "bad_path",
            )
        return self.folder.joinpath(*map(stored_name, parts))

    def _check_limits(self, more_bytes: int) -> None:
        if self.size + more_bytes > MOST_GIGABYTES * 10**9 or len(self) >= MOST_FILES:
            raise GaitpipeError(
                f"That is over the limit of {MOST_GIGABYTES} GB or {MOST_FILES:,} files at a time. "
                "Send fewer clips, or shorter ones.",
                "too_large",
            )


def _stays_in_its_folder(part: str) -> bool:
    """Whether one part of a path is a plain name, unlike `..`."""
    if "\0" in part or not part.strip(". "):
        return False
    # On Windows a part can also leave the folder by a backslash or a drive letter.
    return Path(part).name == part


def _natural_order(path: Path) -> list[Any]:
    return [natural_key(part) for part in path.parts]
