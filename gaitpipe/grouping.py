"""Sort unlabelled walks by person. Splitting one person does less harm than joining two."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .identification.doubts import LOWEST_QUALITY
from .identification.pairs import Description, describe, pair_z_scores
from .models.recognizer import Array
from .stages.walk import Direction, Walk

SAME_PERSON = 3.5
"""The mean z-score above which two groups are joined. Lower leaves fewer walks out, but joins look-alikes."""
OTHER_WAY = 1.0
OTHER_WAY_MARGIN = 1.0
"""People look less like themselves when they walk back. So groups that go different ways are joined at this
lower z-score too, if each is the other's best match and their next best lie this far below."""

_ORDINARY = -1.0
"""An ordinary stranger's z-score. A rival that scores lower still makes a match no surer."""
_CERTAIN = 50.0
"""Beyond any real z-score."""

Labels = NDArray[np.intp]


@dataclass(frozen=True)
class Summary:
    """What grouping needs of a walk. It is small, so that thousands fit in memory."""

    description: Description
    direction: Direction
    quality: float
    clip: str
    """The digest of its clip, or empty."""
    start: float
    end: float

    @classmethod
    def of(cls, walk: Walk) -> Self:
        return cls(describe(walk), walk.direction, walk.quality, walk.digest, walk.start, walk.end)


def group_walks(walks: Sequence[Walk]) -> list[int | None]:
    """Return each walk's group, numbered from 1 for the largest, or None if it is in doubt."""
    return group_summaries([Summary.of(walk) for walk in walks])


def group_summaries(walks: Sequence[Summary]) -> list[int | None]:
    usable = [index for index, walk in enumerate(walks) if walk.quality >= LOWEST_QUALITY]
    groups: list[int | None] = [None] * len(walks)
    if len(usable) < 2:
        return groups
    chosen = [walks[index] for index in usable]
    z_scores = pair_z_scores([walk.description for walk in chosen])
    labels = cluster(z_scores, [walk.direction for walk in chosen], _simultaneous(chosen)).tolist()
    numbers = {
        label: number for number, (label, size) in enumerate(Counter(labels).most_common(), 1) if size > 1
    }
    for index, label in zip(usable, labels, strict=True):
        groups[index] = numbers.get(label)
    return groups


def cluster(z_scores: Array, directions: Sequence[str], apart: NDArray[np.bool_]) -> Labels:
    """Return a label for each of n walks, by average linkage.

    Args:
        z_scores: (n, n), symmetric.
        apart: (n, n). Pairs that can't be one person's.
    """
    from sklearn.cluster import AgglomerativeClustering

    # One such pair must outweigh all the other pairs between two groups.
    scores = np.where(apart, -_CERTAIN * z_scores.size, np.minimum(z_scores.astype(np.float64), _CERTAIN))
    np.fill_diagonal(scores, _CERTAIN)
    linkage = AgglomerativeClustering(
        None, metric="precomputed", linkage="average", distance_threshold=_CERTAIN - SAME_PERSON
    )
    return _join_other_ways(scores, linkage.fit_predict(_CERTAIN - scores), directions)


def _join_other_ways(scores: Array, labels: Labels, directions: Sequence[str]) -> Labels:
    count = labels.max() + 1
    members = np.eye(count)[labels] / np.bincount(labels)
    ways = members.T @ (np.array(directions)[:, None] == np.unique(directions))
    # Two groups go different ways if at most half of their pairs of walks share a direction.
    means = np.where(ways @ ways.T <= 0.5 + 1e-9, members.T @ scores @ members, -np.inf)
    np.fill_diagonal(means, -np.inf)
    own, best = np.arange(count), means.argmax(axis=1)
    score = means[own, best]
    means[own, best] = -np.inf
    rival = means.max(axis=1)
    # Without any rival, nothing shows how alike strangers are on this camera.
    rival = np.where(np.isneginf(rival), SAME_PERSON - OTHER_WAY_MARGIN, np.maximum(rival, _ORDINARY))
    margin = score - (rival + rival[best]) / 2
    joined = (best[best] == own) & (score > OTHER_WAY) & (margin > OTHER_WAY_MARGIN)
    merged: Labels = np.where(joined, np.minimum(own, best), own)[labels]
    return merged


def _simultaneous(walks: Sequence[Summary]) -> NDArray[np.bool_]:
    """(n, n): whether two walks are in one clip at one time."""
    clips = np.array([walk.clip for walk in walks])
    starts, ends = np.array([(walk.start, walk.end) for walk in walks]).T
    pairs: NDArray[np.bool_] = (
        (clips[:, None] == clips) & (clips != "") & (starts[:, None] < ends) & (starts < ends[:, None])
    )
    return pairs
