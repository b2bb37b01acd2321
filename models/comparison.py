"""Compare walks by their embeddings, with no gallery to consult.

An embedding is (parts + 1, features + 1). Each row but the last is one part of the body: a unit
vector, and then how far it can be trusted, from 0 to 1. The last row holds the conditions in which
the walk was seen.
"""

from dataclasses import dataclass

import numpy as np

from .recognizer import Array

# The columns of the row of conditions.
LEVEL = 0
"""How alike two strangers would be in these conditions."""
VIEW = 1
"""From 0 at the side to 1 at the front."""
SPREAD = 2
"""The logarithm of a factor on the spread of strangers' scores."""
POSITION = slice(3, None)
"""A point on a map of conditions."""

CLOSEST = 0.04
"""Added to squared distances, so that one identical part can't outvote all the others."""
_SAME_VIEW = 0.1
"""Estimates of one view differ by up to this many right angles."""
_WIDEST_GAP = 0.5
"""Beyond this gap between the views, scores fall no further."""
_LEAST_WEIGHT = 1e-6


@dataclass(frozen=True)
class Comparison:
    """Each array is (probes, enrolled walks), or broadcasts to that."""

    likeness: Array
    """The parts' log distances, weighted by both walks' trust. Unrelated parts give 0, equal 4.

    With logarithms, the parts that agree decide, and one spoilt by a bag or a coat costs little.
    """
    trust: Array
    """How far both walks can be trusted in the same parts, from 0 to 1."""
    probe_level: Array
    enrolled_level: Array
    view: Array
    """The mean of the two, from 0 at the side to 1 at the front."""
    view_gap: Array
    condition_gap: Array
    log_spread: Array


def compare(probes: Array, enrolled: Array) -> Comparison:
    """Compare every probe with every enrolled walk. Both are stacks of embeddings."""
    parts = probes.shape[1] - 1
    probe_trust = trust_of(probes)
    enrolled_trust = trust_of(enrolled)

    total = np.zeros((len(probes), len(enrolled)), np.float32)
    for part in range(parts):
        # Unit vectors are a squared distance of 2 - 2 cos apart, which is 2 if they are unrelated.
        doubled_cosines = 2 * probes[:, part, :-1] @ enrolled[:, part, :-1].T
        squared_distances = np.maximum(2 - doubled_cosines, 0)
        closeness = np.log((2 + CLOSEST) / (squared_distances + CLOSEST))
        total += closeness * probe_trust[:, part, None] * enrolled_trust[:, part]
    weight = probe_trust @ enrolled_trust.T + _LEAST_WEIGHT

    of_probe = _conditions_of(probes)[:, None]
    of_enrolled = _conditions_of(enrolled)
    return Comparison(
        likeness=total / weight,
        trust=np.sqrt(weight / parts),
        probe_level=of_probe[..., LEVEL],
        enrolled_level=of_enrolled[..., LEVEL],
        view=(of_probe[..., VIEW] + of_enrolled[..., VIEW]) / 2,
        view_gap=view_gaps(probes, enrolled),
        condition_gap=condition_gaps(probes, enrolled),
        log_spread=(of_probe[..., SPREAD] + of_enrolled[..., SPREAD]) / 2,
    )


def trust_of(embeddings: Array) -> Array:
    """(..., parts): how far each part can be trusted."""
    return embeddings[..., :-1, -1]


def parts_of(embeddings: Array) -> Array:
    """(n, parts, features): each part's unit vector. It is a view, which can be written to."""
    return embeddings[:, :-1, :-1]


def vectors_of(embeddings: Array) -> Array:
    """(n, parts * features): each walk's parts, end to end."""
    return parts_of(embeddings).reshape(len(embeddings), -1)


def correlations(embeddings: Array) -> Array:
    """(n, n): how far a stranger who is like one of these walks is like another for that reason."""
    vectors = vectors_of(embeddings)
    parts = embeddings.shape[1] - 1
    mean_cosines: Array = np.maximum(vectors @ vectors.T / parts, 0)
    return mean_cosines


def view_angles(first: Array, second: Array) -> Array:
    """(first, second): right angles between the views, as the network estimates them."""
    first_views = _conditions_of(first)[:, VIEW]
    second_views = _conditions_of(second)[:, VIEW]
    angles: Array = np.abs(first_views[:, None] - second_views)
    return angles


def view_gaps(first: Array, second: Array) -> Array:
    """(first, second): right angles between the views, beyond the error of estimating them."""
    gaps: Array = np.clip(view_angles(first, second) - _SAME_VIEW, 0, _WIDEST_GAP)
    return gaps


def condition_gaps(first: Array, second: Array) -> Array:
    """(first, second): how much less alike a difference in conditions makes synthetic strangers."""
    a = _conditions_of(first)[:, POSITION]
    b = _conditions_of(second)[:, POSITION]
    # |a - b|² = |a|² + |b|² - 2 a·b, which needs no array of every pair's difference.
    squared_distances = np.sum(a**2, axis=1)[:, None] + np.sum(b**2, axis=1) - 2 * a @ b.T
    gaps: Array = np.log1p(np.maximum(squared_distances, 0)) / 2
    return gaps


def _conditions_of(embeddings: Array) -> Array:
    return embeddings[:, -1]
