"""Find the clips in the files and folders that a user names."""

import glob
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .addresses import public
from .errors import GaitpipeError
from .stages.decode.footage import check_file, is_address, reading
from .stages.decode.pictures.numbering import (
    STACK_SUFFIXES,
    find_sequences,
    frame_ticks,
    list_sequences,
    natural_key,
)

VIDEO_SUFFIXES = (
    *(
        ".3g2",
        ".3gp",
        ".asf",
        ".avi",
        ".dav",
        ".dv",
        ".f4v",
        ".flv",
        ".h264",
        ".h265",
        ".hevc",
        ".m2t",
    ),
    *(
        ".m2ts",
        ".m2v",
        ".m4v",
        ".mjpeg",
        ".mjpg",
        ".mkv",
        ".mov",
        ".mp4",
        ".mpeg",
        ".mpg",
        ".mts",
        ".mxf",
    ),
    *(".ogv", ".qt", ".ts", ".vob", ".webm", ".wmv", ".y4m", ".264", ".265"),
)
WALK_SUFFIX = ".npz"
EXPORTED_WALK = "walk.npz"
"""The walk file inside a folder of exported silhouettes."""
IGNORE_MARKER = ".gaitpipe-ignore"
"""A folder that holds a file of this name is passed over in searches."""
UNGROUPED = "ungrouped"
"""The folder of walks that fit no group. Its marker holds this word, and lapses if the folder is renamed."""
SYSTEM_FOLDERS = {
    "__MACOSX",
    "@eaDir",
    "#recycle",
    "$RECYCLE.BIN",
    "System Volume Information",
    "lost+found",
}
DEEPEST = 100
"""How many folders deep an input is searched."""

_RECORDERS_STILL = re.compile(r"([0-9]+-(capture|analyse)|([0-9]+-)?[0-9]{14}-[0-9]+m?)\.jpg")
"""How ZoneMinder and Motion name the frames that they save beside an event's video."""
_FEWEST_FRAMES_IN_COMPANY = 10


@dataclass(frozen=True)
class Clip:
    """A video, a stack or folder of frames or masks, or a walk file."""

    path: Path
    relative: Path
    """Its path under the input it was found in, or just its name if it is that input itself."""
    first_folder: str | None = None
    """The first-level folder of that input which holds it, or which it is. It names the person."""
    picked: bool = False
    """Whether it is an input itself, not something found in one."""

    @property
    def is_stored_walk(self) -> bool:
        """Whether it is a walk file or an exported walk, as opposed to footage."""
        if os.path.isdir(self.path):  # noqa: PTH112
            return os.path.lexists(self.path / EXPORTED_WALK)
        return self.path.suffix.lower() == WALK_SUFFIX

    @property
    def first_folder_path(self) -> Path:
        return (self.path, *self.path.parents)[len(self.relative.parts) - 1]


def find_clips(
    inputs: Iterable[Path], *, exclude: Iterable[str | os.PathLike[str]] = ()
) -> list[Clip]:
    """Return the clips in `inputs`, in the order given and in natural order within each folder.

    An input that is missing or holds nothing, and a folder that can't be listed, are returned as clips too:
    reading them gives an unreadable outcome with the cause, while the other clips are still done.

    Args:
        exclude: Files and folders to pass over in searches, such as the output folder.
    """
    excluded = {real_path(Path(path)) for path in exclude}
    clips: dict[Path, Clip] = {}
    for root in map(without_password, _expanded(inputs) if os.name == "nt" else inputs):
        found = list(_search(root, excluded)) if os.path.isdir(root) else []  # noqa: PTH112
        for path in found or [root]:
            clips.setdefault(path.absolute(), _clip(path, root))
    return list(clips.values())


def content_digest(path: Path) -> str:
    """Return the SHA-256 of a file, or of a folder's frames and their spacing, whatever they are called.

    Raises:
        UnreadableError: The file is missing, empty or can't be read.
    """
    with reading(path):
        if not path.is_dir():
            check_file(path)
            return _file_digest(path)
        digest = hashlib.sha256()
        for sequence in list_sequences(path)[:1]:
            for name, tick in zip(sequence, frame_ticks(sequence), strict=True):
                digest.update(f"{tick} {_frame_digest(path / name)}\n".encode())
        return digest.hexdigest()


def _search(root: Path, excluded: set[Path]) -> Iterator[Path]:
    """Yield the clips in one input that is a folder."""
    top = real_path(root)
    visited = {top}

    def clips_in(folder: Path) -> Iterator[Path]:
        if len(folder.parts) - len(root.parts) > DEEPEST:
            message = f"{root} has folders more than {DEEPEST} deep. Move its clips higher up."
            raise GaitpipeError(message, "too_deep")
        if (listing := next(os.walk(folder), None)) is None:
            yield folder
            return
        _, subfolders, names = listing
        if IGNORE_MARKER in names and folder != root and _is_marked(folder):
            return
        folders, files = _without_junk(subfolders), _without_junk(names)
        holds_frames, clips = _sort_files(folder, files, folders=len(folders))
        if holds_frames:
            yield folder
        for name in sorted(folders | clips, key=natural_key):
            path = folder / name
            if name in folders and enters(path):
                yield from clips_in(path)
            elif name in clips and not (excluded and real_path(path) in excluded):
                yield path

    def enters(folder: Path) -> bool:
        real = real_path(folder)
        # What a link inside the tree leads to is found under its own name; a link above the tree is a loop.
        leads_back = folder.is_symlink() and (real.is_relative_to(top) or top.is_relative_to(real))
        if leads_back or real in excluded or real in visited:
            return False
        visited.add(real)
        return True

    return clips_in(root)


def _without_junk(names: list[str]) -> set[str]:
    return {name for name in names if not name.startswith(".")} - SYSTEM_FOLDERS


def _sort_files(folder: Path, files: set[str], *, folders: int) -> tuple[bool, set[str]]:
    """Return whether the folder's pictures are a clip together, and the files that are clips alone."""
    if videos := {name for name in files if name.lower().endswith(VIDEO_SUFFIXES)}:
        files = {name for name in files if not _RECORDERS_STILL.fullmatch(name)}
    clips = videos | {name for name in files if name.lower().endswith(WALK_SUFFIX)}
    # The ends of a numbered series of GIFs or TIFFs speak for all of it.
    for series in find_sequences(name for name in files if name.lower().endswith(STACK_SUFFIXES)):
        from .stages.decode.pictures.stack import is_stack

        clips.update(
            series if is_stack(folder / series[0]) or is_stack(folder / series[-1]) else ()
        )
    if arrays := [name for name in files if name.lower().endswith(".npy")]:
        from .stages.decode.pictures.array import holds_frames

        clips.update(name for name in arrays if holds_frames(folder / name))

    # A few pictures in the company of clips and folders are their posters or previews.
    company = folders + len(clips - {EXPORTED_WALK})
    frames = max(map(len, find_sequences(files - clips)), default=0)
    if frames >= (max(_FEWEST_FRAMES_IN_COMPANY, 3 * company) if company else 2):
        return True, clips - {EXPORTED_WALK}
    return False, clips


def without_password(path: Path) -> Path:
    """A camera's address is no input, but no record or message may show the password."""
    return Path(public(str(path))) if is_address(path) and not os.path.lexists(path) else path


def _expanded(inputs: Iterable[Path]) -> Iterator[Path]:
    """Windows leaves wildcards to each program. No file there can have one in its name."""
    for path in map(os.path.expanduser, inputs):
        matches = glob.glob(path.replace("[", "[[]")) if {"*", "?"} & set(path) else []  # noqa: PTH207
        yield from map(Path, sorted(matches, key=natural_key) or [path])


def _is_marked(folder: Path) -> bool:
    with suppress(OSError):
        return (
            folder / IGNORE_MARKER
        ).read_bytes() != UNGROUPED.encode() or folder.name == UNGROUPED
    return True


def _clip(path: Path, root: Path) -> Clip:
    if path == root:
        return Clip(path, Path(Path(os.path.normpath(path.absolute())).name), picked=True)
    relative = path.relative_to(root)
    in_folder = len(relative.parts) > 1 or os.path.isdir(path)  # noqa: PTH112
    return Clip(path, relative, relative.parts[0] if in_folder else None)


def real_path(path: Path) -> Path:
    """Unlike `Path.resolve`, this doesn't raise on a link to itself."""
    return Path(os.path.realpath(path))


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _frame_digest(path: Path) -> str:
    """A frame that can't be read is a gap in the clip, not the end of it."""
    with suppress(OSError):
        return _file_digest(path) if path.is_file() else ""
    return ""
