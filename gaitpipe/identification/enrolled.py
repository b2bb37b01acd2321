"""A gallery as it was when a method was fitted on it."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from ..errors import GaitpipeError
from ..gallery import Gallery, name_key, normalise_name
from ..methods import AUTO, Method
from ..models.recognizer import Array, Recognizer
from ..stages.templates.signature import Signature
from ..stages.walk import Walk
from .description import describe_enrolled
from .matcher import OpenSetMatcher, finite


@runtime_checkable
class Voter(Protocol):
    """A recognizer whose regions of the body each choose a person."""

    def votes(self, X: Array) -> dict[str, Array]: ...


class Enrolled:
    def __init__(
        self, gallery: Gallery, method: Method, false_match_rate: float, signature: Signature
    ) -> None:
        self.revision, self._method = gallery.revision, method
        if method.recognizer.max_walks:
            method.check_size(len(gallery.entries()))
        own = {} if method.name == AUTO else {e.id: each for e, each in gallery.samples(method.template)}
        # Another process may have changed the gallery between the two readings.
        described = describe_enrolled(gallery, signature)
        walks = [walk for walk in described if method.name == AUTO or walk[0].id in own]
        if not walks:
            raise GaitpipeError(f"Nobody is enrolled in {gallery.path or 'the gallery'}.", "empty_gallery")
        self.matcher = OpenSetMatcher([(entry.name, walk) for entry, walk in walks], false_match_rate)
        self._recognizer: Recognizer | None = None
        if own:
            numbers = {name: number for number, name in enumerate(self.matcher.subjects)}
            labels = [numbers[entry.name] for entry, _ in walks for _ in own[entry.id]]
            samples = np.concatenate([own[entry.id] for entry, _ in walks])
            self._recognizer = method.fit(samples, np.array(labels))

    def number_of(self, name: str) -> int:
        """A name's place among the subjects. Its case matters only where two names differ in nothing else."""
        subjects = self.matcher.subjects
        alike = [each for each in subjects if name_key(each) == name_key(name)]
        if len(found := [each for each in alike if each == normalise_name(name)] or alike) != 1:
            raise GaitpipeError(f"Nobody called {name!r} is enrolled.", "no_such_person")
        return subjects.index(found[0])

    def own_scores(self, walks: Sequence[Walk]) -> tuple[Array, dict[str, str] | None] | None:
        """For a method other than the default: its mean scores, and whom each region chose if it votes."""
        if self._recognizer is None:
            return None
        samples = [self._method.template(walk) for walk in walks]
        scores = np.mean([finite(self._recognizer.similarity(each)).mean(axis=0) for each in samples], axis=0)
        if not isinstance(self._recognizer, Voter):
            return scores, None
        votes, subjects = self._recognizer.votes(np.concatenate(samples)), self.matcher.subjects
        return scores, {region: subjects[np.bincount(labels).argmax()] for region, labels in votes.items()}
