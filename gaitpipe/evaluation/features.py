"""Walks as a table of features, for the user's own classifiers and statistics."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..errors import GaitpipeError
from ..models.recognizer import Array
from ..output.destinations import check_output_file
from ..output.files import writing
from ..stages.reason import Reason
from .tables import data_frame, write_csv

if TYPE_CHECKING:
    from pandas import DataFrame

FACTS = (
    "person",
    "clip",
    "recording",
    "start",
    "end",
    "heading",
    "cadence",
    "quality",
    "template",
    "sample",
)
"""The columns that come before a sample's numbers."""


class FailedClip(NamedTuple):
    """A row of the array `failures`: a clip without a walk, and the reason."""

    path: str
    person: str
    code: str
    message: str


class Features:
    """One template's samples of many walks. `arrays` is what a `.npz` file holds."""

    def __init__(self, arrays: Mapping[str, Array], failures: dict[str, Reason]) -> None:
        self.arrays = arrays
        self.template = str(arrays["template"][0])
        """The template's name, with the parameters that were set."""
        self.X = arrays["X"]
        """(samples, features) or (samples, rows, columns), float32."""
        self.y = arrays["y"]
        """(samples,) the walkers' names, empty where nothing says who it is."""
        self.groups = arrays["recording"]
        """(samples,) a number for each recording, whose samples a fair split keeps together."""
        self.feature_names: list[str] = arrays["feature_names"].tolist()
        """A name for each number of a flattened sample."""
        self.failures = failures
        """The clips that gave no walk, and why."""

    def __repr__(self) -> str:
        return f"Features(template={self.template!r}, failures={self.failures!r})"

    def table(self) -> "DataFrame":
        """Return a row for each sample: the facts, then the flattened features."""
        numbers = data_frame(self.X.reshape(len(self.X), -1), self.feature_names)
        return data_frame({key: self.arrays[key] for key in FACTS}).join(numbers)

    def save(self, path: Path | str) -> None:
        """Write a `.csv` file like `table()`, or a `.npz` file of `arrays`."""
        path = Path(path)
        check_features_file(path)
        if path.suffix.lower() == ".csv":
            write_csv(path, [*FACTS, *self.feature_names], self._rows())
        else:
            with writing(path) as draft, draft.open("wb") as file:
                np.savez_compressed(file, **self.arrays)  # type: ignore[arg-type]

    def _rows(self) -> Iterator[list[object]]:
        columns = [self.arrays[key].tolist() for key in FACTS]
        for row, sample in enumerate(self.X):
            facts = [column[row] for column in columns]
            yield [*facts, *sample.flat]


def check_features_file(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".npz"):
        raise GaitpipeError(
            f"{path} must end in .csv or .npz, which sets its format.", "wrong_suffix"
        )
    check_output_file(path)
