"""Choose the charts that show one condition, with no more curves on each than can be told apart."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeVar

from ..methods.parameters import with_parameters
from . import charts
from .measurements import Row, best_row

Curve = TypeVar("Curve")
Kind = Literal["cmc", "det", "sweep", "confusion"]


@dataclass(frozen=True)
class Plate:
    """A chart that is yet to be drawn."""

    kind: Kind
    draw: charts.Drawing
    number: int = 1
    """Among those of its kind and parameter. The first has the best methods."""
    parameter: str = ""
    """The one that a sweep varies."""


def plates(rows: Sequence[Row], people: Sequence[str]) -> Iterator[Plate]:
    shown = rows if len(rows) <= charts.MOST_CURVES else _best_settings(rows)
    lowest = min(row.figures.rank1.share for row in shown)
    figures = {row.result.label: row.figures for row in shown}
    merit = {label: each.rank1.share for label, each in figures.items()}
    for number, group in _groups(figures, merit):
        cmc = {label: each.cmc for label, each in group.items()}
        yield Plate("cmc", partial(charts.cmc_chart, cmc, lowest=lowest), number)
        if det := {label: each.det for label, each in group.items() if each.det}:
            yield Plate("det", partial(charts.det_chart, det), number)

    for key in dict.fromkeys(key for row in rows for key in row.result.parameters):
        sweeps = _sweeps(rows, key)
        for number, curves in _groups(sweeps, {label: max(each.values()) for label, each in sweeps.items()}):
            yield Plate("sweep", partial(charts.sweep_chart, key, curves), number, key)

    best = best_row(rows)
    if len(people) <= charts.MOST_CONFUSED:
        yield Plate(
            "confusion", partial(charts.confusion_chart, best.result.label, best.figures.confusion, people)
        )


def _family(row: Row) -> str:
    """The label without the parameters, which all the settings of one method share."""
    return row.result.label.replace(
        f" {with_parameters('', row.result.parameters)}", "", bool(row.result.parameters)
    )


def _best_settings(rows: Sequence[Row]) -> list[Row]:
    settings = defaultdict(list)
    for row in rows:
        settings[_family(row)].append(row)
    return [best_row(own) for own in settings.values()]


def _sweeps(rows: Sequence[Row], key: str) -> dict[str, dict[object, float]]:
    """Rank-1 by the value of `key`, for each method and setting of its other parameters."""
    curves: defaultdict[str, dict[object, float]] = defaultdict(dict)
    for row in rows:
        others = dict(row.result.parameters)
        if key in others:
            value = others.pop(key)
            curves[with_parameters(_family(row), others)][value] = row.figures.rank1.share
    return {label: curve for label, curve in curves.items() if len(curve) > 1}


def _groups(
    curves: Mapping[str, Curve], merit: Mapping[str, float]
) -> Iterator[tuple[int, dict[str, Curve]]]:
    """Share `curves` evenly among numbered charts, the best first. Within a chart they keep their order."""
    ranked = sorted(curves, key=lambda label: -merit[label])
    count = math.ceil(len(ranked) / charts.MOST_CURVES)
    chart_of = {label: place * count // len(ranked) for place, label in enumerate(ranked)}
    for chart in range(count):
        yield chart + 1, {label: curve for label, curve in curves.items() if chart_of[label] == chart}
