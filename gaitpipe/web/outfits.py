"""Tell which outfits and directions a person's walks cover, to advise on what else to enrol."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from scipy.sparse.csgraph import connected_components

from ..identification.evidence import Evidence
from ..identification.pairs import pair_scores

_SAME_OUTFIT = 1.5
"""The pair score that links two walks. A higher one splits outfits, and a lower one misses bags."""


class WalkSummary(NamedTuple):
    """The little that is needed of a walk to tell its outfit."""

    direction: str
    evidence: Evidence


def count_outfits(walks: Sequence[WalkSummary]) -> int:
    """Estimate how many different outlines one person's walks show. Colours play no part.

    Only walks in one direction are compared, since another angle would look like another outfit.
    """
    counts = []
    for direction in {walk.direction for walk in walks}:
        scores = pair_scores([walk.evidence for walk in walks if walk.direction == direction])
        count, _ = connected_components(scores >= _SAME_OUTFIT, directed=False)
        counts.append(int(count))
    return max(counts)


def latest_outfit_lacks(direction: str, walks: Sequence[WalkSummary]) -> bool:
    """Whether the outfit of a person's last walk has never been enrolled in this direction."""
    scores_with_last = pair_scores([walk.evidence for walk in walks])[-1]
    in_that_outfit = compress(walks, scores_with_last >= _SAME_OUTFIT)
    return all(walk.direction != direction for walk in in_that_outfit)
