"""One condition's charts. They fit a paper's column, and can still be read in grey."""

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
from ..reports.labels import BUNDLED_FONT, legible
from ..stages.arrays import Floats
from .accuracy import Figures
from .method_results import MethodResult, Row, best_row
from .metrics import ErrorRates

Curve = TypeVar("Curve")
Sweep = dict[object, float]
"""Rank-1 by the value of one parameter."""

_PENS = cycler(
    color=["#000000", "#0072b2", "#d55e00", "#009e73", "#aa4499", "#b58900"],
    linestyle=["solid", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), "solid", (0, (2, 1))],
    marker=["o", "s", "^", "v", "x", "D"],
)
"""Each differs from the others by its colour and its marker, and nearly always by its dashes."""
_WIDTH = 3.4
"""Inches, as are the two heights. A column of a two-column paper is 3.3 to 3.5 wide."""
_HEIGHT = 2.4
_LEGEND_ROW_HEIGHT = 0.15
_LONGEST_PAIRED_LABEL = 22
"""Characters. With a longer label, the legend has one column instead of two."""
_FEWEST_RANKS = 5
_MOST_RANKS = 20
_MARKER_SPACING = 3
"""On a long CMC curve, one rank in this many has a marker."""
_DARK_CELL = 55
"""Above this percentage, a cell of a confusion matrix needs white text."""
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
    # Publishers refuse the Type 3 fonts that are the default.
    "pdf.fonttype": 42,
    # In SVG, text is left to the viewer's fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "gaitpipe",
    # Names such as `$x$` are not mathematics.
    "text.parse_math": False,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_MISSING_GLYPH = "Glyph .* missing from|Matplotlib currently does not support"


class Chart(NamedTuple):
    """A chart that is yet to be drawn."""

    kind: Literal["cmc", "det", "sweep", "confusion"]
    draw: Callable[[], Figure]
    number: int = 1
    """Its place among those of its kind and parameter. The first has the best methods."""
    parameter: str = ""
    """The parameter that a sweep varies."""

    def rendered(self, file_format: str, creator: str = "gaitpipe") -> bytes:
        """Return it as `svg` or `pdf`. The same figures always give the same bytes."""
        file = io.BytesIO()
        metadata = {"Creator": creator, **_UNDATED[file_format]}
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", _MISSING_GLYPH)
            figure = self.draw()
            if file_format == "pdf":
                _find_fonts(figure)
            figure.savefig(file, format=file_format, metadata=metadata)
        return file.getvalue()


def choose_charts(rows: Sequence[Row], people: Sequence[str]) -> Iterator[Chart]:
    """Yield the charts of one condition, with no more curves on each than can be told apart."""
    yield from _curve_charts(rows)
    yield from _sweep_charts(rows)
    if len(people) <= _MOST_CONFUSED:
        best = best_row(rows)
        draw = partial(confusion_chart, best.result.label, best.figures.confusion, people)
        yield Chart("confusion", draw)


def _curve_charts(rows: Sequence[Row]) -> Iterator[Chart]:
    """Yield CMC and DET charts. If there are many rows, each method shows only its best setting."""
    if len(rows) > len(_PENS):
        by_method = defaultdict(list)
        for row in rows:
            by_method[_without_parameters(row.result)].append(row)
        rows = [best_row(settings) for settings in by_method.values()]

    by_label: dict[str, Figures] = {row.result.label: row.figures for row in rows}
    lowest = min(figures.rank1.share for figures in by_label.values())
    groups = _share_out(by_label, merit=lambda figures: figures.rank1.share)
    for number, group in enumerate(groups, start=1):
        cmc = {label: figures.cmc for label, figures in group.items()}
        yield Chart("cmc", partial(cmc_chart, cmc, lowest), number)
        det = {label: figures.det for label, figures in group.items() if figures.det}
        if det:
            yield Chart("det", partial(det_chart, det), number)


def _sweep_charts(rows: Sequence[Row]) -> Iterator[Chart]:
    """Yield charts for each parameter, with a line for each method and setting of the others."""
    sweeps: dict[str, dict[str, Sweep]] = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        parameters = row.result.parameters
        for key, value in parameters.items():
            others = {other: parameters[other] for other in parameters if other != key}
            label = with_parameters(_without_parameters(row.result), others)
            sweeps[key][label][value] = row.figures.rank1.share

    for key, by_label in sweeps.items():
        lines = {label: sweep for label, sweep in by_label.items() if len(sweep) > 1}
        groups = _share_out(lines, merit=lambda sweep: max(sweep.values()))
        for number, group in enumerate(groups, start=1):
            yield Chart("sweep", partial(sweep_chart, key, group), number, key)


def _without_parameters(result: MethodResult) -> str:
    """The label that all settings of a method share."""
    if not result.parameters:
        return result.label
    setting = with_parameters("", result.parameters)
    return result.label.replace(f" {setting}", "", 1)


def _share_out(
    curves: dict[str, Curve], merit: Callable[[Curve], float]
) -> Iterator[dict[str, Curve]]:
    """Share `curves` evenly among charts, the best first. Within a chart they keep their order."""
    ranked = sorted(curves, key=lambda label: -merit(curves[label]))
    count = math.ceil(len(ranked) / len(_PENS))
    chart_of = {label: place * count // len(ranked) for place, label in enumerate(ranked)}
    for chart in range(count):
        yield {label: curve for label, curve in curves.items() if chart_of[label] == chart}


def cmc_chart(curves: Mapping[str, Floats], lowest: float) -> Figure:
    """Draw CMC curves. `lowest` is the lowest share on any chart that this is compared with."""
    figure, axes = _empty_chart("Rank", "Identification rate (%)")
    # The chart ends soon after the last curve has stopped rising.
    settled = max(int(shares.argmax()) for shares in curves.values()) + 2
    shortest = min(len(shares) for shares in curves.values())
    count = min(max(settled, _FEWEST_RANKS), _MOST_RANKS, shortest)
    ranks = range(1, count + 1)
    is_long = count > _MOST_TICKS
    for index, shares in enumerate(curves.values()):
        # Curves often coincide near the top, so past rank 1 their markers take turns.
        turns = range(1 + index % _MARKER_SPACING, count, _MARKER_SPACING)
        axes.plot(ranks, 100 * shares[:count], markevery=[0, *turns] if is_long else None)
    axes.set_xticks([1, *range(5, count + 1, 5)] if is_long else ranks)
    _percent_axis(axes, lowest)
    _add_legend(figure, axes, list(curves))
    return figure


def det_chart(curves: Mapping[str, ErrorRates]) -> Figure:
    figure, axes = _empty_chart("False match rate (%)", "False non-match rate (%)")
    for index, rates in enumerate(curves.values()):
        # Each curve's markers start a little further along, so that they don't hide each other.
        markers = (0.03 * index, 0.18)
        x = _deviates(rates.false_matches)
        y = _deviates(rates.misses)
        axes.plot(x, y, markevery=markers, clip_on=False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(_deviates(np.array(_DET_TICKS)), [f"{100 * tick:g}" for tick in _DET_TICKS])
    limits = _deviates(np.array(_DET_RANGE))
    axes.set(xlim=limits, ylim=limits)
    _add_legend(figure, axes, list(curves))
    # The diagonal of equal errors comes last, to stay out of the legend.
    axes.plot(limits, limits, "-", marker="", color="0.8", linewidth=0.6, zorder=1)
    return figure


def sweep_chart(key: str, curves: Mapping[str, Mapping[Any, float]]) -> Figure:
    """Draw rank-1 against the values of the parameter `key`."""
    figure, axes = _empty_chart(key, "Rank-1 (%)")
    values = list(dict.fromkeys(value for curve in curves.values() for value in curve))
    is_numeric = all(type(value) in (int, float) for value in values)
    # Values that are not numbers stand evenly along the axis.
    place = {value: value if is_numeric else index for index, value in enumerate(values)}
    for curve in curves.values():
        in_order = sorted(curve, key=lambda value: place[value])
        axes.plot([place[each] for each in in_order], [100 * curve[each] for each in in_order])

    is_logarithmic = is_numeric and 0 < _WIDE_SWEEP * min(values) <= max(values)
    if is_logarithmic:
        axes.set_xscale("log")
        axes.minorticks_off()
    if is_logarithmic or not is_numeric or len(values) <= _MOST_TICKS:
        step = math.ceil(len(values) / _MOST_TICKS)
        ticks = sorted(values, key=lambda value: place[value])[::step]
        labels = [_printable(as_text(value)) for value in ticks]
        axes.set_xticks([place[value] for value in ticks], labels)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(_MOST_TICKS, integer=True))

    shares = [share for curve in curves.values() for share in curve.values()]
    _percent_axis(axes, min(shares), max(shares))
    _add_legend(figure, axes, list(curves))
    return figure


def confusion_chart(label: str, counts: Floats, people: Sequence[str]) -> Figure:
    """Draw (people, people + 1) `counts`, whose last column is for walks that rank nobody."""
    figure, axes = _empty_chart(f"Ranked first by {_printable(label)}", "Walker")
    figure.set_figheight(_WIDTH)
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    cells = axes.imshow(shares, cmap="Greys", vmin=0, vmax=100, interpolation="none", aspect="auto")
    figure.colorbar(cells, location="top", aspect=40, label="Share of the walker's walks (%)")
    axes.grid(visible=False)
    axes.spines[:].set_visible(True)
    if len(people) > _MOST_NAMES:
        return figure

    names = [_printable(_shortened(name)) for name in people]
    size = min(8, 130 / len(people))  # In points: the more people, the smaller.
    axes.set_yticks(range(len(names)), names, fontsize=size)
    axes.set_xticks(range(len(names) + 1), [*names, "(nobody)"], fontsize=size, rotation=90)
    for row, column in np.argwhere(counts):
        count = counts[row, column]
        colour = "white" if shares[row, column] > _DARK_CELL else "black"
        axes.text(column, row, count, color=colour, size=size, ha="center", va="center_baseline")
    return figure


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def _find_fonts(figure: Figure) -> None:
    """Draw what the usual font lacks, such as Chinese, in an installed font or as code points."""
    for axis in figure.findobj(Axis):
        names = [label.get_text() for label in axis.get_ticklabels()]
        shown_names = [legible(name).text for name in names]
        if shown_names != names:
            axis.set_ticklabels(shown_names)
    for text in figure.findobj(Text):
        shown = legible(text.get_text())
        text.set_text(shown.text)
        if shown.font_file != BUNDLED_FONT:
            font = FontProperties(fname=shown.font_file, size=text.get_fontsize())
            # A path effect draws it as outlines, since not every kind of font can be embedded.
            text.set(font=font, path_effects=[Normal()])


def _empty_chart(across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(_WIDTH, _HEIGHT), layout="constrained")
    axes = figure.add_subplot(xlabel=across, ylabel=up)
    axes.set_prop_cycle(_PENS)
    axes.grid(color="0.92", linewidth=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _percent_axis(axes: Axes, lowest: float, highest: float = 1) -> None:
    """Span at least 10%, in whole multiples of 5%, with room for the markers at either end."""
    low = min(5 * np.floor(20 * lowest), 90)
    high = max(5 * np.ceil(20 * highest), low + 10)
    margin = (high - low) / 30
    axes.set_ylim(low - margin, high + margin)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))


def _add_legend(figure: Figure, axes: Axes, labels: Sequence[str]) -> None:
    """Put the legend under the axes, where it hides no curve, and make room for it."""
    longest = max(len(label) for label in labels)
    columns = 2 if longest <= _LONGEST_PAIRED_LABEL else 1
    figure.set_figheight(_HEIGHT + _LEGEND_ROW_HEIGHT * np.ceil(len(labels) / columns))
    names = [_printable(label) for label in labels]
    figure.legend(
        axes.lines,
        names,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        handlelength=3.5,
    )


def _deviates(rates: Floats) -> Floats:
    """A DET curve's scale, on which normally distributed scores give a straight line."""
    return np.array([NormalDist().inv_cdf(rate) for rate in np.clip(rates, *_DET_RANGE)])


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else "\ufffd" for each in text)
