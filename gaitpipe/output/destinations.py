"""Find out before long work whether its results can be written, and keep them apart from its inputs."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..errors import GaitpipeError
from ..inputs import IGNORE_MARKER
from .files import check_replaceable, write_bytes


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


def prepare_output_folder(out: Path, inputs: Iterable[Path]) -> None:
    """Check `out`. An empty one inside an input is hidden from searches, lest it be enrolled as a person."""
    check_output_folder(out)
    above = Path(os.path.realpath(out)).parents
    # Anything that is there already may be the user's own clips.
    if not any(out.glob("*")) and any(Path(os.path.realpath(each)) in above for each in inputs):
        write_bytes(out / IGNORE_MARKER, b"")
