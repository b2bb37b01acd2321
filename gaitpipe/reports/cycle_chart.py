"""Lay out a walk's leg signal and its cycles, for the page to draw as SVG."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..stages.gait.cycle import leg_balance, leg_width
from ..stages.walk import Walk

_MOST_POINTS = 600


@dataclass(frozen=True)
class CycleChart:
    """Positions run from 0 to 100, rightward and downward."""

    signal: str
    """What is plotted."""
    path: str
    """As SVG path data, broken where frames were left out."""
    steps: list[float]
    """The double supports."""
    cycles: list[tuple[float, float]]
    """The left and width of every other cycle, to be shaded."""

    @classmethod
    def of(cls, walk: Walk) -> Self:
        sideways = walk.heading == "sideways"
        signal = (leg_width if sideways else leg_balance)(walk.silhouettes)
        across = 100 * (walk.times - walk.start) / (walk.end - walk.start)
        down = 90 - 80 * (signal - signal.min()) / (np.ptp(signal) or 1)

        stride = math.ceil(len(across) / _MOST_POINTS)
        xs, ys = across[::stride], down[::stride]
        after_gap = np.diff(xs, prepend=-np.inf) > 3 * np.median(np.diff(xs))
        points = (
            f"{'M' if gap else 'L'}{x:.1f} {y:.0f}" for gap, x, y in zip(after_gap, xs, ys, strict=True)
        )

        def position(phase: float) -> float:
            return round(float(np.interp(phase, walk.phase, across)), 1)

        first, last = float(walk.phase[0]), float(walk.phase[-1])
        return cls(
            signal="Width of the legs" if sideways else "Sway of the feet",
            path="".join(points),
            steps=[position(step / 2) for step in range(math.ceil(2 * first), math.floor(2 * last) + 1)],
            cycles=[
                (position(cycle), round(position(cycle + 1) - position(cycle), 1))
                for cycle in range(math.floor(first), math.ceil(last), 2)
            ],
        )
