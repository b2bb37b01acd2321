"""The signals by which legs show the gait cycle, and fits of lines and sinusoids to unevenly spaced samples.

A gait cycle is two steps. Phases are counted in cycles, and harmonic 2 of a phase beats once a step.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Gray
from ..silhouette import COLUMNS, FEET, HIPS, LEGS, column_shares

USUAL_PERIOD = 1.1
"""Seconds a cycle, in an ordinary walk."""
WIDTH, BALANCE = range(2)
"""The columns of `leg_signals`."""
_TINY = 1e-9
"""Keeps a fit defined where a signal is flat, or where the frames are too few to tell its terms apart."""
_FARTHEST = 60
"""Squared standard deviations. Weights stop falling there, because denormal numbers are slow."""
_RIDGE = 1e-4
"""Gives a slope of zero at a sample that has no neighbours."""


class Fit(NamedTuple):
    """How a straight line and some harmonics of a phase fit each of several signals."""

    waves: Floats
    """(..., harmonics, signals), complex: each sinusoid's amplitude, and the angle at which it peaks."""
    explained: Floats
    """(..., signals): the share of the variance about a line that the sinusoids account for."""


def leg_width(silhouettes: Gray) -> Floats:
    """How far the legs spread, in body heights. From the side, it peaks once a step.

    This is their standard deviation, which a stray pixel can't move as it would the box's width.
    """
    shares = column_shares(silhouettes[:, LEGS])
    width: Floats = np.sqrt(np.maximum(shares @ COLUMNS**2 - (shares @ COLUMNS) ** 2, 0))
    return width


def leg_balance(silhouettes: Gray) -> Floats:
    """How far the feet lie to one side of the hips. From the front or back, it peaks once a cycle."""
    balance: Floats = (
        column_shares(silhouettes[:, FEET]) - column_shares(silhouettes[:, HIPS])
    ) @ COLUMNS
    return balance


def leg_signals(silhouettes: Gray) -> Floats:
    """(n, 2): width and balance."""
    return np.stack([leg_width(silhouettes), leg_balance(silhouettes)], axis=1)


def fit(times: Floats, signals: Floats, phase: Floats, harmonics: Sequence[int] = (1, 2)) -> Fit:
    """Fit (n, signals) by least squares. `phase` is (n,), or (tries, n) to try several at once."""
    line = np.stack([np.ones_like(times), times], axis=1)
    angles = 2 * np.pi * phase[..., None] * harmonics
    lines = np.broadcast_to(line, (*phase.shape, 2))
    terms = np.concatenate([np.cos(angles), np.sin(angles), lines], axis=-1)
    weights, error = _least_squares(terms, signals)
    cosines, sines = np.split(weights[..., :-2, :], 2, axis=-2)
    return Fit(
        cosines + 1j * sines, 1 - (error + _TINY) / (_least_squares(line, signals)[1] + _TINY)
    )


def aligned(phase: Floats, times: Floats, signals: Floats, *, frontal: bool) -> Floats:
    """Shift `phase` so that it is whole at a double support, when both feet are on the ground."""
    signal, harmonic = (BALANCE, 1) if frontal else (WIDTH, 2)
    wave = fit(times, signals, phase).waves[harmonic - 1, signal]
    shifted: Floats = phase - np.angle(wave) / (2 * np.pi * harmonic)
    return shifted


def trend(phase: Floats, signals: Floats) -> tuple[Floats, Floats]:
    """The mean and the slope per cycle of each of (n, signals), without the swing of the steps."""
    # Within one cycle, a swing that repeats once a cycle can't be told from a steady change.
    angles = 2 * np.pi * np.outer(phase, (1, 2) if np.ptp(phase) > 1 else (2,))
    terms = np.column_stack(
        [np.ones_like(phase), phase - phase.mean(), np.cos(angles), np.sin(angles)]
    )
    mean, slope = _least_squares(terms, signals)[0][:2]
    return mean, slope


def _least_squares(terms: Floats, signals: Floats) -> tuple[Floats, Floats]:
    """The weights of the terms, and the mean squared error. NumPy's own solves only one fit at a time."""
    transposed = terms.swapaxes(-1, -2)
    weights = np.linalg.solve(
        transposed @ terms + _TINY * np.eye(terms.shape[-1]), transposed @ signals
    )
    return weights, np.mean((signals - terms @ weights) ** 2, axis=-2)


def gaussian(distances: Floats) -> Floats:
    """The weights, 1 at most, of `distances` in standard deviations."""
    weights: Floats = np.exp(-np.minimum(distances**2, _FARTHEST) / 2)
    return weights


def local_line(times: Floats, values: Floats, spread: float) -> tuple[Floats, Floats]:
    """The level and slope at each time of a line fitted to the values within about `spread` seconds."""
    lag = (times[None] - times[:, None]).astype(np.float32)
    weights = gaussian(lag / spread)
    weights /= weights.sum(axis=1, keepdims=True)
    mean_lag = (weights * lag).sum(axis=1)
    lag -= mean_lag[:, None]
    slope = (weights * lag) @ (values - values.mean()) / ((weights * lag**2).sum(axis=1) + _RIDGE)
    return weights @ values - slope * mean_lag, slope
