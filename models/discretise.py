"""Maximum-variance discretisation (Zhang and Liu, 2006)."""

import numpy as np

from .recognizer import Array


def maximum_variance_cuts(values: Array, bins: int) -> Array:
    """Return up to `bins - 1` rising thresholds that split (n,) `values` into well-separated groups.

    It starts from groups of equal size, and moves each cut in turn to the place between its neighbours
    with the greatest between-group variance, until none moves. Equal values are never split.
    """
    distinct, counts = np.unique(values, return_counts=True)
    bins = min(bins, len(distinct))
    # Running totals give any group's size and sum by one subtraction.
    sizes = np.concatenate([[0], counts.cumsum()])
    sums = np.concatenate([[0], (counts * (distinct - values.mean())).cumsum()])

    def variance(start: Array | int, end: Array | int) -> Array:
        share: Array = (sums[end] - sums[start]) ** 2 / (sizes[end] - sizes[start])
        return share

    edges = _equal_groups(sizes, bins)
    moved = True
    while moved:
        moved = False
        for cut in range(1, bins):
            before, here, after = edges[cut - 1 : cut + 2]
            places = np.arange(before + 1, after)
            gains = variance(before, places) + variance(places, after)
            if gains.max() > gains[here - places[0]] * (1 + 1e-12):
                edges[cut], moved = places[gains.argmax()], True
    cuts: Array = (distinct[edges[1:-1] - 1] + distinct[edges[1:-1]]) / 2
    return cuts


def _equal_groups(sizes: Array, bins: int) -> Array:
    """Return `bins + 1` indices of `sizes` that bound groups as equal as ties allow, none of them empty."""
    order = np.arange(bins + 1)
    edges = np.searchsorted(sizes, order * sizes[-1] / bins)
    # Rising strictly is the same as `edges - order` never falling.
    spare: Array = np.maximum.accumulate(np.minimum(edges - order, len(sizes) - 1 - bins))
    return spare + order
