"""Read results from a `.npz` file, a `.csv` file or memory."""

import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import GaitpipeError
from ...models.recognizer import Array
from ..features import FACTS, Features
from .columns import Columns
from .feature_table import FeatureTable
from .results import Results
from .score_matrix import ScoreMatrix

_READ_ERRORS = (EOFError, MemoryError, OSError, ValueError, zipfile.BadZipFile, zlib.error)
_CSV_OPTIONS = {"encoding": "utf-8-sig", "keep_default_na": False, "skipinitialspace": True}
_TEXT_COLUMNS = (*FACTS, "y", "")
"""pandas writes its index in a column without a name."""
_FORMULA_GUARD = r"^'(?=[-+=@])"
"""The apostrophe that keeps a spreadsheet from running a name as a formula."""


def is_results(given: object) -> bool:
    """Whether `given` is features or scores, rather than clips."""
    if isinstance(given, str | os.PathLike):
        is_folder = os.path.isdir(given)  # noqa: PTH112
        return Path(given).suffix.lower() in (".csv", ".npz") and not is_folder
    if isinstance(given, Mapping):
        return any(key in given for key in ("X", "scores", "distances"))
    return isinstance(given, Features)


def read_results(given: Any, name_in_memory: str = "") -> Results:
    """Read a file, a `Features`, or a mapping with the keys of a `.npz` file."""
    if isinstance(given, Features | Mapping):
        arrays = dict(given.arrays if isinstance(given, Features) else given)
        usual_name = "features" if "X" in arrays else "scores"
        name = name_in_memory or usual_name
    else:
        arrays = _read_file(Path(given))
        name = os.fspath(given)

    if "X" in arrays:
        return FeatureTable(Columns(name, arrays))
    if is_results(arrays):
        return ScoreMatrix(Columns(name, arrays))
    raise GaitpipeError(
        f"{name} has none of the keys X, scores and distances, but only {', '.join(arrays)}.",
        "bad_results",
    )


def _read_file(path: Path) -> dict[str, Any]:
    arrays = {}
    key = None
    try:
        if path.suffix.lower() == ".csv":
            return _read_csv(path)
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            for key in archive:
                arrays[key] = archive[key]
    except _READ_ERRORS as error:
        message = f"{path} can't be read: {str(error).strip()}."
        if key:
            message += f" Save its key {key} as an array of numbers or of str, not of objects."
        raise GaitpipeError(message, "bad_results") from error
    return arrays


def _read_csv(path: Path) -> dict[str, Any]:
    """Read a table of features, which has a column for the person or the clip.

    Any other file is a matrix of scores, with its clips named along two edges.
    """
    import pandas as pd

    first_row = pd.read_csv(path, header=None, nrows=1, dtype=str, **_CSV_OPTIONS)
    header = first_row.iloc[0].tolist()
    if len(header) < 2:
        raise ValueError("it needs several columns, with commas between them")
    is_table = any(key in header for key in ("person", "y", "clip"))
    if is_table:
        text_columns = [index for index, key in enumerate(header) if key in _TEXT_COLUMNS]
    else:
        text_columns = [0]

    types = dict.fromkeys(text_columns, str)
    body = pd.read_csv(path, header=None, skiprows=1, dtype=types, **_CSV_OPTIONS)
    if body.shape[1] != len(header):
        raise ValueError(f"its first row has {body.shape[1]} columns, and its header {len(header)}")
    cells = body.drop(columns=text_columns)
    numbers = cells.apply(pd.to_numeric, errors="coerce").to_numpy(np.float64)
    texts = {
        header[index]: body[index].str.replace(_FORMULA_GUARD, "", regex=True)
        for index in text_columns
    }

    if not is_table:
        return {"scores": numbers, "probes": texts[header[0]], "gallery": header[1:]}
    feature_names = [key for index, key in enumerate(header) if index not in text_columns]
    return {"X": _samples(numbers, feature_names), **texts}


def _samples(numbers: Array, feature_names: Sequence[str]) -> Array:
    """Return the table's numbers as samples, which are matrices if the columns' names say so."""
    missing = np.argwhere(np.isnan(numbers))
    if len(missing):
        row, column = missing[0]
        raise ValueError(f"row {row + 1} of X has no number in the column {feature_names[column]}")

    # The cells of a matrix are named by row and place, as in `f0_7` and `double_head_x`.
    row_lengths = Counter(name.partition("_")[0] for name in feature_names)
    rows_are_equal = len(set(row_lengths.values())) == 1
    if rows_are_equal and 1 < len(row_lengths) < len(feature_names):
        numbers = numbers.reshape(len(numbers), len(row_lengths), -1)
    return numbers.astype(np.float32)
