"""The private folder that holds uploads and videos while the app runs."""

import glob
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import GaitpipeError
from ..inputs import IGNORE_MARKER

_LOCK = ".gaitpipe-app-lock"
"""Marks a folder as a workspace, and is held for as long as its app runs."""


@contextmanager
def workspace(gallery: Path) -> Iterator[Path]:
    """Yield a new folder that is deleted afterwards, having deleted those of apps that were killed.

    It lies beside the gallery, so that footage stays on the disk that the user chose for biometric data.
    """
    parent, prefix = gallery.absolute().parent, f"{gallery.name}-app-"
    for lock in parent.glob(f"{glob.escape(prefix)}*/{_LOCK}"):
        _delete_if_abandoned(lock)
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


def _delete_if_abandoned(lock: Path) -> None:
    # Another user's workspace can't be locked, and is theirs to clear.
    with suppress(Timeout, PermissionError):
        with FileLock(lock, timeout=0, mode=0o600):
            pass
        delete(lock.parent)
