"""Draw an evaluation's curves and matrices, as SVG."""

import io
import warnings
from collections.abc import Mapping, Sequence
from itertools import cycle, product
from statistics import NormalDist
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..stages.arrays import Floats
from .figures import Figures

_MOST_RANKS = 20
_MOST_NAMES = 40
_LONGEST_NAME = 14
_DET_TICKS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8)
_DET_RANGE = (0.0005, 0.9)
# Text is left to the browser, which has fonts for every script. Names such as `$x$` are not mathematics.
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "gaitpipe", "text.parse_math": False, "font.size": 11}
_COLOURS = ("#2563c9", "#e07b00", "#17794a", "#bb2d3b", "#8456c7", "#8c564b", "#d5519c", "#00a0b0")
_DASHES = ("solid", "dashed", "dotted")


def pens(methods: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Each method's kind of line and colour, by names that CSS knows too."""
    return dict(zip(methods, cycle(product(_DASHES, _COLOURS))))


@matplotlib.rc_context(_STYLE)
def cmc_chart(methods: Mapping[str, Figures]) -> bytes:
    figure, axes = _chart("Rank", "Probes whose person is within that rank")
    for method, (dashes, colour) in pens(list(methods)).items():
        shares = methods[method].cmc[:_MOST_RANKS]
        axes.plot(np.arange(len(shares)) + 1, shares, color=colour, ls=dashes, marker=".", clip_on=False)
    axes.set_ylim(max(0, min(each.cmc[0] for each in methods.values()) - 0.1), 1)
    axes.set_xticks(range(1, len(shares) + 1) if len(shares) <= 10 else [1, *range(5, len(shares) + 1, 5)])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _svg(figure)


@matplotlib.rc_context(_STYLE)
def det_chart(methods: Mapping[str, Figures]) -> bytes:
    figure, axes = _chart("False match rate", "False non-match rate")
    limits = _deviates(np.array(_DET_RANGE))
    axes.plot(limits, limits, color="0.8", linewidth=1)
    for method, (dashes, colour) in pens(list(methods)).items():
        if det := methods[method].det:
            axes.plot(*map(_deviates, det), color=colour, ls=dashes, clip_on=False, zorder=3)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(_deviates(np.array(_DET_TICKS)), [f"{100 * tick:g}%" for tick in _DET_TICKS])
    axes.set(xlim=limits, ylim=limits)
    return _svg(figure)


@matplotlib.rc_context(_STYLE)
def confusion_chart(counts: Floats, people: Sequence[str]) -> bytes:
    figure, axes = _chart("Ranked first", "Walker", size=(5.2, 5))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    right = np.eye(len(people), len(people) + 1) > 0
    colours = np.where(right[..., None], *(matplotlib.colormaps[name](shares) for name in ("Blues", "Reds")))
    axes.imshow(np.where(counts[..., None] > 0, colours, 1), interpolation="none")
    axes.grid(visible=False)
    axes.spines[:].set_visible(True)
    if len(people) <= _MOST_NAMES:
        names = [name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…" for name in people]
        names = ["".join(each if each.isprintable() else "\ufffd" for each in name) for name in names]
        size = min(11, 230 / len(people))
        axes.set_yticks(range(len(names)), names, fontsize=size)
        axes.set_xticks(range(len(names) + 1), [*names, "(nobody)"], fontsize=size, rotation=90)
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, counts[row, column], color=colour, size=size, ha="center", va="center")
    return _svg(figure)


def _chart(across: str, up: str, *, size: tuple[float, float] = (4.8, 3.9)) -> tuple[Figure, Axes]:
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.add_subplot(xlabel=across, ylabel=up)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _deviates(rates: Floats) -> Floats:
    """A DET curve's scale, on which normally distributed scores give a straight line."""
    return np.array([NormalDist().inv_cdf(rate) for rate in np.clip(rates, *_DET_RANGE)])


def _svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()
