"""Check before a long job that its results can be written, and keep them apart from its inputs."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event

from ..errors import GaitpipeError
from ..inputs import IGNORE_MARKER, Clip, real_path
from ..progress import check_cancelled
from .files import (
    check_replaceable,
    is_ours,
    make_folder,
    remove_abandoned_drafts,
    safe_name,
    write_bytes,
)

LOCK = ".gaitpipe-lock"
_LOCK_CHECK = 0.25
"""Seconds between looks at whether a run that waits for its turn was cancelled."""


def check_output_file(path: Path, *suffixes: str) -> None:
    """Raise unless a file can be written at `path`.

    Args:
        suffixes: If any are given, the name must have one of them, or none at all.
    """
    check_replaceable(path)
    if suffixes and path.suffix.lower() not in ("", *suffixes):
        kind = suffixes[0].removeprefix(".").upper()
        message = (
            f"{path} would hold {kind}, not what its name says. End the name in {suffixes[0]}."
        )
        raise GaitpipeError(message, "wrong_suffix")
    check_output_folder(path.parent)
    remove_abandoned_drafts(path.parent, deep=False)


def check_output_folder(folder: Path) -> None:
    """Raise unless `folder`, or else the nearest folder above it that exists, can be written."""
    upwards = [folder, *folder.absolute().parents]
    nearest = next(path for path in upwards if os.path.lexists(path))
    if not os.path.isdir(nearest):  # noqa: PTH112
        raise GaitpipeError(f"{nearest} is not a folder. Choose another place for the output.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise GaitpipeError(
            f"{nearest} can't be written. "
            "Check its permissions, or choose another place for the output."
        )


def prepare_output_folder(out: Path, inputs: Iterable[Path]) -> None:
    """Check that `out` can be written, and tidy up after runs that were killed.

    If it is empty and lies inside an input, it is marked so that searches pass over it. It could
    otherwise be enrolled as a person. One that isn't empty may hold the user's own clips.
    """
    check_output_folder(out)
    remove_abandoned_drafts(out, deep=True)
    is_empty = not any(out.glob("*"))
    folders_above = real_path(out).parents
    if is_empty and any(real_path(path) in folders_above for path in inputs):
        write_bytes(out / IGNORE_MARKER, b"")


@contextmanager
def exclusive(out: Path, cancel: Event | None = None) -> Iterator[None]:
    """Create `out`, and wait until no other run is writing there.

    The operating system frees the lock of a run that was killed.
    """
    from filelock import FileLock, Timeout

    make_folder(out)
    lock = FileLock(out / LOCK, mode=0o600, thread_local=False)
    while not lock.is_locked:
        check_cancelled(cancel)
        with suppress(Timeout):
            lock.acquire(timeout=_LOCK_CHECK)
    try:
        yield
    finally:
        lock.release()


def annotated_copy_name(clip: Clip) -> str:
    """Return the file name for a clip's annotated video.

    It has a hash of the clip's path, to tell apart clips of one name, and the copy from the clip.
    """
    path_hash = hashlib.sha256(os.fsencode(os.path.realpath(clip.path))).hexdigest()[:8]
    name = clip.relative.name if clip.path.is_dir() else clip.relative.stem
    return f"{safe_name(name)}-{path_hash}.mp4"


def is_annotated_copy(path: Path) -> bool:
    return bool(re.fullmatch(r".*-[0-9a-f]{8}\.mp4", path.name)) and is_ours(path)
