"""Which directions and outfits a person's walks cover."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

from scipy.sparse.csgraph import connected_components

from ..identification.pairs import Description, describe, pair_scores
from ..stages.walk import Walk

_SAME_OUTFIT = 1.5
"""The pair score that links two walks. A higher one splits real outfits, and a lower one misses more bags."""


@dataclass(frozen=True)
class Glance:
    """The little that is needed of a walk here."""

    direction: str
    description: Description

    @classmethod
    def of(cls, walk: Walk) -> Self:
        return cls(walk.direction, describe(walk))


def count_outfits(walks: Sequence[Glance]) -> int:
    """Estimate how many different outlines one person's walks show. Colours play no part.

    Only walks in one direction are compared, since another angle would pass for another outfit.
    """
    counts = []
    for direction in {walk.direction for walk in walks}:
        scores = pair_scores([walk.description for walk in walks if walk.direction == direction])
        counts.append(int(connected_components(scores >= _SAME_OUTFIT, directed=False)[0]))
    return max(counts)


def latest_outfit_lacks(direction: str, walks: Sequence[Glance]) -> bool:
    """Whether the outfit of a person's last walk has never been enrolled in this direction."""
    same_outfit = pair_scores([walk.description for walk in walks])[-1] >= _SAME_OUTFIT
    return all(walk.direction != direction for walk in compress(walks, same_outfit))
