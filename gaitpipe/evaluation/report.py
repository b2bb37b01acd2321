"""Show an evaluation as one self-contained HTML page, or in a notebook."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from ..methods.registry import describe
from ..reports.page import data_uri, picture_uri, render, write_page
from . import charts, wording
from .measurements import Measurements, best_row
from .plates import Plate, plates


def write_report(path: str | PathLike[str], evaluation: Measurements) -> None:
    parts = [part for result in evaluation.methods for part in result.parts.values()]
    write_page(
        Path(path),
        "evaluation.html",
        evaluation=evaluation,
        wording=wording,
        charts=_drawn(evaluation, lambda plate: True),
        parts={
            each.name: describe(each).summary for each in parts if each.is_built_in and each.name != "auto"
        },
        best_row=best_row,
        picture_uri=picture_uri,
    )


def notebook_html(evaluation: Measurements) -> str:
    """The tables, with the CMC and sweep charts of the best methods."""
    drawn = _drawn(evaluation, lambda plate: plate.kind in ("cmc", "sweep") and plate.number == 1)
    return str(render("notebook_evaluation.html", evaluation=evaluation, wording=wording, charts=drawn))


def _drawn(evaluation: Measurements, wanted: Callable[[Plate], bool]) -> dict[str, list[tuple[Plate, str]]]:
    return {
        condition: [
            (plate, data_uri(charts.rendered(plate.draw, "svg"), "image/svg+xml"))
            for plate in filter(wanted, plates(rows, evaluation.people))
        ]
        for condition, rows in evaluation.conditions.items()
    }
