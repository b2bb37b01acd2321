"""Compare walks by the gait network's description of them, with no gallery to consult.

A sample is (parts + 1, features + 1). Each row but the last is one part of the body: a unit vector, and
then how far it can be trusted, from 0 to 1. The last row holds the conditions in which the walk was seen.
"""

from dataclasses import dataclass

import numpy as np

from .recognizer import Array

LEVEL, VIEW, SPREAD, POSITION = 0, 1, 2, slice(3, None)
"""The conditions: how alike two strangers would be in them; the view, from 0 at the side to 1 at the front;
the logarithm of a factor on the spread of strangers' scores; and a point on a map of conditions."""

CLOSEST = 0.04
"""Added to squared distances, so that one identical part can't outvote all the others."""
_SAME_VIEW, _WIDEST_GAP = 0.1, 0.5
"""Estimates of one view differ by up to the first. Beyond the second, scores fall no further."""
_LEAST_WEIGHT = 1e-6


@dataclass(frozen=True)
class Comparison:
    """Each array is (probes, enrolled walks), or broadcasts to that."""

    likeness: Array
    """The parts' log distances, averaged by both walks' trust. Unrelated parts give 0, and equal ones 4.

    With logarithms, the parts that agree decide, and one that a bag or a coat has spoilt costs little.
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
    total = np.zeros((len(probes), len(enrolled)), np.float32)
    for first, second in zip(
        probes[:, :-1].swapaxes(0, 1), enrolled[:, :-1].swapaxes(0, 1), strict=True
    ):
        distances = np.maximum(2 - 2 * first[:, :-1] @ second[:, :-1].T, 0)
        total += np.log((2 + CLOSEST) / (distances + CLOSEST)) * first[:, -1:] * second[:, -1]
    weight = trust_of(probes) @ trust_of(enrolled).T + _LEAST_WEIGHT
    first, second = probes[:, None, -1], enrolled[:, -1]
    return Comparison(
        likeness=total / weight,
        trust=np.sqrt(weight / (probes.shape[1] - 1)),
        probe_level=first[..., LEVEL],
        enrolled_level=second[:, LEVEL],
        view=(first[..., VIEW] + second[:, VIEW]) / 2,
        view_gap=view_gaps(probes, enrolled),
        condition_gap=condition_gaps(probes, enrolled),
        log_spread=(first[..., SPREAD] + second[:, SPREAD]) / 2,
    )


def trust_of(samples: Array) -> Array:
    """(..., parts)"""
    return samples[..., :-1, -1]


def vectors_of(samples: Array) -> Array:
    """(n, parts * features): each walk's parts, end to end."""
    return samples[:, :-1, :-1].reshape(len(samples), -1)


def correlations(samples: Array) -> Array:
    """(n, n): how far a stranger who is like one of these walks is like another for that reason."""
    vectors = vectors_of(samples)
    cosines: Array = np.maximum(vectors @ vectors.T / (samples.shape[1] - 1), 0)
    return cosines


def view_angles(first: Array, second: Array) -> Array:
    """(first, second): right angles between the views, as the network estimates them."""
    angles: Array = np.abs(first[:, None, -1, VIEW] - second[:, -1, VIEW])
    return angles


def view_gaps(first: Array, second: Array) -> Array:
    """(first, second): right angles between the views, beyond the error of estimating them."""
    gaps: Array = np.clip(view_angles(first, second) - _SAME_VIEW, 0, _WIDEST_GAP)
    return gaps


def condition_gaps(first: Array, second: Array) -> Array:
    """(first, second): how much less alike the difference in conditions makes synthetic strangers."""
    one, other = first[:, -1, POSITION], second[:, -1, POSITION]
    squares = np.sum(one**2, axis=1)[:, None] + np.sum(other**2, axis=1) - 2 * one @ other.T
    gaps: Array = np.log1p(np.maximum(squares, 0)) / 2
    return gaps
