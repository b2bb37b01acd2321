"""Pictures of the stages after the masks, with axes, so that they can go into a report."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ..stages.arrays import Floats, Gray
from ..stages.gait.width import width_signal

_SIZE = (6.0, 2.4)
"""Inches."""
_BLUE, _ORANGE = "#0072b2", "#d55e00"
_LONGEST_JOIN = 3
"""Usual intervals between frames. The line is broken at a longer one, where frames were left out."""
_FOURIER_AXES = {
    "fourier": ("Column", "Row"),
    "fourier-fanbeam": ("Ray", "Place of the source"),
}
_LINE_AXES = ("Offset of the line", "Direction")


def width_plot(times: Floats, silhouettes: Gray, phase: Floats | None, *, dpi: int = 200) -> Gray:
    """The `width_signal` over time, in RGB. With a `phase`, the steps and the period are marked."""
    figure = Figure(_SIZE, dpi)
    axes = figure.add_axes((0.11, 0.2, 0.87, 0.66), xlabel="Seconds", ylabel="Width / height")
    intervals = np.diff(times)
    gaps = 1 + np.flatnonzero(intervals > _LONGEST_JOIN * np.median(intervals))
    widths = np.insert(width_signal(silhouettes), gaps, np.nan)
    axes.plot(np.insert(times, gaps, np.nan), widths, ".-", color=_BLUE, markersize=4)
    if phase is None:
        axes.set_title("Too few frames for a period", fontsize="medium")
    else:
        _mark_cycle(axes, times, phase)
    return _picture(figure)


def fourier_plot(name: str, sample: Floats) -> Gray:
    """One sample of a Fourier-weighted template, in RGB: its real part beside its imaginary part."""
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


def _mark_cycle(axes: Axes, times: Floats, phase: Floats) -> None:
    """A dashed line at each double support, and a band that is one period wide."""
    halves = np.arange(math.ceil(2 * phase[0]), math.floor(2 * phase[-1]) + 1) / 2
    steps = np.interp(halves, phase, times)
    for step in steps:
        axes.axvline(step, color="grey", linestyle="dashed", linewidth=0.8)
    period = np.ptp(times) / np.ptp(phase)
    start = steps[0] if len(steps) > 2 else times[0]
    axes.axvspan(start, start + period, color=_ORANGE, alpha=0.15, linewidth=0)
    axes.set_title(f"Period {period:.2f} s: the band spans one cycle, or two steps", fontsize="medium")


def _picture(figure: Figure) -> Gray:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba())[..., :3]  # type: ignore[no-untyped-call]
