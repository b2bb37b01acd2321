"""Receive one job's files into owner-only files, within stated limits."""

import os
from collections.abc import AsyncIterator
from pathlib import Path

import anyio

from ..errors import GaitpipeError
from ..output.files import make_folder
from ..stages.decode.numbering import is_picture
from .workspace import delete

MOST_GIGABYTES = 10
"""For all the files of one job: some hours of 1080p, and little enough that a wrong folder is caught."""
MOST_FILES = 50_000


class Uploads:
    """The files lie in the folders that they came in, since those may name people or hold frames."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.size = 0
        self.receiving = 0
        """How many files are arriving at this moment."""
        self._stored: set[Path] = set()

    def __len__(self) -> int:
        return len(self._stored)

    async def receive(self, name: str, chunks: AsyncIterator[bytes], *, declared_size: int) -> None:
        """Store a file under `name`, a path with `/` between its parts. A file that fails leaves nothing."""
        self._check_limits(declared_size)
        path, received = self._place(name), 0
        self.receiving += 1
        try:
            make_folder(path.parent)
            async with await anyio.open_file(path, "xb", opener=_owner_only) as file:
                try:
                    async for chunk in chunks:
                        self._check_limits(len(chunk))
                        self.size, received = self.size + len(chunk), received + len(chunk)
                        await file.write(chunk)
                except BaseException:
                    self.size -= received
                    await file.aclose()
                    path.unlink(missing_ok=True)
                    raise
            self._stored.add(path)
        except FileExistsError as error:
            raise GaitpipeError(f"Two files are called {name}. Rename one.", "duplicate_file") from error
        except OSError as error:
            raise GaitpipeError(
                f"{name} can't be stored ({error.strerror}). Check the free space beside the gallery."
            ) from error
        finally:
            self.receiving -= 1

    def inputs(self) -> list[Path]:
        """What to read. Loose files are listed, since a search would pass over one that is no video."""
        loose = [path for path in self._stored if path.parent == self.folder and not is_picture(path.name)]
        return sorted(loose) + ([self.folder] if len(loose) < len(self._stored) else [])

    def given_name(self, path: Path) -> str:
        """What the user calls a stored file or folder."""
        return path.name if path == self.folder else path.relative_to(self.folder).as_posix()

    def delete(self) -> None:
        delete(self.folder)

    def _place(self, name: str) -> Path:
        parts = name.split("/")
        # On Windows a part can also leave the folder by a backslash or a drive letter.
        if "\0" in name or not all(part.strip(". ") and Path(part).name == part for part in parts):
            raise GaitpipeError(f"{name!r} is not a path such as folder/clip.mp4.", "bad_path")
        return self.folder.joinpath(*parts)

    def _check_limits(self, more_bytes: int) -> None:
        if self.size + more_bytes > MOST_GIGABYTES * 10**9 or len(self) >= MOST_FILES:
            raise GaitpipeError(
                f"That is over the limit of {MOST_GIGABYTES} GB or {MOST_FILES:,} files at a time. "
                "Send fewer clips, or shorter ones.",
                "too_large",
            )


def _owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
