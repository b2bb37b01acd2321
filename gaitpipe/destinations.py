"""Find out before long work, and without creating anything, whether its results can be written."""

import os
from pathlib import Path

from .errors import GaitpipeError
from .output import check_replaceable


def check_output_file(path: Path) -> None:
    check_replaceable(path)
    check_output_folder(path.parent)


def check_output_folder(folder: Path) -> None:
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    if not os.path.isdir(nearest):  # noqa: PTH112
        raise GaitpipeError(f"{nearest} is not a folder. Choose another place for the output.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise GaitpipeError(
            f"{nearest} can't be written. Check its permissions, or choose another place for the output."
        )
