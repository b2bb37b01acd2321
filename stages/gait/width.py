"""The gait period as the papers find it: from the silhouette's width over its height."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from ..arrays import Floats, Gray, as_mask
from ..geometry import above
from .cycle import aligned, fit, leg_signals

FEWEST_STEPS = 1.4
"""With less, no second peak or trough shows that the width repeats."""
FEWEST_FRAMES_A_STEP = 3
_RESOLUTION = 0.02
"""The steps by which two rates that are tried drift apart over the whole walk."""
_RATES_AT_ONCE = 200
"""It bounds the memory that a long walk takes."""


def width_signal(silhouettes: Iterable[Gray]) -> Floats:
    """Return (n,): the width over the height of the box around each body, or 0 without one.

    From the side it peaks once a step, when the feet are farthest apart.
    """
    boxes = [cv2.boundingRect(above(as_mask(each), 127)) for each in silhouettes]
    return np.array([width / max(height, 1) for _, _, width, height in boxes])


def width_period(silhouettes: Gray, times: Floats | None = None) -> float:
    """Return how long a gait cycle lasts: two steps, and so two peaks of the `width_signal`.

    The peaks' spacing is that of the sinusoid that fits the signal best. Counting them one by one
    would be thrown by a single broken mask, or by frames that are missing.

    Args:
        silhouettes: (n, rows, columns), of a walker seen from the side.
        times: (n,) seconds. Without them, the period is in frames.

    Returns:
        The period, or NaN if the frames are too few to show one or the width never changes.
    """
    signal = width_signal(silhouettes)[:, np.newaxis]
    if len(signal) <= FEWEST_STEPS * FEWEST_FRAMES_A_STEP + 1 or not np.ptp(signal):
        return math.nan
    times = _clock(times, len(signal))
    span = np.ptp(times)
    briefest_step = FEWEST_FRAMES_A_STEP * np.median(np.diff(times))
    rates = np.arange(FEWEST_STEPS, max(span / briefest_step, 2), _RESOLUTION) / span
    batches = np.array_split(rates, math.ceil(len(rates) / _RATES_AT_ONCE))
    fits = [fit(times, signal, np.outer(batch, times), [1]).explained for batch in batches]
    steps_a_second = rates[np.concatenate(fits).argmax()]
    return float(2 / steps_a_second)


def gait_phase(silhouettes: Gray, period: float, times: Floats | None = None) -> Floats:
    """Return (n,): each frame's place in the gait, in cycles. The feet are apart at each half.

    Args:
        silhouettes: (n, 64, 64).
        period: In the unit of `times`, or else in frames.
    """
    if not period > 0:
        raise ValueError(f"the period must be a positive number, not {period}")
    times = _clock(times, len(silhouettes))
    phase = aligned(times / period, times, leg_signals(silhouettes), frontal=False)
    from_first_cycle: Floats = phase - np.floor(phase[0])
    return from_first_cycle


def _clock(times: Floats | None, count: int) -> Floats:
    """Return the times or the frames' numbers, counted from their middle to keep fits exact."""
    clock = np.arange(count) if times is None else np.asarray(times)
    if len(clock) != count:
        raise ValueError(f"it needs one time for each of the {count} silhouettes, not {len(clock)}")
    centred: Floats = clock - clock.mean()
    return centred
