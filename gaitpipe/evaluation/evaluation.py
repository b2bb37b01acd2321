"""The result of `gaitpipe.evaluate`. pandas and Matplotlib are imported only when needed."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from . import documents, records
from .findings import Findings
from .records import Record
from .tables import data_frame

if TYPE_CHECKING:
    from pandas import DataFrame


class Evaluation(Findings):
    """How well each method did, as figures, tables and charts.

    This is what a user holds: the `Findings`, with a method for each form that they can take.
    The modules that make those forms see only the findings.
    """

    def records(self) -> list[Record]:
        """Return plain values for JSON: a record for each method, setting and condition.

        A method that failed has one record, with its error.
        """
        return list(records.nested_records(self))

    def table_records(self) -> Iterator[Record]:
        """Yield the `records` with nothing nested, for CSV."""
        return records.flat_records(self)

    def table(self) -> "DataFrame":
        """Return a row for each method, setting and condition."""
        return data_frame(records.flat_records(self))

    def summary(self) -> "DataFrame":
        """Return rank-1: a row for each method, and a column for each condition and the mean."""
        return data_frame(records.summary_records(self)).set_index("label")

    def curves(self) -> "DataFrame":
        """Return a row for each point of each CMC and DET curve."""
        return data_frame(records.curve_records(self))

    def scores(self) -> "DataFrame":
        """Return a row for each method, probe and enrolled person."""
        return data_frame(records.score_records(self))

    def latex(self) -> str:
        """Return the main figures as a LaTeX table, which needs the booktabs package."""
        return documents.latex_table(self)

    def save_figures(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the charts as PDF and SVG, and the table as `table.tex`. Return the files."""
        return documents.write_figures(Path(folder), self)

    def _repr_html_(self) -> str:
        return str(documents.page("notebook_evaluation.html", self))
