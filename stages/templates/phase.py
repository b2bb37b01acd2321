"""Make gait cycles of frames that start at any phase and have gaps."""

from itertools import pairwise

import numpy as np

from ..arrays import Floats

WIDEST_GAP = 0.2
"""In cycles. Frames further apart than this leave out too much of a step to stand for it."""


def whole_cycles(phase: Floats) -> list[slice]:
    """Return the frames of each successive cycle, from the first frame on, that has no wide gap."""
    # A frame stands for the interval after it, so a cycle is whole one frame before it closes.
    count = int(phase[-1] - phase[0] + 1.5 * np.median(np.diff(phase)))
    cycles = []
    for start, end in pairwise(phase[0] + np.arange(count + 1)):
        first, stop = np.searchsorted(phase, [start, end])
        gaps = np.diff([start, *phase[first:stop], end])
        if gaps.max() <= WIDEST_GAP:
            cycles.append(slice(first, stop))
    return cycles


def fold(phase: Floats, *, length: int) -> Floats:
    """Return the (length, frames) weights that blend all frames into one evenly sampled cycle.

    The cycle starts at a double support. Each row sums to 1, and is spread over the frames near its
    phase.
    """
    offsets = phase - np.arange(length)[:, np.newaxis] / length
    # A side view barely tells one step from the other, so a phase that was never seen borrows from
    # half a cycle away before it borrows from far along its own step.
    in_own_step = _wrapped(offsets)
    in_other_step = _wrapped(offsets + 0.5) + WIDEST_GAP / 2
    return nearness(np.minimum(in_own_step, in_other_step) * length)


def nearness(distances: Floats) -> Floats:
    """Return Gaussian weights of `distances` in standard deviations. Each last axis sums to 1."""
    # Measuring from the nearest keeps the sum from underflowing when all are far.
    nearest = distances.min(axis=-1, keepdims=True)
    closeness = np.exp((nearest**2 - distances**2) / 2)
    weights: Floats = closeness / closeness.sum(axis=-1, keepdims=True)
    return weights


def _wrapped(offsets: Floats) -> Floats:
    """Return how far each offset lies from the nearest whole number of cycles."""
    distances: Floats = np.abs((offsets + 0.5) % 1 - 0.5)
    return distances
