"""A gallery's walks as one method's samples."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Protocol, Self, runtime_checkable

import numpy as np

from ..errors import GaitpipeError
from ..gallery import Entry, Gallery
from ..methods import Method
from ..models.recognizer import Array, Recognizer


@runtime_checkable
class Voter(Protocol):
    """A recognizer whose regions of the body each choose a person."""

    def votes(self, X: Array) -> dict[str, Array]: ...


@dataclass(frozen=True)
class Fitted:
    """A recognizer, and the names of its classes."""

    recognizer: Recognizer
    subjects: list[str]

    def scores(self, samples: Array) -> Array:
        """One for each subject, from all the samples of one walk."""
        scores: Array = finite(self.recognizer.similarity(samples)).mean(axis=0)
        return scores

    def votes(self, samples: Array) -> dict[str, str] | None:
        """Whom each region chose most often, if the recognizer votes."""
        if not isinstance(self.recognizer, Voter):
            return None
        votes = self.recognizer.votes(samples)
        return {region: self.subjects[np.bincount(labels).argmax()] for region, labels in votes.items()}


@dataclass(frozen=True)
class Enrolled:
    method: Method
    walks: list[tuple[Entry, Array]]

    @classmethod
    def of(cls, gallery: Gallery, method: Method) -> Self:
        if method.recognizer.max_walks:
            method.check_size(len(gallery.entries()))
        return cls(method, gallery.samples(method.template))

    def subjects(self) -> list[str]:
        return sorted({entry.name for entry, _ in self.walks})

    def only(self, chosen: Iterable[bool]) -> "Enrolled":
        return Enrolled(self.method, list(compress(self.walks, chosen)))

    def fit(self) -> Fitted:
        subjects = self.subjects()
        numbers = {name: number for number, name in enumerate(subjects)}
        labels = [numbers[entry.name] for entry, samples in self.walks for _ in range(len(samples))]
        samples = np.concatenate([samples for _, samples in self.walks])
        return Fitted(self.method.fit(samples, np.array(labels)), subjects)


def finite(scores: Array) -> Array:
    """Refuse NaN, which fails every comparison and so would pass as not below the threshold."""
    if not np.isfinite(scores).all():
        raise GaitpipeError("The method gave scores that are not numbers. Check its parameters.")
    return scores
