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
from .stages.decode.numbering import STACK_SUFFIXES, find_sequences, frame_ticks, list_sequences, natural_key

VIDEO_SUFFIXES = (
    *(".3g2", ".3gp", ".asf", ".avi", ".dav", ".dv", ".f4v", ".flv", ".h264", ".h265", ".hevc", ".m2t"),
    *(".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf"),
    *(".ogv", ".qt", ".ts", ".vob", ".webm", ".wmv", ".y4m", ".264", ".265"),
)
WALK_SUFFIX = ".npz"
EXPORTED_WALK = "walk.npz"
"""The walk file inside a folder of exported silhouettes."""
IGNORE_MARKER = ".gaitpipe-ignore"
"""A folder that holds a file of this name is passed over in searches."""
UNGROUPED = "ungrouped"
"""The folder of walks that fit no group. Its marker holds this word, and lapses if the folder is renamed."""
SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information", "lost+found"}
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


def find_clips(inputs: Iterable[Path], *, exclude: Iterable[str | os.PathLike[str]] = ()) -> list[Clip]:
    """Return the clips in `inputs`, in the order given and in natural order within each folder.

    An input that is missing or holds nothing, and a folder that can't be listed, are returned as clips too:
    reading them gives an unreadable outcome with the cause, while the other clips are still done.

    Args:
        exclude: Files and folders to pass over in searches, such as the output folder.
    """
    excluded = {real_path(Path(path)) for path in exclude}
    clips: dict[Path, Clip] = {}
    for root in map(without_password, _expanded(inputs) if os.name == "nt" else inputs):
        found = list(_Search(root, excluded).folder(root)) if os.path.isdir(root) else []  # noqa: PTH112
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


class _Search:
    """One walk through the tree of one input."""

    def __init__(self, root: Path, excluded: set[Path]) -> None:
        self._root = root
        self._real_root = real_path(root)
        self._excluded = excluded
        self._visited = {self._real_root}

    def folder(self, folder: Path) -> Iterator[Path]:
        if len(folder.parts) - len(self._root.parts) > DEEPEST:
            raise GaitpipeError(
                f"{self._root} has folders more than {DEEPEST} deep. Move its clips higher up.", "too_deep"
            )
        try:
            with os.scandir(folder) as listing:
                is_folder = {entry.name: _is_folder(entry) for entry in listing}
        except OSError:
            yield folder
            return
        if IGNORE_MARKER in is_folder and folder != self._root and _is_marked(folder):
            return

        names = [name for name in is_folder if not name.startswith(".") and name not in SYSTEM_FOLDERS]
        files = [name for name in names if not is_folder[name]]
        if any(name.lower().endswith(VIDEO_SUFFIXES) for name in files):
            files = [name for name in files if not _RECORDERS_STILL.fullmatch(name)]
        stacks = _stacks(folder, files) | _arrays(folder, files)
        others = [name for name in names if is_folder[name] or name in stacks or _is_clip_name(name)]
        company = [name for name in others if name != EXPORTED_WALK]
        if _holds_frames([name for name in files if name not in stacks], company=len(company)):
            yield folder
            others = company
        for name in sorted(others, key=natural_key):
            path = folder / name
            if is_folder[name]:
                if self._enters(path):
                    yield from self.folder(path)
            elif not self._excluded or real_path(path) not in self._excluded:
                yield path

    def _enters(self, folder: Path) -> bool:
        real = real_path(folder)
        # What a link inside the tree leads to is found under its own name; a link above the tree is a loop.
        if folder.is_symlink() and (
            real.is_relative_to(self._real_root) or self._real_root.is_relative_to(real)
        ):
            return False
        if real in self._excluded or real in self._visited:
            return False
        self._visited.add(real)
        return True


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
        return (folder / IGNORE_MARKER).read_bytes() != UNGROUPED.encode() or folder.name == UNGROUPED
    return True


def _is_clip_name(name: str) -> bool:
    return name.lower().endswith((*VIDEO_SUFFIXES, WALK_SUFFIX))


def _stacks(folder: Path, files: list[str]) -> set[str]:
    """Return the GIFs and TIFFs that are whole clips. The ends of a numbered series speak for all of it."""
    series = find_sequences(name for name in files if name.lower().endswith(STACK_SUFFIXES))
    if not series:
        return set()
    from .stages.decode.stack import is_stack

    clips = (names for names in series if is_stack(folder / names[0]) or is_stack(folder / names[-1]))
    return {name for names in clips for name in names}


def _arrays(folder: Path, files: list[str]) -> set[str]:
    """Return the NumPy files that hold frames, and not some other array."""
    if not (names := [name for name in files if name.lower().endswith(".npy")]):
        return set()
    from .stages.decode.array import holds_frames

    return {name for name in names if holds_frames(folder / name)}


def _holds_frames(files: list[str], *, company: int) -> bool:
    """Whether the pictures are a clip, not posters or previews of the `company` of clips and folders."""
    count = max(map(len, find_sequences(files)), default=0)
    return count >= (max(_FEWEST_FRAMES_IN_COMPANY, 3 * company) if company else 2)


def _clip(path: Path, root: Path) -> Clip:
    if path == root:
        return Clip(path, Path(Path(os.path.normpath(path.absolute())).name), picked=True)
    relative = path.relative_to(root)
    in_folder = len(relative.parts) > 1 or os.path.isdir(path)  # noqa: PTH112
    return Clip(path, relative, relative.parts[0] if in_folder else None)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def real_path(path: Path) -> Path:
    # Unlike Path.resolve, this doesn't raise on a link to itself.
    return Path(os.path.realpath(path))


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _frame_digest(path: Path) -> str:
    """A frame that can't be read is a gap in the clip, not the end of it."""
    try:
        return _file_digest(path) if path.is_file() else ""
    except OSError:
        return ""
