"""Enrol walks whose walker the user has named, without letting the gallery grow for ever.

A walk that is enrolled because the user confirmed whose it is, is called *learnt*.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..gallery import AlreadyEnrolledError, Entry, Gallery
from ..identification.clues import EnrolledClues, EvidenceKind
from ..identification.evidence import EnrolledWalk, Evidence, enrolled_evidence, evidence_of
from ..identification.outliers import outliers
from ..identification.pairs import pair_scores
from ..models.recognizer import Array
from ..stages.reason import Reason
from ..stages.walk import Walk

MOST_TAUGHT = 4
"""The most walks that one confirmation adds."""
MOST_LEARNT = 40
"""The most walks that confirmations add to one person: some twenty outfits, there and back."""
NEAR_DUPLICATE = 4.0
"""The pair score from which one walk can stand in for another.

Walks in another outfit or from another view stay well below it.
"""

_NO_LIKENESS = 2.0
"""A lower pair score shows no likeness at all."""


def enrol_chosen(gallery: Gallery, name: str, walks: Sequence[Walk]) -> list[int | Reason | None]:
    """Enrol walks that the user has picked.

    A single walk is taken on trust. Among several, the odd ones are left out.

    Returns:
        For each walk, its new id, or why it was left out, or None if the person had it already.
    """
    if len(walks) == 1:
        return [gallery.add(name, _unaccompanied(walks[0]))]
    results: list[int | Reason | None] = []
    with gallery.transaction():
        doubts = outliers(gallery, name, walks)
        for walk in walks:
            if walk in doubts:
                results.append(doubts[walk])
                continue
            try:
                results.append(gallery.add(name, _unaccompanied(walk)))
            except AlreadyEnrolledError as error:
                results.append(error.reason)
    return results


def teach(gallery: Gallery, name: str, walks: Sequence[Walk]) -> dict[int, Walk]:
    """Enrol the few of one person's walks that add most to what is known of them.

    Returns:
        The walks that were enrolled, by their ids.
    """
    new = [walk for walk in walks if not gallery.find(walk)]
    doubts = outliers(gallery, name, new)
    sound = [walk for walk in new if walk not in doubts]
    if not sound:
        return {}
    known = [enrolled.evidence for enrolled in _enrolled_walks_of(gallery, name)]
    chosen = _worth_learning(sound, known)
    ids = gallery.add_all(name, [_unaccompanied(walk) for walk in chosen], learnt=True)
    return {walk_id: walk for walk_id, walk in zip(ids, chosen, strict=True) if walk_id is not None}


def _worth_learning(walks: Sequence[Walk], known: Sequence[Evidence]) -> list[Walk]:
    new = [evidence_of(walk) for walk in walks]
    scores = pair_scores([*new, *known])[: len(new)]
    chosen = most_telling(scores, [walk.direction for walk in walks])
    if chosen:
        return [walks[index] for index in chosen]
    # A gait that is known already may still bring the day's outfit, or a height in a new view.
    for walk, evidence in zip(walks, new, strict=True):
        if _adds_a_clue(evidence, known):
            return [walk]
    return []


def most_telling(scores: Array, directions: Sequence[str]) -> list[int]:
    """Choose among n new walks by greedy facility location, giving each direction its turn.

    A new walk is covered as far as it is like an enrolled or chosen one. A walk is worth what it
    would add to the cover of all the new walks. So a typical walk is chosen before an odd one,
    which may be somebody else's.

    Args:
        scores: (n, n + k) pair scores of the new walks with each other, then with k enrolled ones.
    """
    count = len(directions)
    ways = np.array(directions)
    same_way = ways[:, None] == ways
    likeness = np.minimum(scores, NEAR_DUPLICATE)
    among_new = np.where(same_way, likeness[:, :count], 0)
    cover = likeness[:, count:].max(axis=1, initial=0)

    chosen: list[int] = []
    while len(chosen) < MOST_TAUGHT:
        uncovered = np.flatnonzero(cover < NEAR_DUPLICATE)
        if not uncovered.size:
            break
        gains = np.maximum(among_new[uncovered] - cover, 0).sum(axis=1)
        turns_taken = same_way[uncovered][:, chosen].sum(axis=1)
        # The direction that has had the fewest turns comes first, and then the largest gain.
        ranking = np.lexsort((-gains, turns_taken))
        best = int(uncovered[ranking[0]])
        chosen.append(best)
        cover = np.maximum(cover, among_new[best])
    return chosen


def surplus(gallery: Gallery, name: str, *, sparing: Collection[int]) -> list[Entry]:
    """Return the learnt walks that a person can best do without, once they have too many.

    Walks that were enrolled deliberately are never among them, nor are those with ids in `sparing`.
    """
    excess = sum(entry.learnt for entry in gallery.entries(name)) - MOST_LEARNT
    if excess <= 0:
        return []
    enrolled = _enrolled_walks_of(gallery, name)
    entries = [walk.entry for walk in enrolled]
    scores = pair_scores([walk.evidence for walk in enrolled])
    directions = [gallery.walk(entry.id).direction for entry in entries]
    droppable = np.array([entry.learnt and entry.id not in sparing for entry in entries])
    return [entries[index] for index in least_missed(scores, directions, droppable, excess)]


def least_missed(
    scores: Array, directions: Sequence[str], droppable: NDArray[np.bool_], count: int
) -> list[int]:
    """Choose `count` of n walks to drop, each time the one that is most like another that stays.

    Among walks that are like no other, the oldest goes. The only walk that is left in a direction
    goes last of all.

    Args:
        scores: (n, n) pair scores of the walks, which are given oldest first.
    """
    ways = np.array(directions)
    same_way = ways[:, None] == ways
    likeness = np.where(same_way, np.maximum(scores, _NO_LIKENESS), 0)
    np.fill_diagonal(likeness, 0)
    staying = np.ones(len(ways), bool)
    for _ in range(min(count, int(droppable.sum()))):
        redundancy = np.where(droppable & staying, likeness[:, staying].max(axis=1), -1)
        staying[redundancy.argmax()] = False
    return np.flatnonzero(~staying).tolist()


def _adds_a_clue(new: Evidence, known: Sequence[Evidence]) -> bool:
    """Whether a walk has an outfit or a height with which no `known` walk can be compared."""
    return bool(_comparable_kinds(new, [new]) - _comparable_kinds(new, known))


def _comparable_kinds(probe: Evidence, enrolled: Sequence[Evidence]) -> set[EvidenceKind]:
    """Return the kinds besides gait by which the probe can be compared with one person's walks."""
    labels = np.zeros(len(enrolled), int)
    clues = EnrolledClues([evidence.clues for evidence in enrolled], labels)
    return {kind for kind, ratios in clues.ratios(probe.clues).items() if np.isfinite(ratios).any()}


def _enrolled_walks_of(gallery: Gallery, name: str) -> list[EnrolledWalk]:
    own_ids = {entry.id for entry in gallery.entries(name)}
    return [walk for walk in enrolled_evidence(gallery) if walk.entry.id in own_ids]


def _unaccompanied(walk: Walk) -> Walk:
    """Clear `accompanied`, since whoever names a walk has told it from anyone beside it."""
    return replace(walk, accompanied=False)
