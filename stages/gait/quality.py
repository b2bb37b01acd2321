"""Tell sound silhouettes from broken ones, and rate a walk."""

import numpy as np

from ..arrays import Flags, Floats, Gray
from .normalise import SIZE
from .passes import local_line


def sound_heights(times: Floats, heights: Floats) -> Flags:
    """Which frames have the body's usual height. The others have lost a head or feet, or gained a shadow."""
    sound = np.ones(len(times), bool)
    for tolerance in (0.25, 0.15, 0.1):
        usual = np.interp(times, times[sound], local_line(times[sound], np.log(heights[sound]), 0.5)[0])
        if (within := np.abs(np.log(heights) - usual) < tolerance).sum() < 2:
            break
        sound = within
    return sound


def trunk_agreement(silhouettes: Gray) -> Floats:
    """From 0 to 1: how well each head and trunk, which barely change in a cycle, match the usual."""
    trunks = silhouettes[:, : SIZE * 7 // 16].astype(np.float32)
    usual = np.median(trunks, axis=0)
    shared, covered = (combine(trunks, usual).sum(axis=(1, 2)) for combine in (np.minimum, np.maximum))
    agreement: Floats = shared / np.maximum(covered, 1)
    return agreement


def rate(*, height: float, cycles: float, kept: float, agreement: float, regularity: float) -> float:
    """A walk's quality, from 0 to 1: the product of marks for its size, length, cleanness and cycle."""
    marks = (
        np.interp(height, (30, 80), (0.6, 1)),
        np.interp(cycles, (0.6, 2), (0.7, 1)),
        np.interp(kept, (0.3, 0.9), (0.5, 1)),
        np.interp(agreement, (0.6, 0.88), (0.3, 1)),
        np.interp(regularity, (0.2, 0.7), (0.6, 1)),
    )
    return float(np.prod(marks))
