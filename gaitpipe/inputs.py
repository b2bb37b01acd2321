"""Find the clips in the files and folders that a user names."""

import glob
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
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

# fmt: off
VIDEO_SUFFIXES = (
    ".3g2", ".3gp", ".asf", ".avi", ".dav", ".dv", ".f4v", ".flv", ".h264", ".h265", ".hevc",
    ".m2t", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg",
    ".mts", ".mxf", ".ogv", ".qt", ".ts", ".vob", ".webm", ".wmv", ".y4m", ".264", ".265",
)
# fmt: on
WALK_SUFFIX = ".npz"
EXPORTED_WALK = "walk.npz"
"""The walk file inside a folder of exported silhouettes."""
IGNORE_MARKER = ".gaitpipe-ignore"
"""A folder that holds a file of this name is passed over in searches."""
UNGROUPED = "ungrouped"
"""The folder of walks that fit no group.

Its marker holds this word, which means that the marker lapses if the folder is renamed.
"""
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
_FEWEST_FRAMES = 2
_FEWEST_FRAMES_BESIDE_CLIPS = 10
_FEWEST_FRAMES_PER_NEIGHBOUR = 3
"""Fewer pictures than these, beside other clips or folders, are only their posters or previews."""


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
        """The path of the clip's `first_folder`, or of the clip itself if it lies in none."""
        upwards = [self.path, *self.path.parents]
        return upwards[len(self.relative.parts) - 1]


def find_clips(
    inputs: Iterable[Path], *, exclude: Iterable[str | os.PathLike[str]] = ()
) -> list[Clip]:
    """Return the clips in `inputs`, in the order given and in natural order within each folder.

    An input that is missing or holds nothing is returned as a clip too, and so is a folder that
    can't be listed. Reading it then gives the cause, while the other clips are still done.

    Args:
        exclude: Files and folders to pass over in searches, such as the output folder.
    """
    excluded = {real_path(Path(path)) for path in exclude}
    if os.name == "nt":
        inputs = expand_wildcards(inputs)
    clips: dict[Path, Clip] = {}
    for given in inputs:
        root = without_password(given)
        found = []
        if os.path.isdir(root):  # noqa: PTH112
            found = list(_Search(root, excluded).clips_in(root))
        for path in found or [root]:
            clips.setdefault(path.absolute(), _clip(path, root))
    return list(clips.values())


def content_digest(path: Path) -> str:
    """Return the SHA-256 of a file, or of a folder's frames and their spacing. Names don't count.

    Raises:
        UnreadableError: The file is missing, empty or can't be read.
    """
    with reading(path):
        if not path.is_dir():
            check_file(path)
            return _file_digest(path)
        sequences = list_sequences(path)
        names = sequences[0] if sequences else []
        digest = hashlib.sha256()
        for name, tick in zip(names, frame_ticks(names), strict=True):
            digest.update(f"{tick} {_frame_digest(path / name)}\n".encode())
        return digest.hexdigest()


def without_password(path: Path) -> Path:
    """Hide the password, if a camera's address was given as an input by mistake.

    It is refused later, and no record or message of that may show the password.
    """
    if is_address(path) and not os.path.lexists(path):
        return Path(public(str(path)))
    return path


def real_path(path: Path) -> Path:
    """Like `Path.resolve`, but it doesn't raise on a link to itself."""
    return Path(os.path.realpath(path))


class _Search:
    """The search of one input that is a folder. It enters no folder twice."""

    def __init__(self, root: Path, excluded: set[Path]) -> None:
        self._root = root
        self._real_root = real_path(root)
        self._excluded = excluded
        self._visited = {self._real_root}

    def clips_in(self, folder: Path) -> Iterator[Path]:
        if len(folder.parts) - len(self._root.parts) > DEEPEST:
            problem = f"has folders more than {DEEPEST} deep. Move its clips higher up."
            raise GaitpipeError(f"{self._root} {problem}", "too_deep")
        listing = next(os.walk(folder), None)
        if listing is None:
            yield folder  # Reading it will tell why it can't be listed.
            return
        _, folder_names, file_names = listing
        if IGNORE_MARKER in file_names and folder != self._root and _marker_applies(folder):
            return

        subfolders = _without_junk(folder_names)
        is_clip, clip_files = _sort_files(folder, _without_junk(file_names), len(subfolders))
        if is_clip:
            yield folder
        for name in sorted(subfolders | clip_files, key=natural_key):
            path = folder / name
            if name in subfolders:
                yield from self._clips_in_subfolder(path)
            elif not self._is_excluded(path):
                yield path

    def _clips_in_subfolder(self, folder: Path) -> Iterator[Path]:
        real = real_path(folder)
        if real in self._excluded or real in self._visited:
            return
        if folder.is_symlink():
            if real.is_relative_to(self._real_root):
                return  # It will be found under its own name.
            if self._real_root.is_relative_to(real):
                return  # It leads above the input, and so in a loop.
        self._visited.add(real)
        yield from self.clips_in(folder)

    def _is_excluded(self, file: Path) -> bool:
        # Resolving a path takes time, which most searches can save.
        return bool(self._excluded) and real_path(file) in self._excluded


def _marker_applies(folder: Path) -> bool:
    """Whether a folder's `IGNORE_MARKER` still holds. See `UNGROUPED`."""
    try:
        marker = (folder / IGNORE_MARKER).read_bytes()
    except OSError:
        return True
    has_lapsed = marker == UNGROUPED.encode() and folder.name != UNGROUPED
    return not has_lapsed


def _without_junk(names: list[str]) -> set[str]:
    return {name for name in names if not name.startswith(".")} - SYSTEM_FOLDERS


def _sort_files(folder: Path, files: set[str], subfolder_count: int) -> tuple[bool, set[str]]:
    """Return whether the folder's pictures are one clip, and the files that are each a clip."""
    videos = _ending_in(VIDEO_SUFFIXES, files)
    if videos:
        files = {name for name in files if not _RECORDERS_STILL.fullmatch(name)}
    walk_files = _ending_in(WALK_SUFFIX, files)
    clips = videos | walk_files | _stacks(folder, files) | _arrays_of_frames(folder, files)

    # An exported walk's file belongs to the frames beside it, if they are there.
    other_clips = clips - {EXPORTED_WALK}
    neighbours = subfolder_count + len(other_clips)
    fewest = _FEWEST_FRAMES
    if neighbours:
        fewest = max(_FEWEST_FRAMES_BESIDE_CLIPS, _FEWEST_FRAMES_PER_NEIGHBOUR * neighbours)
    if any(len(sequence) >= fewest for sequence in find_sequences(files - clips)):
        return True, other_clips
    return False, clips


def _ending_in(suffixes: str | tuple[str, ...], files: set[str]) -> set[str]:
    return {name for name in files if name.lower().endswith(suffixes)}


def _stacks(folder: Path, files: set[str]) -> set[str]:
    """Return the GIFs and TIFFs that each hold a whole clip."""
    candidates = _ending_in(STACK_SUFFIXES, files)
    if not candidates:
        return set()
    from .stages.decode.pictures.stack import is_stack

    stacks = set()
    for series in find_sequences(candidates):
        # Opening every file of a numbered series would be slow, so its ends speak for all of it.
        if is_stack(folder / series[0]) or is_stack(folder / series[-1]):
            stacks.update(series)
    return stacks


def _arrays_of_frames(folder: Path, files: set[str]) -> set[str]:
    candidates = _ending_in(".npy", files)
    if not candidates:
        return set()
    from .stages.decode.pictures.array import holds_frames

    return {name for name in candidates if holds_frames(folder / name)}


def expand_wildcards(inputs: Iterable[Path]) -> Iterator[Path]:
    """Do what a shell does elsewhere, since Windows leaves `~` and wildcards to each program.

    No file there can have a wildcard in its name, but it can have square brackets.
    """
    for given in inputs:
        path = os.path.expanduser(given)  # noqa: PTH111
        matches = []
        if "*" in path or "?" in path:
            matches = glob.glob(path.replace("[", "[[]"))  # noqa: PTH207
        for match in sorted(matches, key=natural_key) or [path]:
            yield Path(match)


def _clip(path: Path, root: Path) -> Clip:
    if path == root:
        # The input may be given as `.` or `..`, which are no names.
        name = Path(os.path.normpath(path.absolute())).name
        return Clip(path, Path(name), picked=True)
    relative = path.relative_to(root)
    has_first_folder = len(relative.parts) > 1 or os.path.isdir(path)  # noqa: PTH112
    return Clip(path, relative, relative.parts[0] if has_first_folder else None)


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _frame_digest(path: Path) -> str:
    """A frame that can't be read is a gap in the clip, not the end of it."""
    try:
        return _file_digest(path) if path.is_file() else ""
    except OSError:
        return ""
