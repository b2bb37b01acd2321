"""Find, among the walks offered for one person, those that should not be enrolled.

Another outfit or view lowers a score as much as another person does, so a low score alone proves
nothing. But walks that go the same way in one clip share both, and there one person's walks are
much alike. So the walks are linked into groups, and a group is doubted if such walks show it to be
somebody else's, or if it plainly passes for another enrolled person's.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ..gallery import Gallery, Who
from ..models.recognizer import Array
from ..stages.reason import Reason
from ..stages.walk import Walk
from .doubts import POOR_QUALITY
from .evidence import Evidence, enrolled_evidence, evidence_of
from .matcher import OpenSetMatcher
from .pairs import linked_groups, pair_scores, similar_views

_SAME_PERSON = 1.5
"""The pair score that links two walks.

A lower one lets more passers-by in, and a higher one drops more of the person's own walks.
"""
_CLEARLY_CLOSER = 1.0
"""How much higher one group's pair score with the rest must be for it to win over an equal one."""
_STRICT_RATE = 0.001
"""The false match rate at which a walk must pass for another enrolled person's to be left out."""
_LATEST_WALKS = 30
"""How many of the person's enrolled walks are consulted. Each must be loaded."""

_PASSER_BY = Reason(
    "someone_else",
    "it is unlike the other walks in its clip, so it seems to be somebody else's. "
    "If it is theirs after all, enrol that walk deliberately",
)
_MANY_PEOPLE = Reason(
    "many_people",
    "the clip seems to show several people, so it is unclear whom to enrol. "
    "Film the person alone, or pick their walks and enrol those deliberately",
)


def outliers(gallery: Gallery, who: Who, walks: Sequence[Walk]) -> dict[Walk, Reason]:
    """Return those of one person's new walks that should be left out, each with the reason."""
    poor = {walk: POOR_QUALITY for walk in walks if evidence_of(walk).is_poor}
    new = [walk for walk in walks if walk not in poor]
    latest_entries = gallery.entries(who)[-_LATEST_WALKS:]
    compared = new + [gallery.walk(entry.id) for entry in latest_entries]
    if not new or len(compared) < 2:
        return poor

    evidence = [evidence_of(walk) for walk in compared]
    scores = pair_scores(evidence)
    groups = linked_groups(scores, _SAME_PERSON)
    comparable = _same_clip_and_direction(compared) & similar_views(evidence)
    doubted_groups = _groups_like_someone_else(gallery, who, groups, evidence)
    doubted_groups |= _groups_of_passers_by(groups, scores, comparable)

    doubts = {}
    for walk, group in zip(new, groups[: len(new)], strict=True):
        if group in doubted_groups:
            doubts[walk] = doubted_groups[group]
    crowded = dict.fromkeys(_walks_of_crowded_clips(new, doubts), _MANY_PEOPLE)
    return doubts | crowded | poor


def _same_clip_and_direction(walks: Sequence[Walk]) -> Array:
    """Return (n, n) which pairs of walks are from one clip, and go the same way."""
    digests = np.array([walk.digest for walk in walks])
    directions = np.array([walk.direction for walk in walks])
    same_clip = (digests[:, None] == digests) & (digests != "")
    pairs: Array = same_clip & (directions[:, None] == directions)
    return pairs


def _groups_of_passers_by(groups: Array, scores: Array, comparable: Array) -> dict[int, Reason]:
    """Wherever two groups are plainly two people, doubt the one that is less likely to be meant.

    If nothing tells which that is, both are doubted.

    Args:
        comparable: (n, n) the pairs of walks that would score high if they were one person's.
    """
    doubted: dict[int, Reason] = {}
    for first, second in combinations(np.unique(groups).tolist(), 2):
        between = scores[np.outer(groups == first, groups == second) & comparable]
        if not between.size or between.mean() >= _SAME_PERSON:
            continue
        passer_by = _less_likely_group(first, second, groups, scores)
        if passer_by is None:
            doubted.setdefault(first, _MANY_PEOPLE)
            doubted.setdefault(second, _MANY_PEOPLE)
        else:
            doubted[passer_by] = _PASSER_BY
    return doubted


def _less_likely_group(first: int, second: int, groups: Array, scores: Array) -> int | None:
    """Return the smaller group, or else the one that is clearly less like the remaining walks."""
    in_first = groups == first
    in_second = groups == second
    if in_first.sum() != in_second.sum():
        return second if in_first.sum() > in_second.sum() else first

    rest = ~(in_first | in_second)
    if not rest.any():
        return None
    firsts_lead = scores[in_first][:, rest].max() - scores[in_second][:, rest].max()
    if firsts_lead >= _CLEARLY_CLOSER:
        return second
    if firsts_lead <= -_CLEARLY_CLOSER:
        return first
    return None


def _groups_like_someone_else(
    gallery: Gallery, who: Who, groups: Array, evidence: Sequence[Evidence]
) -> dict[int, Reason]:
    """Doubt each group whose walks all pass for one other enrolled person's.

    If that is so of every group, none is doubted. Someone who is altogether like another may be a
    twin, so they are enrolled, and reported as a look-alike.
    """
    group_numbers = np.unique(groups).tolist()
    if len(group_numbers) < 2:
        return {}
    matcher = _matcher_of_everyone_else(gallery, who)
    if matcher is None:
        return {}

    names = [_name_given(matcher, walk) for walk in evidence]
    doubted = {}
    for number in group_numbers:
        other, *more = {names[index] for index in np.flatnonzero(groups == number).tolist()}
        if other and not more:
            doubted[number] = Reason(
                "someone_else",
                f"it is like {other}'s walks, and unlike this person's others. "
                "Check whose clip it is. If it is theirs after all, enrol that walk deliberately",
            )
    return doubted if len(doubted) < len(group_numbers) else {}


def _matcher_of_everyone_else(gallery: Gallery, who: Who) -> OpenSetMatcher | None:
    person = gallery.person(who)
    others = [
        (entry.name, evidence)
        for entry, evidence in enrolled_evidence(gallery)
        if person is None or entry.person != person.id
    ]
    return OpenSetMatcher(others, _STRICT_RATE) if others else None


def _name_given(matcher: OpenSetMatcher, walk: Evidence) -> str | None:
    verdict = matcher.decide([walk])
    return None if verdict.doubt else matcher.subjects[verdict.subject]


def _walks_of_crowded_clips(walks: Sequence[Walk], doubts: dict[Walk, Reason]) -> list[Walk]:
    """Return all the walks of each clip that has several, most of which seem to be passers-by."""
    totals = Counter(walk.digest for walk in walks)
    strays = Counter(
        walk.digest for walk in walks if doubts.get(walk) in (_PASSER_BY, _MANY_PEOPLE)
    )
    crowded = {clip for clip, total in totals.items() if total > 1 and strays[clip] > total / 2}
    return [walk for walk in walks if walk.digest in crowded]
