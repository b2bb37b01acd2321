"""One condition's charts, at the width of a paper's column, and so that they still read in grey."""

import io
import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from statistics import NormalDist
from typing import Any, Literal, NamedTuple, TypeVar

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patheffects import Normal
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from ..methods.parameters import as_text, with_parameters
from ..reports.labels import legible
from ..stages.arrays import Floats
from .accuracy import Row, best_row

Curve = TypeVar("Curve")

_PENS = cycler(
    color=["#000000", "#0072b2", "#d55e00", "#009e73", "#aa4499", "#b58900"],
    linestyle=["solid", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), "solid", (0, (2, 1))],
    marker=["o", "s", "^", "v", "x", "D"],
)
"""Each differs from the others by its marker and nearly always by its dashes, as well as by its colour."""
_WIDTH, _HEIGHT, _LEGEND_ROW = 3.4, 2.4, 0.15
"""Inches. A column of a two-column paper is 3.3 to 3.5 wide."""
_LONGEST_PAIRED_LABEL = 22
"""Characters. With a longer label, the legend has one column instead of two."""
_FEWEST_RANKS, _MOST_RANKS = 5, 20
_MOST_NAMES = 25
"""Beyond this many people, a confusion matrix has no room for names and counts."""
_MOST_CONFUSED = 500
"""Beyond this many, its cells would be too small to see."""
_LONGEST_NAME = 12
_MOST_TICKS = 10
_WIDE_SWEEP = 30
"""A sweep whose largest value is this many times its smallest gets a logarithmic axis."""
_DET_TICKS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8)
_DET_RANGE = (0.0005, 0.9)
_STYLE: Any = {
    "font.size": 8,
    "legend.fontsize": 7,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "lines.markerfacecolor": "none",
    "lines.markeredgewidth": 0.8,
    # Publishers refuse the Type 3 fonts that are the default. In SVG, text is left to the viewer's fonts.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "gaitpipe",
    # Names such as `$x$` are not mathematics.
    "text.parse_math": False,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Plate(NamedTuple):
    """A chart that is yet to be drawn."""

    kind: Literal["cmc", "det", "sweep", "confusion"]
    draw: Callable[[], Figure]
    number: int = 1
    """Among those of its kind and parameter. The first has the best methods."""
    parameter: str = ""
    """The one that a sweep varies."""

    def rendered(self, file_format: str, creator: str = "gaitpipe") -> bytes:
        """Return it as `svg` or `pdf`. The same figures always give the same bytes."""
        file = io.BytesIO()
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "Glyph .* missing from|Matplotlib currently does not support"
            )
            figure = self.draw()
            if file_format == "pdf":
                _find_fonts(figure)
            figure.savefig(
                file, format=file_format, metadata={"Creator": creator, **_UNDATED[file_format]}
            )
        return file.getvalue()


def plates(rows: Sequence[Row], people: Sequence[str]) -> Iterator[Plate]:
    """Choose the charts, with no more curves on each than can be told apart."""
    families = defaultdict(list)
    # Rank-1 by the value of one parameter, for each method and setting of its other parameters.
    sweeps: dict[str, dict[str, dict[object, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        label, parameters = row.result.label, row.result.parameters
        family = (
            label.replace(f" {with_parameters('', parameters)}", "", 1) if parameters else label
        )
        families[family].append(row)
        for key, value in parameters.items():
            others = {other: parameters[other] for other in parameters if other != key}
            sweeps[key][with_parameters(family, others)][value] = row.figures.rank1.share

    shown = rows if len(rows) <= len(_PENS) else map(best_row, families.values())
    figures = {row.result.label: row.figures for row in shown}
    lowest = min(each.rank1.share for each in figures.values())
    for number, group in enumerate(_groups(figures, merit=lambda each: each.rank1.share), start=1):
        cmc = {label: each.cmc for label, each in group.items()}
        yield Plate("cmc", partial(cmc_chart, cmc, lowest), number)
        if det := {label: each.det for label, each in group.items() if each.det}:
            yield Plate("det", partial(det_chart, det), number)
    for key, curves in sweeps.items():
        lines = {label: curve for label, curve in curves.items() if len(curve) > 1}
        for number, own in enumerate(
            _groups(lines, merit=lambda curve: max(curve.values())), start=1
        ):
            yield Plate("sweep", partial(sweep_chart, key, own), number, key)
    if len(people) <= _MOST_CONFUSED:
        best = best_row(rows)
        yield Plate(
            "confusion", partial(confusion_chart, best.result.label, best.figures.confusion, people)
        )


def _groups(
    curves: dict[str, Curve], merit: Callable[[Curve], float]
) -> Iterator[dict[str, Curve]]:
    """Share `curves` evenly among charts, the best first. Within a chart they keep their order."""
    ranked = sorted(curves, key=lambda label: -merit(curves[label]))
    count = math.ceil(len(ranked) / len(_PENS))
    chart_of = {label: place * count // len(ranked) for place, label in enumerate(ranked)}
    for chart in range(count):
        yield {label: curve for label, curve in curves.items() if chart_of[label] == chart}


def cmc_chart(curves: Mapping[str, Floats], lowest: float) -> Figure:
    """`lowest` is the lowest share on any chart that this one is to be compared with."""
    figure, axes = _chart("Rank", "Identification rate (%)")
    # The chart ends soon after the last curve has stopped rising.
    settled = max(int(shares.argmax()) for shares in curves.values()) + 2
    count = min(max(settled, _FEWEST_RANKS), _MOST_RANKS, *map(len, curves.values()))
    ranks = range(1, count + 1)
    for index, shares in enumerate(curves.values()):
        # Curves often coincide near the top, so past rank 1 their markers take turns.
        marked = [0, *range(1 + index % 3, count, 3)] if count > _MOST_TICKS else None
        axes.plot(ranks, 100 * shares[:count], markevery=marked)
    axes.set_xticks(ranks if count <= _MOST_TICKS else [1, *ranks[4::5]])
    _percent_axis(axes, lowest)
    return _with_legend(figure, axes, list(curves))


def det_chart(curves: Mapping[str, tuple[Floats, Floats]]) -> Figure:
    figure, axes = _chart("False match rate (%)", "False non-match rate (%)")
    limits = _deviates(np.array(_DET_RANGE))
    for index, rates in enumerate(curves.values()):
        axes.plot(*map(_deviates, rates), markevery=(0.03 * index, 0.18), clip_on=False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(_deviates(np.array(_DET_TICKS)), [f"{100 * tick:g}" for tick in _DET_TICKS])
    axes.set(xlim=limits, ylim=limits)
    _with_legend(figure, axes, list(curves))
    axes.plot(limits, limits, "-", marker="", color="0.8", linewidth=0.6, zorder=1)
    return figure


def sweep_chart(key: str, curves: Mapping[str, Mapping[Any, float]]) -> Figure:
    """Each curve has a rank-1 share for each value of the parameter `key`."""
    figure, axes = _chart(key, "Rank-1 (%)")
    values = list(dict.fromkeys(value for curve in curves.values() for value in curve))
    numeric = all(type(value) in (int, float) for value in values)
    place = {value: value if numeric else number for number, value in enumerate(values)}
    for curve in curves.values():
        points = sorted((place[value], 100 * share) for value, share in curve.items())
        axes.plot(*zip(*points, strict=True))
    logarithmic = numeric and 0 < _WIDE_SWEEP * min(values) <= max(values)
    if logarithmic:
        axes.set_xscale("log")
        axes.minorticks_off()
    if logarithmic or not numeric or len(values) <= _MOST_TICKS:
        ticks = sorted(values, key=place.__getitem__)[:: 1 + (len(values) - 1) // _MOST_TICKS]
        axes.set_xticks(
            [place[value] for value in ticks], [_printable(as_text(value)) for value in ticks]
        )
    else:
        axes.xaxis.set_major_locator(MaxNLocator(_MOST_TICKS, integer=True))
    shares = [share for curve in curves.values() for share in curve.values()]
    _percent_axis(axes, min(shares), max(shares))
    return _with_legend(figure, axes, list(curves))


def confusion_chart(label: str, counts: Floats, people: Sequence[str]) -> Figure:
    """`counts` is (people, people + 1), where the last column is for walks that rank nobody."""
    figure, axes = _chart(f"Ranked first by {_printable(label)}", "Walker")
    figure.set_figheight(_WIDTH)
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    cells = axes.imshow(shares, cmap="Greys", vmin=0, vmax=100, interpolation="none", aspect="auto")
    figure.colorbar(cells, location="top", aspect=40, label="Share of the walker's walks (%)")
    axes.grid(visible=False)
    axes.spines[:].set_visible(True)
    if len(people) <= _MOST_NAMES:
        names = [
            name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
            for name in people
        ]
        names, size = list(map(_printable, names)), min(8, 130 / len(people))
        axes.set_yticks(range(len(names)), names, fontsize=size)
        axes.set_xticks(range(len(names) + 1), [*names, "(nobody)"], fontsize=size, rotation=90)
        for row, column in np.argwhere(counts):
            count, colour = counts[row, column], "white" if shares[row, column] > 55 else "black"
            axes.text(
                column, row, count, color=colour, size=size, ha="center", va="center_baseline"
            )
    return figure


def _find_fonts(figure: Figure) -> None:
    """Draw what the usual font lacks, such as Chinese, in an installed font, or else as code points."""
    for axis in figure.findobj(Axis):
        names = [label.get_text() for label in axis.get_ticklabels()]
        if (shown := [legible(name)[0] for name in names]) != names:
            axis.set_ticklabels(shown)
    for text in figure.findobj(Text):
        shown_text, font_file = legible(text.get_text())
        text.set_text(shown_text)
        if font_file != legible("")[1]:
            # As outlines, since not every kind of font can be embedded.
            text.set(
                font=FontProperties(fname=font_file, size=text.get_fontsize()),
                path_effects=[Normal()],
            )


def _chart(across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(_WIDTH, _HEIGHT), layout="constrained")
    axes = figure.add_subplot(xlabel=across, ylabel=up)
    axes.set_prop_cycle(_PENS)
    axes.grid(color="0.92", linewidth=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _percent_axis(axes: Axes, lowest: float, highest: float = 1) -> None:
    """Span whole multiples of 5%, with room for the markers at either end."""
    low, high = min(5 * np.floor(20 * lowest), 90), 5 * np.ceil(20 * highest)
    high = max(high, low + 10)
    margin = (high - low) / 30
    axes.set_ylim(low - margin, high + margin)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))


def _with_legend(figure: Figure, axes: Axes, labels: Sequence[str]) -> Figure:
    """Put the legend under the axes, where it hides no curve, and make the figure taller by as much."""
    columns = 2 if max(map(len, labels)) <= _LONGEST_PAIRED_LABEL else 1
    figure.set_figheight(_HEIGHT + _LEGEND_ROW * np.ceil(len(labels) / columns))
    names = list(map(_printable, labels))
    figure.legend(
        axes.lines,
        names,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        handlelength=3.5,
    )
    return figure


def _deviates(rates: Floats) -> Floats:
    """A DET curve's scale, on which normally distributed scores give a straight line."""
    return np.array([NormalDist().inv_cdf(rate) for rate in np.clip(rates, *_DET_RANGE)])


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else "\ufffd" for each in text)
