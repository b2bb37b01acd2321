"""Find, among the walks offered for one person, those that should not be enrolled.

Another outfit or view lowers a score as much as another person does, so a low score alone proves nothing.
But within one clip, passes in one direction share both, and there one person's walks are much alike.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, compress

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
"""The pair score that links two walks. Lower lets more passers-by in, and higher drops more true passes."""
_CLEARLY_CLOSER = 1.0
"""Of two groups that can't both be the person, one must have a pair score so much higher with the rest."""
_PLAINLY = 0.001
"""The false match rate at which a walk must pass for another enrolled person's to be left out."""
_ENROLLED_WALKS = 30
"""Only the person's latest walks are consulted, since each must be loaded."""

_PASSER_BY = Reason(
    "someone_else",
    "it is unlike the other passes in its clip, so it seems to be somebody else's. "
    "If it is theirs after all, enrol that walk deliberately",
)
_MANY_PEOPLE = Reason(
    "many_people",
    "the clip seems to show several people, so it is unclear whom to enrol. "
    "Film the person alone, or pick their walks and enrol those deliberately",
)


def outliers(gallery: Gallery, who: Who, walks: Sequence[Walk]) -> dict[Walk, Reason]:
    """Those of one person's new walks that should be left out, each with the reason."""
    poor = {walk: POOR_QUALITY for walk in walks if evidence_of(walk).is_poor}
    new = [walk for walk in walks if walk not in poor]
    known = new + [gallery.walk(entry.id) for entry in gallery.entries(who)[-_ENROLLED_WALKS:]]
    if not new or len(known) < 2:
        return poor

    all_evidence = [evidence_of(walk) for walk in known]
    scores = pair_scores(all_evidence)
    groups = linked_groups(scores, _SAME_PERSON)
    doubted = _passers_by(groups, scores, _of_one_way(known) & similar_views(all_evidence))
    doubted = _enrolled_as_others(gallery, who, groups, all_evidence) | doubted

    found = {
        walk: doubted[group] for walk, group in zip(new, groups, strict=False) if group in doubted
    }
    passes = Counter(walk.digest for walk in new)
    strays = Counter(walk.digest for walk in new if found.get(walk) in (_PASSER_BY, _MANY_PEOPLE))
    crowded = {
        walk: _MANY_PEOPLE for walk in new if 2 * strays[walk.digest] > passes[walk.digest] > 1
    }
    return found | crowded | poor


def _of_one_way(walks: Sequence[Walk]) -> Array:
    """(n, n): which walks are from one clip, and in one direction."""
    clips, directions = np.array([(walk.digest, walk.direction) for walk in walks]).T
    pairs: Array = (clips[:, None] == clips) & (clips != "") & (directions[:, None] == directions)
    return pairs


def _passers_by(groups: Array, scores: Array, comparable: Array) -> dict[int, Reason]:
    """Where two groups are plainly two people, doubt the smaller, or else the one less like the rest."""
    doubted: dict[int, Reason] = {}
    for pair in combinations(np.unique(groups).tolist(), 2):
        first, second = (groups == group for group in pair)
        between = scores[np.outer(first, second) & comparable]
        if not between.size or between.mean() >= _SAME_PERSON:
            continue
        lead, rest = first.sum() - second.sum(), ~(first | second)
        if not lead and rest.any():
            closer = scores[first][:, rest].max() - scores[second][:, rest].max()
            lead = np.sign(closer) * (abs(closer) >= _CLEARLY_CLOSER)
        if lead:
            doubted[pair[int(lead > 0)]] = _PASSER_BY
        else:
            doubted = dict.fromkeys(pair, _MANY_PEOPLE) | doubted
    return doubted


def _enrolled_as_others(
    gallery: Gallery, who: Who, groups: Array, all_evidence: Sequence[Evidence]
) -> dict[int, Reason]:
    """The groups whose walks all pass for one other enrolled person, unless that holds for every group.

    A person who is altogether like another may be a twin, so they are enrolled, and reported as a look-alike.
    """
    if len(numbers := np.unique(groups).tolist()) < 2:
        return {}
    person = gallery.person(who)
    others = [
        (e.name, walk)
        for e, walk in enrolled_evidence(gallery)
        if not person or e.person != person.id
    ]
    if not others:
        return {}
    matcher = OpenSetMatcher(others, _PLAINLY)
    verdicts = [matcher.decide([walk]) for walk in all_evidence]
    found = [None if verdict.doubt else matcher.subjects[verdict.subject] for verdict in verdicts]
    doubted = {}
    for number in numbers:
        names = set(compress(found, groups == number))
        if len(names) == 1 and (other := names.pop()):
            doubted[number] = Reason(
                "someone_else",
                f"it is like {other}'s walks, and unlike this person's others. "
                "Check whose clip it is. If it is theirs after all, enrol that walk deliberately",
            )
    return doubted if len(doubted) < len(numbers) else {}
