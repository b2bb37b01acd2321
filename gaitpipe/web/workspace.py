"""The app's private folder, which holds uploads and videos for as long as the app runs."""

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
    """Yield a new folder, and delete it afterwards.

    It lies beside the gallery, so that footage stays on the disk that the user chose for biometric
    data.
    """
    parent = gallery.absolute().parent
    prefix = f"{gallery.name}-app-"
    _delete_abandoned(parent, prefix)
    try:
        folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
    except OSError as error:
        raise GaitpipeError(
            f"The app needs a folder for uploads beside {gallery}, and can't make one "
            f"({error.strerror}). Make the gallery's folder writable, or work on a copy."
        ) from error
    try:
        with FileLock(folder / _LOCK, mode=0o600):
            (folder / IGNORE_MARKER).touch(0o600)
            yield folder
    finally:
        delete(folder)


def delete(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def _delete_abandoned(parent: Path, prefix: str) -> None:
    """Delete the workspaces of apps that were killed, which are those whose locks are free."""
    for lock in parent.glob(f"{glob.escape(prefix)}*/{_LOCK}"):
        # Another user's workspace can't be locked, and is theirs to clear.
        with suppress(Timeout, PermissionError):
            with FileLock(lock, timeout=0, mode=0o600):
                pass
            delete(lock.parent)
