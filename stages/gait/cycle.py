"""Find the gait cycle in a run of silhouettes."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Gray
from .normalise import SIZE

SHORTEST, USUAL, LONGEST = 0.66, 1.1, 2.0
"""Seconds a cycle."""
_LEGS = slice(SIZE * 5 // 8, SIZE)
_COLUMNS = (np.arange(SIZE) + 0.5) / SIZE - 0.5


@dataclass(frozen=True)
class GaitCycle:
    phase: Floats
    """Cycles, with a double support at each multiple of 0.5."""
    regularity: float
    """The share of the clearest signal's variance that the cycle explains."""
    amplitude: float
    """Of that signal, in body heights."""


def leg_width(silhouettes: Gray) -> Floats:
    """How far the legs spread, in body heights. From the side, it peaks once a step.

    This is their standard deviation, which a stray pixel can't move as it would the box's width.
    """
    mass = _column_mass(silhouettes[:, _LEGS])
    width: Floats = np.sqrt(np.maximum(mass @ _COLUMNS**2 - (mass @ _COLUMNS) ** 2, 0))
    return width


def leg_balance(silhouettes: Gray) -> Floats:
    """How far the feet lie to one side of the hips. From the front or back, it peaks once a cycle."""
    feet, hips = silhouettes[:, SIZE * 7 // 8 :], silhouettes[:, SIZE * 3 // 8 : SIZE * 5 // 8]
    balance: Floats = (_column_mass(feet) - _column_mass(hips)) @ _COLUMNS
    return balance


def leg_signals(silhouettes: Gray) -> Floats:
    """(n, 2): width and balance."""
    return np.stack([leg_width(silhouettes), leg_balance(silhouettes)], axis=1)


def find_cycle(times: Floats, silhouettes: Gray, *, frontal: bool) -> GaitCycle:
    """Fit sinusoids by least squares, which needs neither evenly spaced frames nor two whole peaks."""
    times = times - times.mean()
    signals = leg_signals(silhouettes)
    rate = _rate(times, signals, frontal=frontal)

    # From an angle one step looks wider than the other, so the strongest beat may be the cycle's own.
    fits = {
        (index, beats): 1 - _fit(times, signals, rate * times, [beats])[1][index]
        for index, beats in ((0, 2), (0, 1), (1, 1))
    }
    index, beats = max(fits, key=fits.__getitem__)
    phase = rate * times
    if np.ptp(phase) > (6 if frontal else 3):
        phase = phase + _drift(phase, signals[:, index], beats)
    waves, unexplained = _fit(times, signals, phase, [beats, 3 - beats])
    phase = aligned(phase, times, signals, frontal=frontal)
    return GaitCycle(phase - np.floor(phase[0]), float(1 - unexplained[index]), float(abs(waves[index])))


def aligned(phase: Floats, times: Floats, signals: Floats, *, frontal: bool) -> Floats:
    """Shift `phase` so that it is whole at a double support."""
    index, beats = (1, 1) if frontal else (0, 2)
    wave = _fit(times, signals, phase, [beats, 3 - beats])[0][index]
    shifted: Floats = phase - np.angle(wave) / (2 * np.pi * beats)
    return shifted


def _rate(times: Floats, signals: Floats, *, frontal: bool) -> float:
    """Cycles a second."""
    span = np.ptp(times)
    rates = np.arange(1 / LONGEST, 1 / SHORTEST, 0.1 / max(span, 5))
    phases = rates[:, None] * times
    per_step, per_cycle = (1 - _fit(times, signals, phases, [beats])[1] for beats in (2, 1))
    # Width beats with the step and balance with the cycle. Each does a little of the other.
    if frontal:
        support = per_cycle[:, 1] + 0.5 * per_step[:, 0] + 0.3 * per_cycle[:, 0]
    else:
        support = per_step[:, 0] + 0.6 * per_cycle[:, 0] + 0.3 * per_cycle[:, 1]
    rate = rates[np.argmax(support * np.exp(-0.5 * (np.log(rates * USUAL) / 0.7) ** 2))]

    # Unequal steps and sharp troughs pull a lone sinusoid off a short walk's true rate.
    harmonics = [2] if span * rate < 1 and not frontal else [1, 2] if span * rate < 1.3 else [1, 2, 4]
    rates = rate * (1 + np.linspace(-0.1, 0.1, 21) / max(span * rate, 1))
    unexplained = _fit(times, signals, rates[:, None] * times, harmonics)[1]
    return float(rates[np.argmin(unexplained @ ((0.3, 1) if frontal else (1, 0.1)))])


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
    return waves, (error + 1e-12) / (_least_squares(line, signals)[1] + 1e-12)


def _least_squares(design: Floats, signals: Floats) -> tuple[Floats, Floats]:
    transposed = design.swapaxes(-1, -2)
    weights = np.linalg.solve(transposed @ design + 1e-6 * np.eye(design.shape[-1]), transposed @ signals)
    return weights, np.mean((signals - design @ weights) ** 2, axis=-2)


def _drift(phase: Floats, signal: Floats, beats: int) -> Floats:
    """How far a long walk runs ahead of its steady `phase`, as the pace wanders."""
    knots = np.linspace(phase[0], phase[-1], int(2 * np.ptp(phase)))
    nearby = np.exp(-0.5 * np.minimum(((phase - knots[:, None]) / 0.8) ** 2, 60))
    level = nearby @ signal / nearby.sum(axis=1)
    local = (nearby * (signal - level[:, None])) @ np.exp(-2j * np.pi * beats * phase)
    steps = np.clip(np.diff(np.unwrap(np.angle(local))) / (2 * np.pi * beats), -0.1, 0.1)
    drift: Floats = np.interp(phase, knots, np.concatenate([[0], steps.cumsum()]))
    return drift


def _column_mass(rows: Gray) -> Floats:
    mass = rows.sum(axis=1, dtype=np.float64) + 1e-6
    shares: Floats = mass / mass.sum(axis=1, keepdims=True)
    return shares
