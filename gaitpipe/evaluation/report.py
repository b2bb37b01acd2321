"""Show an evaluation as one self-contained HTML page, or in a notebook."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from ..methods import AUTO
from ..methods.method import resolve_method
from ..methods.registry import describe
from ..reports.page import data_uri, render, write_page
from . import charts, wording
from .measurements import Measurements
from .plates import Plate, plates


def write_report(path: str | PathLike[str], evaluation: Measurements) -> None:
    drawn = {
        condition: _drawn(list(plates(rows, evaluation.people)))
        for condition, rows in evaluation.conditions.items()
    }
    write_page(
        Path(path),
        "evaluation.html",
        evaluation=evaluation,
        wording=wording,
        charts=drawn,
        parts=_parts(evaluation),
    )


def notebook_html(evaluation: Measurements) -> str:
    """The tables, with the CMC and sweep charts of the best methods."""
    drawn = {
        condition: _drawn(
            [
                each
                for each in plates(rows, evaluation.people)
                if each.kind in ("cmc", "sweep") and each.number == 1
            ]
        )
        for condition, rows in evaluation.conditions.items()
    }
    return str(render("notebook_evaluation.html", evaluation=evaluation, wording=wording, charts=drawn))


def _drawn(chosen: Sequence[Plate]) -> list[tuple[Plate, str]]:
    return [(plate, data_uri(charts.rendered(plate.draw, "svg"), "image/svg+xml")) for plate in chosen]


def _parts(evaluation: Measurements) -> dict[str, str]:
    """What each half of the methods' names stands for."""
    names = dict.fromkeys(result.method for result in evaluation.methods if result.method != AUTO)
    halves = [resolve_method(name).parts for name in names]
    return {
        each[role].name: describe(each[role]).summary
        for role in ("template", "recognizer")
        for each in halves
    }
