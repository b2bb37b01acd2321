"""What the default method and its calibration need to know of a walk."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from ..gallery import Entry, Gallery
from ..methods import Method, resolve_method
from ..models.recognizer import Array
from ..stages.walk import Walk
from .measures import GAIT, PLACEMENT, Measures


@dataclass(frozen=True, slots=True)
class Description:
    sample: Array
    """The default template's one sample."""
    measures: Array
    placement: Array

    @classmethod
    def of(cls, samples: Array, measures: Array) -> Self:
        """From the output of the default template and of `Measures`."""
        return cls(samples[0], measures[0, GAIT], measures[0, PLACEMENT])


_described: WeakKeyDictionary[Walk, Description] = WeakKeyDictionary()
"""For as long as each walk lives, since it may be put to many galleries or methods."""


@cache
def default_method() -> Method:
    return resolve_method()


def describe(walk: Walk) -> Description:
    if walk not in _described:
        _described[walk] = Description.of(default_method().template(walk), Measures()(walk))
    return _described[walk]


def describe_enrolled(gallery: Gallery) -> list[tuple[Entry, Description]]:
    """Describe every enrolled walk, from the gallery's stored templates where it has them."""
    measures = {entry.id: samples for entry, samples in gallery.samples(Measures())}
    return [
        (entry, Description.of(samples, measures[entry.id]))
        for entry, samples in gallery.samples(default_method().template)
        if entry.id in measures
    ]


def raw_scores(walks: Sequence[Description]) -> Array:
    """(n, n) scores of the default method between single walks, uncalibrated."""
    samples = np.array([walk.sample for walk in walks])
    scores = default_method().fit(samples, np.arange(len(walks))).similarity(samples)
    symmetric: Array = (scores + scores.T) / 2
    return symmetric
