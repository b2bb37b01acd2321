"""Check a gallery's own walks: who resembles whom, which walks are odd, and who needs more clips.

Each walk is left out in turn, and matched against all the others. That is its `Trial`.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..gallery import Entry, Gallery
from ..models.calibration import threshold
from ..models.left_out import LeftOutMatcher
from ..stages.reason import Reason, code_of
from .evidence import Evidence, embeddings_of, enrolled_evidence
from .matcher import DEFAULT_FALSE_MATCH_RATE, OpenSetMatcher, require_finite
from .pairs import linked_groups, pair_scores, similar_views

_LINKED = 0.8
"""The pair score that links two walks of one person. Most in opposite directions reach it."""
_LEAST_GROUP = 2
"""The fewest walks that count as a group."""


@dataclass(frozen=True)
class PersonReport:
    name: str
    walks: int
    clips: int
    recognised: int | None
    """How many of their walks rank them first when left out. None if they have only one walk."""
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
    """The other person with the best score. None if nobody else is enrolled."""
    score: float
    """That person's score."""
    resembles: str | None
    """That person, if the score is enough for the walk to be given their name."""


class _OddWalks(NamedTuple):
    """The ids of one person's walks that should be looked at, by what is odd about them."""

    poor: list[int]
    isolated: list[int]
    second_group: list[int]


def check_gallery(gallery: Gallery) -> list[PersonReport]:
    """Report on each person, by name, how well the default method tells them from the others."""
    trials_by_name = defaultdict(list)
    for trial in _trials(gallery):
        trials_by_name[trial.walk.name].append(trial)
    return [_report(name, trials_by_name[name]) for name in sorted(trials_by_name)]


def look_alikes(gallery: Gallery, walk_ids: Collection[int]) -> list[Trial]:
    """Return the trials of those of these walks that look like somebody else in the gallery."""
    return [trial for trial in _trials(gallery, set(walk_ids)) if trial.resembles]


def raised_threshold(gallery: Gallery) -> Reason | None:
    """Return a warning if a match needs a higher score than usual, as the people are so alike."""
    named = [(entry.name, evidence) for entry, evidence in enrolled_evidence(gallery)]
    matcher = OpenSetMatcher(named)
    if matcher.caution == 1:
        return None
    return Reason(
        "raised_threshold",
        "the enrolled people pass for each other more often than strangers should, so a name needs "
        f"a score of {matcher.threshold():.1f} here, not {matcher.usual_threshold():.1f}. "
        "Check that nobody is enrolled under two names, and that no clip is under the wrong one. "
        "If they only walk alike, there is nothing to do",
    )


def _trials(gallery: Gallery, walk_ids: set[int] | None = None) -> Iterator[Trial]:
    """Yield the trial of each walk with one of these ids, or by default of every walk."""
    enrolled = enrolled_evidence(gallery)
    entries = [walk.entry for walk in enrolled]
    tried = [
        index for index, entry in enumerate(entries) if walk_ids is None or entry.id in walk_ids
    ]
    if not tried:
        return

    people = sorted({entry.name for entry in entries})
    labels = np.array([bisect_left(people, entry.name) for entry in entries])
    embeddings = embeddings_of([walk.evidence for walk in enrolled])
    matcher = LeftOutMatcher().fit(embeddings, labels)
    # Look-alikes raise the gallery's own threshold, which must not hide them.
    usual_threshold = threshold(DEFAULT_FALSE_MATCH_RATE, chances=len(people))

    for index, scores in zip(tried, matcher.left_out_scores(tried), strict=True):
        require_finite(scores)
        owner = labels[index]
        recognised = bool(scores.argmax() == owner)
        scores[owner] = -np.inf
        nearest = people[scores.argmax()] if len(people) > 1 else None
        yield Trial(
            walk=entries[index],
            evidence=enrolled[index].evidence,
            recognised=recognised,
            nearest=nearest,
            score=float(scores.max()),
            resembles=nearest if scores.max() > usual_threshold else None,
        )


def _report(name: str, trials: Sequence[Trial]) -> PersonReport:
    """Sum up the trials of one person's walks."""
    odd = _OddWalks(
        poor=[trial.walk.id for trial in trials if trial.evidence.is_poor],
        isolated=_isolated_walks(trials),
        second_group=_second_group(trials),
    )
    recognised = sum(trial.recognised for trial in trials)
    closest = max(trials, key=lambda trial: trial.score)
    return PersonReport(
        name=name,
        walks=len(trials),
        clips=len({trial.walk.digest for trial in trials}),
        recognised=recognised if len(trials) > 1 else None,
        nearest=closest.nearest,
        advice=_advice(trials, closest.resembles, odd),
        odd_walks=tuple(sorted({*odd.poor, *odd.isolated, *odd.second_group})),
    )


def _advice(trials: Sequence[Trial], look_alike: str | None, odd: _OddWalks) -> Reason | None:
    """Return the most pressing thing to do about one person's walks, if there is any."""
    if look_alike:
        alike = [trial.walk.id for trial in trials if trial.resembles == look_alike]
        return Reason(
            "look_alike",
            f"looks like {look_alike} in {_listed(alike)}: "
            "check that no clip is under the wrong name",
        )
    if odd.poor:
        return Reason("poor_quality", f"poor quality in {_listed(odd.poor)}: film a replacement")
    if len(trials) == 1:
        return Reason(
            "one_walk", "has only one clip, of one walk: enrol another, walking the other way"
        )
    if odd.second_group:
        return Reason(
            "two_groups",
            f"may be two people: {_listed(odd.second_group)} are alike, but unlike others from the "
            "same view. Other clothes can do that too. "
            "If they are somebody else's, move them to that name",
        )
    if odd.isolated:
        return Reason(
            "odd_walk",
            f"unlike their other walks in {_listed(odd.isolated)}: check that it is them. "
            "If only the view or outfit differs, enrol another like it",
        )
    if not all(trial.recognised for trial in trials):
        return Reason(
            "walks_differ", "their clips differ from each other: enrol more of each view and outfit"
        )
    return None


def _listed(walk_ids: Sequence[int]) -> str:
    """Such as "walk 3" or "walks 3, 7"."""
    noun = "walk" if len(walk_ids) == 1 else "walks"
    numbers = ", ".join(str(walk_id) for walk_id in walk_ids)
    return f"{noun} {numbers}"


def _isolated_walks(trials: Sequence[Trial]) -> list[int]:
    """Return the ids of one person's walks that are linked to none of their others.

    If no two of their walks are linked, none stands out by that alone. Then only those count that
    also resemble somebody else.
    """
    if len(trials) < 2:
        return []
    links = pair_scores([trial.evidence for trial in trials]) >= _LINKED
    np.fill_diagonal(links, False)
    isolated = [trial for trial, own in zip(trials, links, strict=True) if not own.any()]
    if not links.any():
        isolated = [trial for trial in isolated if trial.resembles]
    return [trial.walk.id for trial in isolated]


def _second_group(trials: Sequence[Trial]) -> list[int]:
    """If one person's walks form two groups that no change of view explains, return the smaller.

    The walks are given by their ids.
    """
    if len(trials) < 2 * _LEAST_GROUP:
        return []
    evidence = [trial.evidence for trial in trials]
    groups = linked_groups(pair_scores(evidence), _LINKED)
    headings = np.array([trial.walk.heading for trial in trials])
    same_view = similar_views(evidence) & (headings[:, None] == headings)

    sizes = Counter(groups.tolist())
    largest_first = [group for group, size in sizes.most_common() if size >= _LEAST_GROUP]
    for larger, smaller in combinations(largest_first, 2):
        share_in_same_view = same_view[np.ix_(groups == larger, groups == smaller)].mean()
        if share_in_same_view > 0.5:
            members = np.flatnonzero(groups == smaller).tolist()
            return [trials[index].walk.id for index in members]
    return []
