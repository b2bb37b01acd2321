"""The signals by which legs show the gait cycle, and fits to signals that are unevenly spaced.

A gait cycle is two steps. Phases are counted in cycles, so harmonic 2 of a phase beats once a step.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Gray
from ..silhouette import COLUMNS, FEET, HIPS, LEGS, column_shares

USUAL_PERIOD = 1.1
"""Seconds a cycle, in an ordinary walk."""
WIDTH = 0
BALANCE = 1
"""The columns of `leg_signals`."""
ONCE_A_CYCLE = 1
ONCE_A_STEP = 2
BOTH_HARMONICS = (ONCE_A_CYCLE, ONCE_A_STEP)

_TINY = 1e-9
"""Keeps a fit defined where a signal is flat, or the frames are too few to tell its terms apart."""
_FARTHEST = 60
"""Squared standard deviations. Weights stop falling there, because denormal numbers are slow."""
_RIDGE = 1e-4
"""Gives a slope of zero at a point that has no neighbours."""


class Fit(NamedTuple):
    """How a straight line and some harmonics of a phase fit each of several signals."""

    waves: Floats
    """(..., harmonics, signals), complex: each sinusoid's amplitude, and the angle of its peak."""
    explained: Floats
    """(..., signals): the share of the variance about a line that the sinusoids account for."""


class Line(NamedTuple):
    """Some straight lines, each given by its level at one point and its slope."""

    level: Floats
    slope: Floats


def leg_width(silhouettes: Gray) -> Floats:
    """Return how far the legs spread, in body heights. From the side, it peaks once a step.

    This is their standard deviation, which a stray pixel can't move as it would the box's width.
    """
    shares = column_shares(silhouettes[:, LEGS])
    variance = shares @ COLUMNS**2 - (shares @ COLUMNS) ** 2
    width: Floats = np.sqrt(np.maximum(variance, 0))
    return width


def leg_balance(silhouettes: Gray) -> Floats:
    """Return how far the feet lie to one side of the hips.

    From the front or the back, it peaks once a cycle.
    """
    feet = column_shares(silhouettes[:, FEET])
    hips = column_shares(silhouettes[:, HIPS])
    balance: Floats = (feet - hips) @ COLUMNS
    return balance


def leg_signals(silhouettes: Gray) -> Floats:
    """Return (n, 2): the legs' `WIDTH` and `BALANCE` in each silhouette."""
    return np.stack([leg_width(silhouettes), leg_balance(silhouettes)], axis=1)


def fit(
    times: Floats, signals: Floats, phase: Floats, harmonics: Sequence[int] = BOTH_HARMONICS
) -> Fit:
    """Fit a line in time and some harmonics of a phase to each signal, by least squares.

    Args:
        times: (n,).
        signals: (n, signals).
        phase: (n,), or (tries, n) to try several at once.
    """
    line = np.stack([np.ones_like(times), times], axis=1)
    angles = 2 * np.pi * phase[..., None] * harmonics
    lines = np.broadcast_to(line, (*phase.shape, 2))
    terms = np.concatenate([np.cos(angles), np.sin(angles), lines], axis=-1)
    weights, error = _least_squares(terms, signals)
    _, error_of_line = _least_squares(line, signals)
    # The last two weights are the line's.
    cosines, sines = np.split(weights[..., :-2, :], 2, axis=-2)
    return Fit(waves=cosines + 1j * sines, explained=1 - (error + _TINY) / (error_of_line + _TINY))


def aligned(phase: Floats, times: Floats, signals: Floats, *, frontal: bool) -> Floats:
    """Shift `phase` so that it is whole at a double support, when both feet are on the ground."""
    cycle_waves, step_waves = fit(times, signals, phase).waves
    if frontal:
        peak = np.angle(cycle_waves[BALANCE]) / (2 * np.pi * ONCE_A_CYCLE)
    else:
        peak = np.angle(step_waves[WIDTH]) / (2 * np.pi * ONCE_A_STEP)
    shifted: Floats = phase - peak
    return shifted


def trend(phase: Floats, signals: Floats) -> Line:
    """Return the mean and the slope per cycle of each of (n, signals), without the steps' swing."""
    # Within one cycle, a swing that repeats once a cycle can't be told from a steady change.
    harmonics = BOTH_HARMONICS if np.ptp(phase) > 1 else (ONCE_A_STEP,)
    angles = 2 * np.pi * np.outer(phase, harmonics)
    terms = [np.ones_like(phase), phase - phase.mean(), np.cos(angles), np.sin(angles)]
    weights, _ = _least_squares(np.column_stack(terms), signals)
    return Line(level=weights[0], slope=weights[1])


def _least_squares(terms: Floats, signals: Floats) -> tuple[Floats, Floats]:
    """Return the weights of the terms, and the mean squared error.

    Unlike `np.linalg.lstsq`, this solves a whole stack of fits at once.
    """
    transposed = terms.swapaxes(-1, -2)
    normal_matrix = transposed @ terms + _TINY * np.eye(terms.shape[-1])
    weights = np.linalg.solve(normal_matrix, transposed @ signals)
    return weights, np.mean((signals - terms @ weights) ** 2, axis=-2)


def gaussian(distances: Floats) -> Floats:
    """Return the weights, 1 at most, of `distances` in standard deviations."""
    weights: Floats = np.exp(-np.minimum(distances**2, _FARTHEST) / 2)
    return weights


def local_line(times: Floats, values: Floats, spread: float) -> Line:
    """At each time, fit a line to the values within about `spread` seconds of it."""
    lag = (times[None] - times[:, None]).astype(np.float32)
    weights = gaussian(lag / spread)
    weights /= weights.sum(axis=1, keepdims=True)
    mean_lag = (weights * lag).sum(axis=1)
    lag -= mean_lag[:, None]
    covariance = (weights * lag) @ (values - values.mean())
    variance = (weights * lag**2).sum(axis=1)
    slope = covariance / (variance + _RIDGE)
    return Line(level=weights @ values - slope * mean_lag, slope=slope)
