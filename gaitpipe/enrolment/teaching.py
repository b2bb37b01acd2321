"""Enrol walks whose walker the user has named, without letting the gallery grow for ever."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..gallery import AlreadyEnrolledError, Entry, Gallery
from ..identification.clues import EnrolledClues, EvidenceKind
from ..identification.evidence import Evidence, enrolled_evidence, evidence_of
from ..identification.outliers import outliers
from ..identification.pairs import pair_scores
from ..models.recognizer import Array
from ..stages.reason import Reason
from ..stages.walk import Walk

MOST_TAUGHT = 4
"""Walks that one confirmation adds."""
MOST_LEARNT = 40
"""Walks that confirmations may add to one person in all: some twenty outfits, there and back."""
NEAR_DUPLICATE = 4.0
"""The pair score from which one walk stands in for another. Another outfit or view stays well below it."""

_CHANCE = 2.0
"""A lower pair score shows no likeness at all."""


def enrol_chosen(gallery: Gallery, name: str, walks: Sequence[Walk]) -> list[int | Reason | None]:
    """Enrol walks that the user has picked. One alone is taken on trust; of several, odd ones are left out.

    Returns:
        For each walk, its new id, or why it was left out, or None if the person had it already.
    """
    if len(walks) == 1:
        return [gallery.add(name, _alone(walks[0]))]
    outcomes: list[int | Reason | None] = []
    with gallery.transaction():
        doubts = outliers(gallery, name, walks)
        for walk in walks:
            try:
                outcomes.append(doubts.get(walk) or gallery.add(name, _alone(walk)))
            except AlreadyEnrolledError as error:
                outcomes.append(error.reason)
    return outcomes


def teach(gallery: Gallery, name: str, walks: Sequence[Walk]) -> dict[int, Walk]:
    """Enrol the few of one person's walks that add most to what is known of them, and return them by id."""
    new = [walk for walk in walks if not gallery.find(walk)]
    doubts = outliers(gallery, name, new)
    if not (walks := [walk for walk in new if walk not in doubts]):
        return {}
    known = [evidence for _, evidence in _described(gallery, name)]
    scores = pair_scores([*map(evidence_of, walks), *known])[: len(walks)]
    chosen = [walks[index] for index in most_telling(scores, [walk.direction for walk in walks])]
    # A gait that is known already may still bring the day's outfit, or a height in a new view.
    chosen = chosen or [walk for walk in walks if _adds_evidence(evidence_of(walk), known)][:1]
    ids = gallery.add_all(name, list(map(_alone, chosen)), learnt=True)
    return {walk_id: walk for walk_id, walk in zip(ids, chosen, strict=True) if walk_id is not None}


def most_telling(scores: Array, directions: Sequence[str]) -> list[int]:
    """Choose among n new walks by greedy facility location, giving each direction its turn.

    A walk is worth what it adds to every new walk's likeness to an enrolled one. So a typical walk is chosen
    before an odd one, which may be somebody else's.

    Args:
        scores: (n, n + k) pair scores of the new walks with themselves, and then with k enrolled ones.
    """
    ways, count = np.array(directions), len(directions)
    likeness = np.minimum(scores, NEAR_DUPLICATE)
    among_new = np.where(ways[:, None] == ways, likeness[:, :count], 0)
    covered = likeness[:, count:].max(axis=1, initial=0)
    chosen: list[int] = []
    while len(chosen) < MOST_TAUGHT and (novel := np.flatnonzero(covered < NEAR_DUPLICATE)).size:
        gains = np.maximum(among_new[novel] - covered, 0).sum(axis=1)
        turns = (ways[novel, None] == ways[chosen]).sum(axis=1)
        chosen.append(int(novel[np.lexsort((-gains, turns))[0]]))
        covered = np.maximum(covered, among_new[chosen[-1]])
    return chosen


def surplus(gallery: Gallery, name: str, *, sparing: Collection[int]) -> list[Entry]:
    """The learnt walks that a person can best do without, once they have too many.

    Walks that were enrolled deliberately are never among them, nor are those whose ids are in `sparing`.
    """
    if (excess := sum(entry.learnt for entry in gallery.entries(name)) - MOST_LEARNT) <= 0:
        return []
    entries, all_evidence = zip(*_described(gallery, name), strict=True)
    directions = [gallery.walk(entry.id).direction for entry in entries]
    droppable = np.array([entry.learnt and entry.id not in sparing for entry in entries])
    return [
        entries[each]
        for each in least_missed(pair_scores(all_evidence), directions, droppable, excess)
    ]


def least_missed(
    scores: Array, directions: Sequence[str], droppable: NDArray[np.bool_], count: int
) -> list[int]:
    """Choose `count` of n walks, given oldest first: each time the one that is most like another that stays.

    Among walks that are like no other, the oldest goes, but the last of a direction goes last of all.
    """
    ways = np.array(directions)
    likeness = np.where(ways[:, None] == ways, np.maximum(scores, _CHANCE), 0)
    np.fill_diagonal(likeness, 0)
    staying = np.ones(len(ways), bool)
    for _ in range(min(count, int(droppable.sum()))):
        redundancy = np.where(droppable & staying, likeness[:, staying].max(axis=1), -1)
        staying[redundancy.argmax()] = False
    return np.flatnonzero(~staying).tolist()


def _adds_evidence(walk: Evidence, known: Sequence[Evidence]) -> bool:
    return bool(_evidence_for(walk, [walk]) - _evidence_for(walk, known))


def _evidence_for(probe: Evidence, enrolled: Sequence[Evidence]) -> set[EvidenceKind]:
    """The kinds besides gait by which it can be compared with these walks of one person."""
    clues = EnrolledClues([each.clues for each in enrolled], np.zeros(len(enrolled), int))
    return {kind for kind, ratios in clues.ratios(probe.clues).items() if np.isfinite(ratios).any()}


def _described(gallery: Gallery, name: str) -> list[tuple[Entry, Evidence]]:
    own = {entry.id for entry in gallery.entries(name)}
    return [(entry, evidence) for entry, evidence in enrolled_evidence(gallery) if entry.id in own]


def _alone(walk: Walk) -> Walk:
    """Whoever names a walk has told it from anyone who walked beside it."""
    return replace(walk, accompanied=False)
