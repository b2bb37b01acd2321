"""Sort unlabelled walks by person. Splitting one person does less harm than joining two."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .identification.pairs import Description, describe, linked_groups, pair_scores
from .stages.walk import Walk

SAME_PERSON = 4.0
"""The mean pair score at which two groups are joined. It is strict, since every pair is a chance to err.

People look less like themselves when they walk back, so one person's two directions often stay two groups.
"""


@dataclass(frozen=True)
class Summary:
    """What grouping needs of a walk. It is small, so that thousands fit in memory."""

    description: Description
    clip: str
    """The digest of its clip, or empty."""
    start: float
    end: float

    @classmethod
    def of(cls, walk: Walk) -> Self:
        return cls(describe(walk), walk.digest, walk.start, walk.end)


def group_walks(walks: Sequence[Walk]) -> list[int | None]:
    """Return each walk's group, numbered from 1 for the largest, or None if it is in doubt."""
    return group_summaries([Summary.of(walk) for walk in walks])


def group_summaries(walks: Sequence[Summary]) -> list[int | None]:
    usable = [index for index, walk in enumerate(walks) if not walk.description.is_poor]
    groups: list[int | None] = [None] * len(walks)
    if len(usable) < 2:
        return groups
    chosen = [walks[index] for index in usable]
    scores = pair_scores([walk.description for walk in chosen])
    # One pair that can't be one person's must outweigh all the other pairs between two groups.
    scores[_simultaneous(chosen)] = -scores.size * scores[np.isfinite(scores)].max(initial=SAME_PERSON)
    labels = linked_groups(scores, SAME_PERSON).tolist()
    numbers = {
        label: number for number, (label, size) in enumerate(Counter(labels).most_common(), 1) if size > 1
    }
    for index, label in zip(usable, labels, strict=True):
        groups[index] = numbers.get(label)
    return groups


def _simultaneous(walks: Sequence[Summary]) -> NDArray[np.bool_]:
    """(n, n): whether two walks are in one clip at one time."""
    clips = np.array([walk.clip for walk in walks])
    starts, ends = np.array([(walk.start, walk.end) for walk in walks]).T
    pairs: NDArray[np.bool_] = (
        (clips[:, None] == clips) & (clips != "") & (starts[:, None] < ends) & (starts < ends[:, None])
    )
    return pairs
