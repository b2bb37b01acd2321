"""Look at a gallery's own walks: who resembles whom, which walks are odd, and who needs more clips."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, compress, groupby
from operator import attrgetter

import numpy as np

from ..gallery import Entry, Gallery
from ..models.calibration import threshold
from ..models.left_out import LeftOutMatcher
from ..stages.reason import Reason, code_of
from .evidence import Evidence, enrolled_evidence
from .matcher import DEFAULT_FALSE_MATCH_RATE, OpenSetMatcher, finite
from .pairs import linked_groups, pair_scores, similar_views

_LINKED = 0.8
"""The pair score that links two of one person's walks. Most walks in opposite directions reach it."""


@dataclass(frozen=True)
class PersonReport:
    name: str
    walks: int
    clips: int
    recognised: int | None
    """How many of their walks rank them first when that walk is left out. None with only one walk."""
    nearest: str | None
    """The other person they resemble most."""
    advice: Reason | None
    odd_walks: tuple[int, ...] = ()
    """The ids of the walks that are poor, or that stand apart from the person's others."""

    @property
    def code(self) -> str | None:
        return code_of(self.advice)


@dataclass(frozen=True)
class Trial:
    """How an enrolled walk fares against all the others."""

    walk: Entry
    evidence: Evidence
    recognised: bool
    """Whether its own person ranks first."""
    nearest: str | None
    """The other person whom it is likest."""
    score: float
    resembles: str | None
    """That person, if the score is enough to be given their name."""


def look_alikes(gallery: Gallery, walk_ids: Collection[int]) -> list[Trial]:
    """Which of these newly enrolled walks look like somebody else in the gallery."""
    return [trial for trial in _trials(gallery, set(walk_ids)) if trial.resembles]


def check_gallery(gallery: Gallery) -> list[PersonReport]:
    """How well the default method tells the enrolled apart, a person at a time."""
    name = attrgetter("walk.name")
    return [_report(list(own)) for _, own in groupby(sorted(_trials(gallery), key=name), key=name)]


def raised_threshold(gallery: Gallery) -> Reason | None:
    """Says so if the gallery asks more of a match than usual, since its own people pass for each other."""
    matcher = OpenSetMatcher((entry.name, walk) for entry, walk in enrolled_evidence(gallery))
    if matcher.caution == 1:
        return None
    needed, usual = matcher.threshold(), matcher.usual_threshold()
    return Reason(
        "raised_threshold",
        "the enrolled people pass for each other more often than strangers should, so a name needs a score "
        f"of {needed:.1f} here, not {usual:.1f}. Check that nobody is enrolled under two "
        "names, and that no clip is under the wrong one. If they only walk alike, there is nothing to do",
    )


def _trials(gallery: Gallery, walk_ids: set[int] | None = None) -> Iterator[Trial]:
    enrolled = enrolled_evidence(gallery)
    numbers = [
        n for n, (entry, _) in enumerate(enrolled) if walk_ids is None or entry.id in walk_ids
    ]
    if not numbers:
        return
    people = sorted({entry.name for entry, _ in enrolled})
    owners = np.array([bisect_left(people, entry.name) for entry, _ in enrolled])
    matcher = LeftOutMatcher().fit(np.array([walk.embedding for _, walk in enrolled]), owners)
    # Look-alikes raise the gallery's own threshold, which must not hide them.
    usual = threshold(DEFAULT_FALSE_MATCH_RATE, chances=len(people))
    for number, scores in zip(numbers, map(finite, matcher.left_out_scores(numbers)), strict=True):
        recognised = bool(scores.argmax() == owners[number])
        scores[owners[number]] = -np.inf
        nearest = people[scores.argmax()] if len(people) > 1 else None
        resembles = nearest if scores.max() > usual else None
        yield Trial(*enrolled[number], recognised, nearest, float(scores.max()), resembles)


def _report(trials: Sequence[Trial]) -> PersonReport:
    entries, recognised = (
        [trial.walk for trial in trials],
        sum(trial.recognised for trial in trials),
    )
    closest = max(trials, key=attrgetter("score"))
    poor = [trial.evidence.is_poor for trial in trials]
    apart, second_group = _apart(trials), _second_group(trials)

    def listed(chosen: Iterable[bool]) -> str:
        ids = [str(entry.id) for entry in compress(entries, chosen)]
        return f"walk {ids[0]}" if len(ids) == 1 else f"walks {', '.join(ids)}"

    advice = None
    if other := closest.resembles:
        which = listed(trial.resembles == other for trial in trials)
        advice = Reason(
            "look_alike",
            f"looks like {other} in {which}: check that no clip is under the wrong name",
        )
    elif any(poor):
        advice = Reason("poor_quality", f"poor quality in {listed(poor)}: film a replacement")
    elif len(entries) == 1:
        advice = Reason(
            "one_walk", "has only one clip, of one pass: enrol another, walking the other way"
        )
    elif any(second_group):
        advice = Reason(
            "two_groups",
            f"may be two people: {listed(second_group)} are alike, but unlike others from the same view. "
            "Other clothes can do that too. If they are somebody else's, move them to that name",
        )
    elif any(apart):
        advice = Reason(
            "odd_walk",
            f"unlike their other walks in {listed(apart)}: check that it is them. "
            "If only the view or outfit differs, enrol another like it",
        )
    elif recognised < len(entries):
        advice = Reason(
            "walks_differ", "their clips differ from each other: enrol more of each view and outfit"
        )
    return PersonReport(
        name=entries[0].name,
        walks=len(entries),
        clips=len({entry.digest for entry in entries}),
        recognised=recognised if len(entries) > 1 else None,
        nearest=closest.nearest,
        advice=advice,
        odd_walks=tuple(
            entry.id for entry in compress(entries, np.any([poor, apart, second_group], axis=0))
        ),
    )


def _apart(trials: Sequence[Trial]) -> list[bool]:
    """Which of one person's walks are linked to none of their others, though those are or it has a rival."""
    if len(trials) < 2:
        return [False]
    # Each walk is linked to itself.
    linked = (pair_scores([trial.evidence for trial in trials]) >= _LINKED).sum(axis=1) > 1
    return [
        not own and bool(linked.any() or trial.resembles)
        for own, trial in zip(linked, trials, strict=True)
    ]


def _second_group(trials: Sequence[Trial]) -> list[bool]:
    """If one person's walks form two groups that no change of view explains, which are in the smaller."""
    all_evidence = [trial.evidence for trial in trials]
    if len(trials) >= 4:
        groups = linked_groups(pair_scores(all_evidence), _LINKED)
        headings = np.array([trial.walk.heading for trial in trials])
        comparable = similar_views(all_evidence) & (headings[:, None] == headings)
        largest_first = [
            group for group, size in Counter(groups.tolist()).most_common() if size > 1
        ]
        for larger, smaller in combinations(largest_first, 2):
            if comparable[groups == larger][:, groups == smaller].mean() > 0.5:
                return [group == smaller for group in groups.tolist()]
    return [False] * len(trials)
