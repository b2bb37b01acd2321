"""Write files that only their owner can read, that appear whole, and that never replace a user's.

Each folder that is written to gets a hidden *ledger*. It holds the *seal* of every file written
there, which is a hash of its name and content. A file is *ours* if its seal is in the ledger, and
only then is it replaced or removed. So a file that the user has edited is safe too.
"""

import hashlib
import os
import re
import tempfile
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import GaitpipeError

LEDGER = ".gaitpipe-written"

_DRAFT_PREFIX = ".gaitpipe-draft-"
_ABANDONED_AFTER = 600
"""Seconds. A draft that has changed more recently may belong to a run that is still going."""
_UNSAFE = re.compile(
    r'[<>:"/\\|?*]'  # Windows forbids these.
    r"|[\x00-\x1f\x7f-\x9f]"  # Control characters.
    r"|[\u202a-\u202e\u2066-\u2069]"  # These change the direction of text, and can disguise a name.
    r"|[\ud800-\udfff]"  # Lone surrogates, which can't be encoded.
    r"|^[. ]|[. ]$"  # A first dot hides a file, and Windows drops a last dot or space.
)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_LONGEST_NAME = 150
"""Bytes."""


def write_bytes(path: Path, data: bytes) -> None:
    with writing(path) as draft:
        draft.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    # File names that aren't valid Unicode reach text as lone surrogates.
    write_bytes(path, text.encode(errors="backslashreplace"))


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a private draft with the same suffix, which becomes `path` if the block ends well."""
    check_replaceable(path)
    make_folder(path.parent)
    with _explaining_failure(path):
        descriptor, name = tempfile.mkstemp(
            prefix=_DRAFT_PREFIX, suffix=path.suffix, dir=path.parent
        )
        os.close(descriptor)
        draft = Path(name)
        try:
            yield draft
            # The ledger comes first, so that a kill never leaves our file looking like the user's.
            _add_to_ledger(path.parent, _seal(draft, name=path.name))
            check_replaceable(path)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def make_folder(path: Path) -> None:
    """Create a folder and its missing parents, for their owner only. Others stay as they are."""
    with _explaining_failure(path):
        for folder in reversed([path, *path.parents]):
            if not folder.is_dir():
                folder.mkdir(mode=0o700, exist_ok=True)


def check_replaceable(path: Path) -> None:
    """Raise if `path` is taken by something that is not ours. Call it before any long work."""
    if os.path.lexists(path) and not is_ours(path):
        raise GaitpipeError(
            f"{path} already exists, and gaitpipe didn't write it or it has been changed since. "
            "Move it away, or choose another place for the output."
        )


def is_ours(path: Path) -> bool:
    """Whether `path` is a file that gaitpipe wrote, unchanged."""
    try:
        if path.is_symlink() or not path.is_file():
            return False
        ledger = (path.parent / LEDGER).read_bytes()
        return _seal(path, name=path.name) in ledger
    except OSError:
        return False


def remove_ours(folder: Path, *patterns: str) -> None:
    """Delete our files in `folder` that match the glob `patterns`, in the patterns' order."""
    with _explaining_failure(folder):
        for pattern in patterns:
            for path in list(folder.glob(pattern)):
                if is_ours(path):
                    path.unlink(missing_ok=True)


def is_draft(path: Path) -> bool:
    return path.name.startswith(_DRAFT_PREFIX)


def remove_abandoned_drafts(folder: Path, *, deep: bool) -> None:
    """Delete the drafts that killed runs left in `folder`, and if `deep`, in those below it."""
    pattern = f"{_DRAFT_PREFIX}*"
    drafts = folder.rglob(pattern) if deep else folder.glob(pattern)
    for draft in list(drafts):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER:
                draft.unlink()


def clear_ours(folder: Path, *patterns: str) -> None:
    """Delete the files of ours that match, and the folder if that empties it."""
    remove_ours(folder, *patterns)
    with suppress(OSError):
        if {file.name for file in folder.iterdir()} <= {LEDGER}:
            (folder / LEDGER).unlink(missing_ok=True)
            folder.rmdir()


def safe_name(text: str) -> str:
    """Return `text` as one visible file name that is valid everywhere.

    If it has to be changed, a hash of it is added, so that different texts stay different.
    """
    text = unicodedata.normalize("NFC", text)
    name = _UNSAFE.sub("_", text)
    name = name.encode()[:_LONGEST_NAME].decode(errors="ignore")
    if _WINDOWS_DEVICE.match(name):
        name = f"_{name}"
    if name and name == text:
        return name
    text_hash = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:8]
    return f"{name}-{text_hash}"


def _seal(file: Path, *, name: str) -> bytes:
    """Return the hash of a file's content, and of the `name` that it has or is about to have."""
    salt = unicodedata.normalize("NFC", name).encode(errors="surrogatepass") + b"/"
    with file.open("rb") as content:
        digest = hashlib.file_digest(content, lambda: hashlib.sha256(salt))
    return digest.hexdigest().encode()


def _add_to_ledger(folder: Path, seal: bytes) -> None:
    def open_privately(name: str, flags: int) -> int:
        return os.open(name, flags | getattr(os, "O_NOFOLLOW", 0), 0o600)

    with open(folder / LEDGER, "a+b", opener=open_privately) as ledger:
        ledger.seek(0)
        if seal not in ledger.read():
            ledger.write(seal + b"\n")


@contextmanager
def _explaining_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GaitpipeError(
            f"{path} can't be written ({error.strerror or error}). "
            "Check the free space and the permissions, or choose another place for the output."
        ) from error
