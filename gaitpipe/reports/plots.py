"""Pictures of the stages after the masks, with axes, so that they can go into a report."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ..stages.arrays import Floats, Gray
from ..stages.gait.cycle import leg_balance
from ..stages.gait.width import width_signal

_SIZE = (6.0, 2.4)
"""Inches."""
_BLUE = "#0072b2"
_GREEN = "#009e73"
_ORANGE = "#d55e00"
_LONGEST_JOIN = 3
"""A gap longer than this many usual intervals between frames breaks the line."""
_FOURIER_AXES = {
    "fourier": ("Column", "Row"),
    "fourier-fanbeam": ("Ray", "Number of the source"),
}
_LINE_AXES = ("Offset of the line", "Number of its direction")


def width_plot(
    times: Floats, silhouettes: Gray, phase: Floats | None, *, sway: bool = False, dpi: int = 200
) -> Gray:
    """The `width_signal` over time, in RGB. With a `phase`, the steps and the period are marked.

    Args:
        sway: Also show the feet's sway, which tells the period from the front or back.
    """
    figure = Figure(_SIZE, dpi)
    # The sway's own axis needs room on the right.
    width = 0.75 if sway else 0.86
    axes = figure.add_axes((0.12, 0.2, width, 0.66), xlabel="Seconds")
    _plot_signal(axes, times, width_signal(silhouettes), "Width / height", _BLUE)
    if sway:
        _plot_signal(axes.twinx(), times, leg_balance(silhouettes), "Sway of the feet", _GREEN)
    if phase is None:
        axes.set_title("No period can be told", fontsize="medium")
    else:
        _mark_cycle(axes, times, phase)
    return _picture(figure)


def fourier_plot(name: str, sample: Floats) -> Gray:
    """One sample of a Fourier-weighted template, in RGB: its real and imaginary parts."""
    figure = Figure(_SIZE, dpi=200, layout="constrained")
    figure.suptitle(name)
    panels = figure.subplots(1, 2, sharey=True)
    across, down = _FOURIER_AXES.get(name, _LINE_AXES)
    aspect = "equal" if name == "fourier" else "auto"
    for axes, title, part in zip(panels, ("Real", "Imaginary"), np.hsplit(sample, 2), strict=True):
        image = axes.imshow(part, cmap="magma", aspect=aspect, vmin=sample.min(), vmax=sample.max())
        axes.set_title(title, fontsize="medium")
        axes.set_xlabel(across)
    panels[0].set_ylabel(down)
    figure.colorbar(image, ax=panels)
    return _picture(figure)


def _plot_signal(axes: Axes, times: Floats, signal: Floats, label: str, colour: str) -> None:
    intervals = np.diff(times)
    gaps = 1 + np.flatnonzero(intervals > _LONGEST_JOIN * np.median(intervals))
    # Matplotlib breaks a line at NaN.
    x, y = np.insert([times, signal], gaps, np.nan, axis=1)
    axes.plot(x, y, ".-", color=colour, markersize=4)
    axes.set_ylabel(label, color=colour)


def _mark_cycle(axes: Axes, times: Floats, phase: Floats) -> None:
    """A dashed line at each double support, and a band that is one period wide."""
    # A double support falls on every half of a cycle.
    first_step = math.ceil(2 * phase[0])
    last_step = math.floor(2 * phase[-1])
    steps = np.interp(np.arange(first_step, last_step + 1) / 2, phase, times)
    for step in steps:
        axes.axvline(step, color="grey", linestyle="dashed", linewidth=0.8)
    period = np.ptp(times) / np.ptp(phase)
    start = steps[0] if len(steps) > 2 else times[0]
    axes.axvspan(start, start + period, color=_ORANGE, alpha=0.15, linewidth=0)
    title = f"Period {period:.2f} s: the band spans one cycle, or two steps"
    axes.set_title(title, fontsize="medium")


def _picture(figure: Figure) -> Gray:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba())[..., :3]  # type: ignore[no-untyped-call]
