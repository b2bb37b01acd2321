"""Maximum-variance discretisation (Zhang and Liu, 2006)."""

import numpy as np

from .recognizer import Array

_LEAST_GAIN = 1 + 1e-12
"""A cut moves only for more than a rounding error, or it could go back and forth for ever."""


def maximum_variance_cuts(values: Array, bins: int) -> Array:
    """Return up to `bins - 1` rising thresholds that split (n,) `values` into distinct groups.

    It starts from groups of equal size. Each cut in turn moves to the place between its neighbours
    with the greatest between-group variance, until none moves. Equal values are never split.
    """
    distinct, counts = np.unique(values, return_counts=True)
    bins = min(bins, len(distinct))
    # Running totals give any group's size and sum by one subtraction.
    deviations = counts * (distinct - values.mean())
    sizes = np.concatenate([[0], counts.cumsum()])
    sums = np.concatenate([[0], deviations.cumsum()])

    def between_variance(start: Array | int, end: Array | int) -> Array:
        """What the group `distinct[start:end]` adds: its size times (its mean - the mean)²."""
        share: Array = (sums[end] - sums[start]) ** 2 / (sizes[end] - sizes[start])
        return share

    edges = _equal_groups(sizes, bins)
    moved = True
    while moved:
        moved = False
        for cut in range(1, bins):
            before, here, after = edges[cut - 1 : cut + 2]
            places = np.arange(before + 1, after)
            variances = between_variance(before, places) + between_variance(places, after)
            as_it_stands = variances[here - places[0]]
            if variances.max() > as_it_stands * _LEAST_GAIN:
                edges[cut] = places[variances.argmax()]
                moved = True

    # Each cut lies midway between the values on its two sides.
    inner_edges = edges[1:-1]
    cuts: Array = (distinct[inner_edges - 1] + distinct[inner_edges]) / 2
    return cuts


def _equal_groups(sizes: Array, bins: int) -> Array:
    """Return `bins + 1` indices of `sizes` that bound groups as equal as ties allow, none empty."""
    lowest = np.arange(bins + 1)
    edges = np.searchsorted(sizes, lowest * sizes[-1] / bins)
    # No group is empty if each edge's height above its lowest possible place never falls.
    most_spare = len(sizes) - 1 - bins
    spare: Array = np.maximum.accumulate(np.minimum(edges - lowest, most_spare))
    return lowest + spare
