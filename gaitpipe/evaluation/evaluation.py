"""The result of `gaitpipe.evaluate`. pandas and Matplotlib are imported only when they are needed."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from . import tables
from .latex import latex_table
from .measurements import Measurements

if TYPE_CHECKING:
    from pandas import DataFrame


class Evaluation(Measurements):
    """How well each method did, as figures, tables and charts."""

    def table(self) -> DataFrame:
        """Return a row for each method, setting and condition."""
        return _data_frame(tables.table_records(self))

    def summary(self) -> DataFrame:
        """Return rank-1 with a row for each method, and a column for each condition and for their mean."""
        return _data_frame(tables.overview_records(self)).set_index("label")

    def curves(self) -> DataFrame:
        """Return a row for each point of each CMC and DET curve."""
        return _data_frame(tables.curve_records(self))

    def scores(self) -> DataFrame:
        """Return a row for each method, probe and enrolled person."""
        return _data_frame(tables.score_records(self))

    def latex(self) -> str:
        """Return the main figures as a LaTeX table, which needs the booktabs package."""
        return latex_table(self)

    def save_figures(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the charts as PDF and SVG, and the table as `table.tex`. Return the files."""
        from .paper import write_figures

        return write_figures(Path(folder), self)

    def _repr_html_(self) -> str:
        from .report import notebook_html

        return notebook_html(self)


def _data_frame(records: Iterable[tables.Record]) -> DataFrame:
    from pandas import DataFrame

    return DataFrame(records)
