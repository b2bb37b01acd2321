"""Say what to do with the kinds of file in which data sets come, but which are not read."""

from itertools import islice
from pathlib import Path

from .footage import UnreadableError

_ARCHIVE = "archive", "an archive. Please unpack it, and give the folder."
_PICKLE = (
    "pickle",
    "a pickle, which stays unread because loading one can run any code. If you trust it, load it in Python "
    "and save its masks with numpy.save, or as numbered PNGs.",
)
_KINDS = {
    **dict.fromkeys((".7z", ".bz2", ".gz", ".rar", ".tar", ".tgz", ".xz", ".zip", ".zst"), _ARCHIVE),
    **dict.fromkeys((".pickle", ".pkl"), _PICKLE),
}
_MOST_SEARCHED = 2000
"""Entries of a folder without clips that are looked at for a better reason."""


def refuse_unread(path: Path) -> None:
    if kind := _KINDS.get(path.suffix.lower()):
        raise UnreadableError.of(path, f"is {kind[1]}", code=kind[0])


def refuse_unread_contents(folder: Path) -> None:
    for path in islice(folder.rglob("*"), _MOST_SEARCHED):
        if kind := _KINDS.get(path.suffix.lower()):
            raise UnreadableError.of(folder, f"holds no clip, but {path.name} is {kind[1]}", code=kind[0])
