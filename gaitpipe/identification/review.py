"""Look at a gallery's own walks: who resembles whom, which walks are odd, and who needs more clips."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, compress, groupby
from typing import NamedTuple

import numpy as np

from ..gallery import Entry, Gallery
from ..stages.reason import Reason, code_of
from .description import Description, describe_enrolled
from .matcher import OpenSetMatcher
from .pairs import linked_groups, pair_scores, similar_views

_LINKED = 0.8
"""The pair score that links two of one person's walks. Most walks in opposite directions reach it."""

_Walks = Sequence[tuple[Entry, Description]]


@dataclass(frozen=True)
class LookAlike:
    walk: Entry
    resembles: str
    """The other person whose name this walk would have got."""
    score: float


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


class _Rival(NamedTuple):
    """The other person whom an enrolled walk is likest."""

    passes: bool
    """Whether the score is enough to be given their name."""
    score: float
    name: str


def look_alikes(gallery: Gallery, walk_ids: Collection[int]) -> list[LookAlike]:
    """Which of these newly enrolled walks look like somebody else in the gallery."""
    wanted = set(walk_ids)
    enrolled = describe_enrolled(gallery) if wanted else []
    new = [number for number, (entry, _) in enumerate(enrolled) if entry.id in wanted]
    return [
        LookAlike(enrolled[number][0], rival.name, rival.score)
        for number, (rival, _) in zip(new, _left_out(enrolled, new), strict=True)
        if rival and rival.passes
    ]


def check_gallery(gallery: Gallery) -> list[PersonReport]:
    """How well the default method tells the enrolled apart, a person at a time."""
    enrolled = sorted(describe_enrolled(gallery), key=lambda walk: walk[0].name)
    outcomes = zip(enrolled, _left_out(enrolled, range(len(enrolled))), strict=True)
    reports = []
    for _, own in groupby(outcomes, key=lambda outcome: outcome[0][0].name):
        walks, rivals, recognised = zip(*((walk, *outcome) for walk, outcome in own), strict=True)
        reports.append(_report(walks, rivals, sum(recognised)))
    return reports


def _left_out(enrolled: _Walks, numbers: Sequence[int]) -> Iterator[tuple[_Rival | None, bool]]:
    """For each of the enrolled walks with these numbers: its rival, and whether its owner ranks first."""
    if not numbers:
        return
    matcher = OpenSetMatcher((entry.name, walk) for entry, walk in enrolled)
    owners = {name: number for number, name in enumerate(matcher.subjects)}
    by_walk = matcher.left_out_scores([enrolled[number][1] for number in numbers], numbers)
    for number, scores in zip(numbers, by_walk, strict=True):
        owner = owners[enrolled[number][0].name]
        recognised, scores[owner] = bool(scores.argmax() == owner), -np.inf
        best = int(scores.argmax())
        rival = _Rival(bool(scores[best] > matcher.threshold()), float(scores[best]), matcher.subjects[best])
        yield None if best == owner else rival, recognised


def _report(walks: _Walks, rivals: Sequence[_Rival | None], recognised: int) -> PersonReport:
    entries = [entry for entry, _ in walks]
    nearest = max(filter(None, rivals), default=None)
    passing = [rival.name if rival and rival.passes else None for rival in rivals]
    apart = _apart([walk for _, walk in walks], passing)
    second_group = _second_group(walks)
    poor = [walk.is_poor for _, walk in walks]

    def listed(chosen: Sequence[bool]) -> str:
        ids = [str(entry.id) for entry in compress(entries, chosen)]
        return f"walk {ids[0]}" if len(ids) == 1 else f"walks {', '.join(ids)}"

    advice = None
    if nearest and nearest.passes:
        which = listed([name == nearest.name for name in passing])
        advice = Reason(
            "look_alike", f"looks like {nearest.name} in {which}: check that no clip is under the wrong name"
        )
    elif any(poor):
        advice = Reason("poor_quality", f"poor quality in {listed(poor)}: film a replacement")
    elif len(entries) == 1:
        advice = Reason("one_walk", "has only one clip, of one pass: enrol another, walking the other way")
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
        nearest=nearest.name if nearest else None,
        advice=advice,
        odd_walks=tuple(entry.id for entry in compress(entries, np.any([poor, apart, second_group], axis=0))),
    )


def _apart(walks: Sequence[Description], passing: Sequence[str | None]) -> list[bool]:
    """Which of one person's walks are linked to none of their others, though those are or it has a rival."""
    if len(walks) < 2:
        return [False]
    # Each walk is linked to itself.
    linked = (pair_scores(walks) >= _LINKED).sum(axis=1) > 1
    return [not own and bool(linked.any() or rival) for own, rival in zip(linked, passing, strict=True)]


def _second_group(walks: _Walks) -> list[bool]:
    """If one person's walks form two groups that no change of view explains, which are in the smaller."""
    descriptions = [walk for _, walk in walks]
    if len(walks) >= 4:
        groups = linked_groups(pair_scores(descriptions), _LINKED)
        headings = np.array([entry.heading for entry, _ in walks])
        comparable = similar_views(descriptions) & (headings[:, None] == headings)
        largest_first = [group for group, size in Counter(groups.tolist()).most_common() if size > 1]
        for larger, smaller in combinations(largest_first, 2):
            if comparable[groups == larger][:, groups == smaller].mean() > 0.5:
                return [group == smaller for group in groups.tolist()]
    return [False] * len(walks)
