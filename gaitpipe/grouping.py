"""Sort unlabelled walks by person. Splitting one person does less harm than joining two."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from .identification.evidence import Evidence, evidence_of
from .identification.pairs import linked_groups, pair_scores_with_outfits
from .models.recognizer import Array
from .stages.walk import Walk

SAME_PERSON = 3.0
"""The mean pair score at which two groups are joined.

It is strict, since every pair is a chance to err. People look less like themselves when they walk
back, so one person's two directions often stay two groups.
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
    """Return each walk's group, numbered from 1 for the largest.

    A walk that is poor, or like no other, gets None.
    """
    return group_summaries([Summary.of(walk) for walk in walks])


def group_summaries(walks: Sequence[Summary]) -> list[int | None]:
    """Like `group_walks`, for walks that are no longer in memory."""
    numbers: list[int | None] = [None] * len(walks)
    usable = [index for index, walk in enumerate(walks) if not walk.evidence.is_poor]
    if len(usable) < 2:
        return numbers

    labels = _link([walks[index] for index in usable])
    largest_first = [label for label, size in Counter(labels).most_common() if size > 1]
    number_of_label = {label: number for number, label in enumerate(largest_first, start=1)}
    for index, label in zip(usable, labels, strict=True):
        numbers[index] = number_of_label.get(label)
    return numbers


def _link(walks: Sequence[Summary]) -> list[int]:
    """Return a label for each walk, which is the same for walks that seem to be one person's."""
    scores = pair_scores_with_outfits([walk.evidence for walk in walks])
    # One pair that can't be one person's must outweigh all the other pairs between two groups.
    highest = scores[np.isfinite(scores)].max(initial=SAME_PERSON)
    scores[_seen_at_once(walks)] = -scores.size * highest
    labels: list[int] = linked_groups(scores, SAME_PERSON).tolist()
    return labels


def _seen_at_once(walks: Sequence[Summary]) -> Array:
    """Return (n, n) which walks overlap in time in one clip, and so are different people's."""
    clips = np.array([walk.clip for walk in walks])
    starts = np.array([walk.start for walk in walks])
    ends = np.array([walk.end for walk in walks])
    same_clip = (clips[:, None] == clips) & (clips != "")
    overlap = (starts[:, None] < ends) & (starts < ends[:, None])
    at_once: Array = same_clip & overlap
    return at_once
