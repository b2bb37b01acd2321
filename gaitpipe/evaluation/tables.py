"""Rows as a data frame or a CSV file. pandas is imported only when a data frame is asked for."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..output.files import writing
from ..output.tables import csv_line

if TYPE_CHECKING:
    from pandas import DataFrame


def data_frame(data: Iterable[Any], columns: Sequence[str] | None = None) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(data, columns=columns)


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    with writing(path) as draft, draft.open("wb") as file:
        for row in chain([header], rows):
            # File names that aren't valid Unicode reach text as lone surrogates.
            file.write(f"{csv_line(row)}\n".encode(errors="backslashreplace"))
