"""Smooth a series whose samples are unevenly spaced."""

import numpy as np

from ..arrays import Floats

_FARTHEST = 60
"""Squared standard deviations. Weights stop falling there, because denormal numbers are slow."""
_RIDGE = 1e-4
"""Gives a slope of zero at a sample that has no neighbours."""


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
