"""Test a network on people whom it never trained on.

Those people also calibrate it, so that it doesn't name them when they are strangers.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..identification.evidence import Evidence
from ..identification.matcher import DEFAULT_FALSE_MATCH_RATE, OpenSetMatcher
from ..models.calibration import shipped
from ..models.comparison import LEVEL, SPREAD, Comparison, compare
from ..models.recognizer import Array

People = Mapping[str, Sequence[Evidence]]
"""Two or more walks of each."""

_GALLERIES = 6
"""Each enrols another walk of every person, and is searched with the rest."""
_FOLDS = 3
"""The people are strangers in turn, a third of them at a time."""
_CAUTION = 0.5
"""A few people seldom include a look-alike. So the logarithm of the strangers' spread grows by
this, divided by their number."""
_VIEW_GAPS = (0.05, 0.35)
"""The bounds between pairs from one view, from near views and from far ones."""
_SPARE_WIDENING = 0.01


@dataclass(frozen=True)
class Trial:
    """Shares of the held-out people's walks, with one walk of each person enrolled."""

    rank1: float
    accepted: float
    """The likest person is the walker, and passes the threshold."""
    strangers_accepted: float
    """Somebody passes the threshold when the walker is not enrolled."""

    @classmethod
    def of(cls, people: People) -> "Trial":
        everyone = sorted(people)
        is_first: list[bool] = []
        passes: list[bool] = []
        for matcher, name, scores in _searches(people, enrolled=everyone, tested=everyone):
            is_first.extend(scores.argmax(axis=1) == matcher.subjects.index(name))
            passes.extend(scores.max(axis=1) > matcher.threshold())
        return cls(
            rank1=float(np.mean(is_first)),
            accepted=float(np.mean(np.logical_and(is_first, passes))),
            strangers_accepted=float(np.mean(_strangers_scores(people) > 1)),
        )


def calibration_shifts(before: People, after: People) -> Array:
    """What to add to the conditions that the trained network gives.

    A few people can justify more caution, but never less.
    """
    calibration = shipped()
    any_walk = next(iter(after.values()))[0]
    shifts = np.zeros_like(any_walk.embedding[-1])
    rise = max(_strangers_rise(before, after), 0)
    shifts[LEVEL] = rise / (calibration.probe_level + calibration.enrolled_level)
    shifts[SPREAD] = _CAUTION / len(after)
    while True:
        scores = _strangers_scores(shifted(after, shifts))
        highest = np.quantile(scores, 1 - DEFAULT_FALSE_MATCH_RATE, method="higher")
        if highest <= 1:
            return shifts
        shifts[SPREAD] += np.log(highest) + _SPARE_WIDENING


def shifted(people: People, shifts: Array) -> People:
    def moved(walk: Evidence) -> Evidence:
        parts, conditions = walk.embedding[:-1], walk.embedding[-1]
        return replace(walk, embedding=np.vstack([parts, conditions + shifts]))

    return {name: [moved(walk) for walk in walks] for name, walks in people.items()}


def _strangers_rise(before: People, after: People) -> float:
    """How much more alike strangers have become than their conditions foretell.

    Training draws views together, so strangers can grow alike across views while they part within
    one. So this gives the rise at whichever gap in view is worst.
    """
    chosen = [(name, n) for name, walks in before.items() for n in set(_enrolled_walks(len(walks)))]

    def comparison(people: People) -> Comparison:
        embeddings = np.array([people[name][n].embedding for name, n in chosen])
        return compare(embeddings, embeddings)

    old, new = comparison(before), comparison(after)
    old_excess = old.likeness - shipped().prior_mean(old)
    new_excess = new.likeness - shipped().prior_mean(new)
    rise = new_excess - old_excess
    names = np.array([name for name, _ in chosen])
    strangers = names[:, None] != names
    gaps = np.digitize(old.view_gap[strangers], _VIEW_GAPS)
    return max(float(rise[strangers][gaps == gap].mean()) for gap in set(gaps))


def _strangers_scores(people: People) -> Array:
    """The best score of each search for a stranger, as a multiple of the threshold.

    A gallery's own caution is left out, since a smaller one than these would have none.
    """
    best_scores = []
    for fold in range(_FOLDS):
        strangers = sorted(people)[fold::_FOLDS]
        others = sorted(people.keys() - strangers)
        for search in _searches(people, enrolled=others, tested=strangers):
            best_scores.append(search.scores.max(axis=1) / search.matcher.usual_threshold())
    return np.concatenate(best_scores)


class _Search(NamedTuple):
    matcher: OpenSetMatcher
    walker: str
    scores: Array
    """(walks, enrolled people)"""


def _searches(
    people: People, *, enrolled: Sequence[str], tested: Sequence[str]
) -> Iterator[_Search]:
    """Search each gallery for each tested person, with the walks that it would not enrol."""
    for gallery in range(_GALLERIES):
        chosen = {name: _enrolled_walks(len(walks))[gallery] for name, walks in people.items()}
        matcher = OpenSetMatcher((name, people[name][chosen[name]]) for name in enrolled)
        for name in tested:
            probes = [walk for n, walk in enumerate(people[name]) if n != chosen[name]]
            yield _Search(matcher, name, matcher.scores(probes))


def _enrolled_walks(walks: int) -> list[int]:
    """Which of so many walks each gallery enrols."""
    return [gallery * walks // _GALLERIES for gallery in range(_GALLERIES)]
