"""Sort unlabelled walks by person. Splitting one person does less harm than joining two."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from .identification.evidence import Evidence, evidence_of
from .identification.pairs import linked_groups, pair_scores_with_outfits
from .stages.walk import Walk

SAME_PERSON = 3.0
"""The mean pair score at which two groups are joined. It is strict, since every pair is a chance to err.

People look less like themselves when they walk back, so one person's two directions often stay two groups.
"""


class Summary(NamedTuple):
    """What grouping needs of a walk. It is small, so that thousands fit in memory."""

    evidence: Evidence
    clip: str
    """The digest of its clip, or empty."""
    start: float
    end: float

    @classmethod
    def of(cls, walk: Walk) -> Self:
        return cls(evidence_of(walk), walk.digest, walk.start, walk.end)


def group_walks(walks: Sequence[Walk]) -> list[int | None]:
    """Return each walk's group, numbered from 1 for the largest, or None if it is in doubt."""
    return group_summaries([Summary.of(walk) for walk in walks])


def group_summaries(walks: Sequence[Summary]) -> list[int | None]:
    usable = {index: walk for index, walk in enumerate(walks) if not walk.evidence.is_poor}
    if len(usable) < 2:
        return [None] * len(walks)
    all_evidence, *facts = zip(*usable.values(), strict=True)
    clips, starts, ends = map(np.array, facts)
    at_once = (
        (clips[:, None] == clips)
        & (clips != "")
        & (starts[:, None] < ends)
        & (starts < ends[:, None])
    )
    scores = pair_scores_with_outfits(all_evidence)
    # One pair that can't be one person's must outweigh all the other pairs between two groups.
    scores[at_once] = -scores.size * scores[np.isfinite(scores)].max(initial=SAME_PERSON)
    labels = dict(zip(usable, linked_groups(scores, SAME_PERSON).tolist(), strict=True))
    largest_first = Counter(labels.values()).most_common()
    numbers = {label: number for number, (label, size) in enumerate(largest_first, 1) if size > 1}
    return [numbers.get(labels.get(index)) for index in range(len(walks))]
