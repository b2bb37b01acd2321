"""Reach a folder's journal: the tables of the gallery that say what has been read.

`read_videos` and `read_walks` fill the journal, and `forgetting` clears it. It stores paths only as
hashes, and nothing in it says who walked.
"""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from filelock import BaseFileLock, FileLock, Timeout

from ...errors import GaitpipeError
from ...gallery import Database, Gallery, derived_id

REMEMBERED = 30 * 24 * 3600
"""Seconds for which a video that has gone is remembered, since its disk may come back."""
UNNAMED_SOURCE = derived_id("")
"""The source of a folder that the user has not named. It may be given a name later."""

_Answer = TypeVar("_Answer")


class GalleryReplacedError(Exception):
    """The gallery has lost what was noted in it, as when a backup is restored.

    The folder must then be gone through again.
    """


class Journal:
    """Runs one folder's queries, and waits whenever the gallery can't be used.

    It opens the gallery for each use, since the file may be replaced. To notice that, each write
    leaves a random token, which every later use checks.

    Args:
        name: What the user calls the folder, or an empty text. Two folders with different names are
            two cameras, however alike their videos.
        wait: Is called, and should pause, while the gallery can't be used.
    """

    def __init__(
        self, gallery: Path, folder: Path, name: str, wait: Callable[[GaitpipeError], None]
    ) -> None:
        self.folder_id = derived_id(os.path.realpath(folder))
        self.source_id = derived_id(name)
        self.is_named = bool(name)
        self._gallery = gallery
        self._folder = folder
        self._wait = wait
        self._token: str | None = None

    def place_of(self, video: Path) -> int:
        """Return the id of a video's path within the folder, which stays if the folder is moved."""
        return derived_id(video.relative_to(self._folder).as_posix())

    @contextmanager
    def exclusive(self, timeout: float) -> Iterator[None]:
        """Keep other runs off the folder, since two would each report every walk.

        Raises:
            Timeout: Another run has it.
        """
        self._token = None
        lock = self._acquire_lock(timeout)
        try:
            # This leaves the first token.
            self.write(lambda _: None)
            yield
        finally:
            lock.release()

    def read(self, work: Callable[[Database], _Answer]) -> _Answer:
        """Return what a function reads from the gallery."""
        while True:
            try:
                with Gallery.open(self._gallery) as gallery, gallery.reading_journal() as database:
                    self._check_token(database)
                    return work(database)
            except GaitpipeError as error:
                self._wait(error)

    def write(self, work: Callable[[Database], object]) -> None:
        """Let a function change the gallery, in one transaction."""
        token = secrets.token_hex(8)
        while self._token != token:
            try:
                with Gallery.open(self._gallery) as gallery, gallery.writing_journal() as database:
                    self._check_token(database)
                    work(database)
                    database.query("REPLACE INTO folders VALUES (?, ?)", self.folder_id, token)
                self._token = token
            except GaitpipeError as error:
                self._wait(error)

    def check(self) -> None:
        """Raise `GalleryReplacedError` if the gallery was replaced. Don't wait if it is away."""
        with (
            suppress(GaitpipeError),
            Gallery.open(self._gallery) as gallery,
            gallery.reading_journal() as database,
        ):
            self._check_token(database)

    def _check_token(self, database: Database) -> None:
        if self._token is None:
            return
        select = "SELECT 1 FROM folders WHERE id = ? AND token = ?"
        if not database.is_current or not database.query(select, self.folder_id, self._token):
            raise GalleryReplacedError

    def _acquire_lock(self, timeout: float) -> BaseFileLock:
        while True:
            # Wait for the gallery first, or the lock would make the folder of one that is away.
            self.read(lambda _: None)
            gallery = Path(os.path.realpath(self._gallery))
            lock_file = gallery.with_name(f".{gallery.name}-{self.folder_id:x}.lock")
            lock = FileLock(lock_file, mode=0o600)
            try:
                lock.acquire(timeout=timeout)
            except Timeout:
                # This is an `OSError` too.
                raise
            except OSError as error:
                problem = f"{gallery.parent} can't be written to ({error.strerror})."
                remedy = "Check its permissions and free space."
                self._wait(GaitpipeError(f"{problem} {remedy}", "unwritable"))
            else:
                return lock
