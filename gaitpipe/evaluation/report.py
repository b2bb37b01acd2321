"""Write an evaluation as one self-contained HTML page."""

from collections import defaultdict
from os import PathLike
from pathlib import Path

from ..reports.page import data_uri, write_page
from . import charts, wording
from .comparison import Evaluation
from .figures import Figures


def write_report(path: str | PathLike[str], evaluation: Evaluation) -> None:
    by_condition: defaultdict[str, dict[str, Figures]] = defaultdict(dict)
    for result in evaluation.methods:
        for figures in result.conditions:
            by_condition[figures.condition][result.method] = figures
    write_page(
        Path(path),
        "evaluation.html",
        evaluation=evaluation,
        wording=wording,
        conditions={name: _section(methods, evaluation.people) for name, methods in by_condition.items()},
    )


def _section(methods: dict[str, Figures], people: list[str]) -> dict[str, object]:
    best = max(methods, key=lambda method: methods[method].rank1.share)
    drawings = {
        "cmc": charts.cmc_chart(methods),
        "det": charts.det_chart(methods),
        "confusion": charts.confusion_chart(methods[best].confusion, people),
    }
    return {
        "methods": methods,
        "pens": charts.pens(list(methods)),
        "best": best,
        **{name: data_uri(svg, "image/svg+xml") for name, svg in drawings.items()},
    }
