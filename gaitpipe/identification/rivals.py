"""Whom else in a gallery a walk resembles, and whether it would pass for theirs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..gallery import Entry
from .description import Description
from .matcher import Matcher

_NEIGHBOURS = 200
"""In a larger gallery, only the people with one of so many nearest walks are fitted, to save time."""


@dataclass(frozen=True)
class Rival:
    name: str
    score: float
    passes: bool
    """Whether the score is enough to be given that name."""


class Rivals:
    """The default method, fitted on the part of a gallery that matters to some `probes`."""

    def __init__(
        self, enrolled: Sequence[tuple[Entry, Description]], probes: Sequence[Description], rate: float
    ) -> None:
        self._rate, self._people = rate, len({entry.name for entry, _ in enrolled})
        nearby = _neighbourhood(enrolled, probes)
        self._matcher = Matcher([(entry.name, walk) for entry, walk in enrolled if entry.name in nearby])

    def of(self, walk: Description, owner: str | None = None) -> Rival | None:
        """The likest person other than the walk's enrolled `owner`, if there is one."""
        subjects, comparison = self._matcher.subjects, self._matcher.compare([walk])
        own = [] if owner is None else [subjects.index(owner)]
        if len(own) == len(subjects):
            return None
        scores = comparison.scores.copy()
        scores[own] = -np.inf
        best = int(scores.argmax())
        impostors = comparison.candidate(best).impostors(without=own)
        threshold = impostors.threshold(self._rate, chances=self._people - len(own))
        return Rival(subjects[best], float(scores[best]), bool(scores[best] > threshold))


def _neighbourhood(enrolled: Sequence[tuple[Entry, Description]], probes: Sequence[Description]) -> set[str]:
    if len(probes) * _NEIGHBOURS >= len(enrolled):
        return {entry.name for entry, _ in enrolled}
    samples = np.array([walk.sample.ravel() for _, walk in enrolled])
    wanted = np.array([walk.sample.ravel() for walk in probes])
    # These are the squared distances, less a term that is the same for all of one probe's.
    distances = np.einsum("ij,ij->i", samples, samples) - 2 * wanted @ samples.T
    nearest = np.argpartition(distances, _NEIGHBOURS)[:, :_NEIGHBOURS]
    return {enrolled[index][0].name for index in nearest.ravel().tolist()}
