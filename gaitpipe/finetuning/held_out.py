"""Test a network on people whom it never trained on, and keep it from naming them when they are strangers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..identification.evidence import Evidence
from ..identification.matcher import DEFAULT_FALSE_MATCH_RATE, OpenSetMatcher
from ..models.calibration import shipped
from ..models.comparison import LEVEL, SPREAD, compare
from ..models.recognizer import Array

People = Mapping[str, Sequence[Evidence]]
"""Two or more walks of each."""

_GALLERIES = 6
"""Each enrols another walk of every person, and is searched with the rest."""
_FOLDS = 3
"""The people are strangers in turn, a third of them at a time."""
_CAUTION = 0.5
"""A few people seldom include a look-alike, so the log spread grows by this, divided by their number."""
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
        right, passed = [], []
        for matcher, name, scores in _searches(
            people, enrolled=sorted(people), tested=sorted(people)
        ):
            right += list(scores.argmax(axis=1) == matcher.subjects.index(name))
            passed += list(scores.max(axis=1) > matcher.threshold())
        shares = right, np.logical_and(right, passed), _strangers_scores(people) > 1
        return cls(*(float(np.mean(each)) for each in shares))


def calibration_shifts(before: People, after: People) -> Array:
    """What to add to the conditions in `after`. A few people can justify more caution, but never less."""
    calibration, (walk, *_) = shipped(), next(iter(after.values()))
    shifts = np.zeros_like(walk.embedding[-1])
    rise = max(_strangers_rise(before, after), 0)
    shifts[LEVEL] = rise / (calibration.probe_level + calibration.enrolled_level)
    shifts[SPREAD] = _CAUTION / len(after)
    while True:
        scores = _strangers_scores(shifted(after, shifts))
        if (highest := np.quantile(scores, 1 - DEFAULT_FALSE_MATCH_RATE, method="higher")) <= 1:
            return shifts
        shifts[SPREAD] += np.log(highest) + _SPARE_WIDENING


def shifted(people: People, shifts: Array) -> People:
    def moved(walk: Evidence) -> Evidence:
        return replace(
            walk, embedding=np.vstack([walk.embedding[:-1], walk.embedding[-1] + shifts])
        )

    return {name: [moved(walk) for walk in walks] for name, walks in people.items()}


def _strangers_rise(before: People, after: People) -> float:
    """How much liker strangers have become, beyond what the conditions foretell, at the worst gap in view.

    Training draws views together, so strangers can grow alike across views while they part within one.
    """
    chosen = [(name, n) for name, walks in before.items() for n in set(_spread(len(walks)))]
    samples = (
        np.array([people[name][n].embedding for name, n in chosen]) for people in (before, after)
    )
    old, new = (compare(each, each) for each in samples)
    rise = new.likeness - shipped().prior_mean(new) - (old.likeness - shipped().prior_mean(old))
    names = np.array([name for name, _ in chosen])
    strangers = names[:, None] != names
    gaps = np.digitize(old.view_gap[strangers], _VIEW_GAPS)
    return max(float(rise[strangers][gaps == gap].mean()) for gap in set(gaps))


def _strangers_scores(people: People) -> Array:
    """The best score of each search for a stranger, as a multiple of the threshold.

    A gallery's own caution is left out, since a smaller one than these would have none.
    """
    folds = [sorted(people)[first::_FOLDS] for first in range(_FOLDS)]
    return np.concatenate(
        [
            scores.max(axis=1) / matcher.usual_threshold()
            for fold in folds
            for matcher, _, scores in _searches(
                people, enrolled=sorted(people.keys() - fold), tested=fold
            )
        ]
    )


def _searches(
    people: People, *, enrolled: Sequence[str], tested: Sequence[str]
) -> Iterator[tuple[OpenSetMatcher, str, Array]]:
    """For each gallery and tested person, the scores of their walks but the one that it would enrol."""
    for gallery in range(_GALLERIES):
        chosen = {name: _spread(len(walks))[gallery] for name, walks in people.items()}
        matcher = OpenSetMatcher((name, people[name][chosen[name]]) for name in enrolled)
        for name in tested:
            probes = [walk for n, walk in enumerate(people[name]) if n != chosen[name]]
            yield matcher, name, matcher.scores(probes)


def _spread(walks: int) -> list[int]:
    """Which of so many walks each gallery enrols."""
    return [gallery * walks // _GALLERIES for gallery in range(_GALLERIES)]
