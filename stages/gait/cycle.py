"""Find the gait cycle in a run of silhouettes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Gray
from .normalise import COLUMNS, FEET, HIPS, LEGS, column_shares
from .smoothing import gaussian

USUAL_PERIOD = 1.1
"""Seconds a cycle."""
PRIOR_SPREAD = 0.7
"""Of the period's logarithm. The prior is weak: it only settles between a period and its double or half."""

# A rate is scored by how well four sinusoids fit, with these weights: `leg_width` and `leg_balance` at once a
# step, then both at once a cycle. From an angle one step looks wider than the other, so the width may repeat
# mostly once a cycle.
SIDE_EVIDENCE = (1.0, 0.4, 0.75, 0.3)
FRONTAL_EVIDENCE = (0.5, 0.0, 0.3, 1.0)
# The weights of the width's and the balance's errors when the rate is refined.
SIDE_WEIGHTS = (1.0, 0.1)
FRONTAL_WEIGHTS = (0.3, 1.0)

RESOLUTION = 0.1
"""The cycles by which neighbouring rates in the search drift apart over the walk."""
SHORTEST_SPAN = 5
"""Seconds. A shorter walk is searched as finely as one of this length."""
FOURTH_HARMONIC_CYCLES = 1.3
"""With fewer cycles, a fit with the fourth harmonic suits almost any rate."""
STEADY_CYCLES, STEADY_FRONTAL_CYCLES = 3, 6
"""A longer walk may change its pace. The frontal signal is weaker, so it takes longer to tell."""
DRIFT_SMOOTHING = 0.8
"""Cycles."""
FASTEST_DRIFT = 0.1
"""Cycles a step. A faster change is noise, and could make the phase run backward."""
_RIDGE = 1e-6
_NO_VARIANCE = 1e-12


class Periods(NamedTuple):
    """The seconds a cycle may last."""

    shortest: float = 0.66
    longest: float = 2.0
    likely: tuple[float, float] = (USUAL_PERIOD, USUAL_PERIOD)
    """The range in which the prior is flat and highest."""


ORDINARY = Periods()


@dataclass(frozen=True)
class GaitCycle:
    phase: Floats
    """Cycles, with a double support at each multiple of 0.5."""
    regularity: float
    """The share of the clearest signal's variance that the cycle explains."""
    amplitude: float
    """Of that signal, in body heights."""
    step_amplitude: float
    """Of the part of the legs' width that repeats with each step, in body heights."""
    inequality: float
    """The amplitude of the part that repeats once a cycle. It is small in profile, where steps look alike."""

    @property
    def cycles(self) -> float:
        return float(np.ptp(self.phase))


def leg_width(silhouettes: Gray) -> Floats:
    """How far the legs spread, in body heights. From the side, it peaks once a step.

    This is their standard deviation, which a stray pixel can't move as it would the box's width.
    """
    shares = column_shares(silhouettes[:, LEGS])
    width: Floats = np.sqrt(np.maximum(shares @ COLUMNS**2 - (shares @ COLUMNS) ** 2, 0))
    return width


def leg_balance(silhouettes: Gray) -> Floats:
    """How far the feet lie to one side of the hips. From the front or back, it peaks once a cycle."""
    balance: Floats = (column_shares(silhouettes[:, FEET]) - column_shares(silhouettes[:, HIPS])) @ COLUMNS
    return balance


def leg_signals(silhouettes: Gray) -> Floats:
    """(n, 2): width and balance."""
    return np.stack([leg_width(silhouettes), leg_balance(silhouettes)], axis=1)


def find_cycle(times: Floats, silhouettes: Gray, *, frontal: bool, periods: Periods = ORDINARY) -> GaitCycle:
    """Fit sinusoids by least squares, which needs neither evenly spaced frames nor two whole peaks."""
    times = times - times.mean()
    signals = leg_signals(silhouettes)
    rate = _refined(_rough_rate(times, signals, periods, frontal=frontal), times, signals, frontal=frontal)

    # From an angle one step looks wider than the other, so the strongest beat may be the cycle's own.
    fits = {
        (index, beats): 1 - _fit(times, signals, rate * times, [beats])[1][index]
        for index, beats in ((0, 2), (0, 1), (1, 1))
    }
    index, beats = max(fits, key=fits.__getitem__)
    phase = rate * times
    if np.ptp(phase) > (STEADY_FRONTAL_CYCLES if frontal else STEADY_CYCLES):
        phase = phase + _drift(phase, signals[:, index], beats)
    waves, unexplained = _fit(times, signals, phase, [beats, 3 - beats])
    phase = aligned(phase, times, signals, frontal=frontal)
    step, whole = (float(abs(_fit(times, signals, phase, order)[0][0])) for order in ([2, 1], [1, 2]))
    return GaitCycle(
        phase - np.floor(phase[0]),
        regularity=float(1 - unexplained[index]),
        amplitude=float(abs(waves[index])),
        step_amplitude=step,
        inequality=whole,
    )


def aligned(phase: Floats, times: Floats, signals: Floats, *, frontal: bool) -> Floats:
    """Shift `phase` so that it is whole at a double support."""
    index, beats = (1, 1) if frontal else (0, 2)
    wave = _fit(times, signals, phase, [beats, 3 - beats])[0][index]
    shifted: Floats = phase - np.angle(wave) / (2 * np.pi * beats)
    return shifted


def trend_and_beat(phase: Floats, signals: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each of (n, signals)' mean, slope per cycle, and complex amplitude at once a cycle."""
    # Within one cycle, a swing that repeats once a cycle can't be told from a steady change.
    line = np.column_stack([np.ones_like(phase), phase - phase.mean()])
    angles = 2 * np.pi * np.outer(phase, (1, 2) if np.ptp(phase) > 1 else (2,))
    mean, change = _least_squares(np.column_stack([line, np.cos(angles), np.sin(angles)]), signals)[0][:2]
    return mean, change, _fit(line[:, 1], signals, phase, [1, 2])[0]


def _rough_rate(times: Floats, signals: Floats, periods: Periods, *, frontal: bool) -> float:
    """The cycles a second that the signals and the prior support best."""
    span = max(np.ptp(times), SHORTEST_SPAN, periods.longest)
    rates = np.arange(1 / periods.longest, 1 / periods.shortest, RESOLUTION / span)
    per_step, per_cycle = (1 - _fit(times, signals, rates[:, None] * times, [beats])[1] for beats in (2, 1))
    support = np.hstack([per_step, per_cycle]) @ (FRONTAL_EVIDENCE if frontal else SIDE_EVIDENCE)
    nearest_likely = np.clip(1 / rates, *periods.likely)
    return float(rates[np.argmax(support * gaussian(np.log(rates * nearest_likely) / PRIOR_SPREAD))])


def _refined(rate: float, times: Floats, signals: Floats, *, frontal: bool) -> float:
    """Unequal steps and sharp troughs pull one sinusoid off a short walk's rate, so fit several at once."""
    cycles = np.ptp(times) * rate
    harmonics = (
        [2] if cycles < 1 and not frontal else [1, 2] if cycles < FOURTH_HARMONIC_CYCLES else [1, 2, 4]
    )
    rates = rate * (1 + np.linspace(-RESOLUTION, RESOLUTION, 21) / max(cycles, 1))
    unexplained = _fit(times, signals, rates[:, None] * times, harmonics)[1]
    return float(rates[np.argmin(unexplained @ (FRONTAL_WEIGHTS if frontal else SIDE_WEIGHTS))])


def _fit(times: Floats, signals: Floats, phase: Floats, harmonics: list[int]) -> tuple[Floats, Floats]:
    """Fit a line and these harmonics of `phase`, (..., n), to each of the signals, (n, signals).

    Return the first harmonic's amplitude and peak angle as a complex number, and the share of the
    variance about a line that is left unexplained.
    """
    angles = 2 * np.pi * phase[..., None] * harmonics
    line = np.stack([np.ones_like(times), times], axis=1)
    design = np.concatenate(
        [np.cos(angles), np.sin(angles), np.broadcast_to(line, (*phase.shape, 2))], axis=-1
    )
    weights, error = _least_squares(design, signals)
    waves = weights[..., 0, :] + 1j * weights[..., len(harmonics), :]
    return waves, (error + _NO_VARIANCE) / (_least_squares(line, signals)[1] + _NO_VARIANCE)


def _least_squares(design: Floats, signals: Floats) -> tuple[Floats, Floats]:
    transposed = design.swapaxes(-1, -2)
    weights = np.linalg.solve(transposed @ design + _RIDGE * np.eye(design.shape[-1]), transposed @ signals)
    return weights, np.mean((signals - design @ weights) ** 2, axis=-2)


def _drift(phase: Floats, signal: Floats, beats: int) -> Floats:
    """How far a long walk runs ahead of its steady `phase`, as the pace wanders."""
    knots = np.linspace(phase[0], phase[-1], int(2 * np.ptp(phase)))
    nearby = gaussian((phase - knots[:, None]) / DRIFT_SMOOTHING)
    level = nearby @ signal / nearby.sum(axis=1)
    local = (nearby * (signal - level[:, None])) @ np.exp(-2j * np.pi * beats * phase)
    steps = np.clip(np.diff(np.unwrap(np.angle(local))) / (2 * np.pi * beats), -FASTEST_DRIFT, FASTEST_DRIFT)
    drift: Floats = np.interp(phase, knots, np.concatenate([[0], steps.cumsum()]))
    return drift
