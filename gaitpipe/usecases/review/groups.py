"""Sort unknown walks into the groups that the user is asked about, and keep those stable."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import TypeVar

import numpy as np

from ...gallery import LoggedEvent
from ...grouping import Summary, group_summaries
from ...identification import Result
from ...identification.pairs import linked_groups, pair_scores_with_outfits
from .kept import EventKey, key_of

_ALIKE = 1.3
"""The mean pair score at which two groups are shown as one. It is lenient, as the user checks."""
_MOST_TYPICAL = 4
"""At most this many of a group's walks stand for it."""

Item = TypeVar("Item")


@dataclass(frozen=True)
class Group:
    """Unknown walks that seem to be one person's."""

    events: list[LoggedEvent]
    """The oldest first."""
    likeness: Result | None
    """The answer for its typical walks, pooled. None if nobody is enrolled."""

    @property
    def suggestions(self) -> list[str]:
        """The likeliest people, in order. They are questions for the user, and never names."""
        if self.likeness is None:
            return []
        return [candidate.subject for candidate in self.likeness.candidates]

    @property
    def is_likely(self) -> bool:
        """Whether the first suggestion is more than a guess."""
        return self.likeness is not None and self.likeness.code is None


class Sitting:
    """The groups that one user has been shown, which must not change while they answer.

    A group never gains a walk, and later walks make groups of their own, at the end. One that was
    answered keeps its place, so that undoing brings back the same question.
    """

    def __init__(self) -> None:
        self._groups: list[list[EventKey]] = []
        self.latecomers: set[EventKey] = set()
        """The walks that came while others were being shown."""

    def arrange(self, waiting: Mapping[LoggedEvent, Summary]) -> list[list[LoggedEvent]]:
        """Return the groups to show now, given all the walks that have no name, oldest first."""
        events = {key_of(event): event for event in waiting}

        @cache
        def labels() -> dict[EventKey, int]:
            # This compares all the walks, so it is done only if some have to be grouped.
            return dict(zip(events, _labels(list(waiting.values())), strict=True))

        def grouped(keys: Sequence[EventKey]) -> list[list[EventKey]]:
            return _gathered(keys, [labels()[key] for key in keys])

        groups = []
        for group in self._groups:
            answered = [key for key in group if key not in events]
            unanswered = [key for key in group if key in events]
            if answered and unanswered:
                groups.append(answered)
                groups.extend(grouped(unanswered))
            else:
                groups.append(group)

        known = set(chain.from_iterable(groups))
        new = [key for key in events if key not in known]
        are_others_shown = len(new) < len(events)
        if are_others_shown:
            self.latecomers.update(new)
        self._groups = groups + grouped(new)

        # By now each group is answered either whole or not at all.
        open_groups = [group for group in self._groups if group[0] in events]
        return [[events[key] for key in group] for group in open_groups]


def typical(group: Sequence[Item]) -> Sequence[Item]:
    """Return a few of a group's walks, evenly spread."""
    step = 1 + (len(group) - 1) // _MOST_TYPICAL
    return group[::step]


def _labels(walks: Sequence[Summary]) -> list[int]:
    """Return a number for each walk, which those that are to be shown together share.

    The walks are first grouped strictly. Groups that are alike are then joined, such as one
    person's way there and their way back.
    """
    strict_labels = [
        ("group", number) if number else ("alone", index)
        for index, number in enumerate(group_summaries(walks))
    ]
    strict_groups = _gathered(range(len(walks)), strict_labels)
    typical_walks = [[walks[index] for index in typical(group)] for group in strict_groups]
    labels = [0] * len(walks)
    for group, label in zip(strict_groups, _join_alike(typical_walks), strict=True):
        for index in group:
            labels[index] = label
    return labels


def _join_alike(groups: Sequence[Sequence[Summary]]) -> list[int]:
    """Return a number for each group, which those whose walks are alike on average share."""
    if len(groups) < 2:
        return [0] * len(groups)
    scores = pair_scores_with_outfits([walk.evidence for walk in chain.from_iterable(groups)])
    np.fill_diagonal(scores, 0)
    # Each pair of groups has a block of the scores, and its mean says how alike they are.
    sizes = np.array([len(group) for group in groups])
    starts = sizes.cumsum() - sizes
    row_sums = np.add.reduceat(scores, starts, axis=0)
    block_sums = np.add.reduceat(row_sums, starts, axis=1)
    block_means = block_sums / np.outer(sizes, sizes)
    labels: list[int] = linked_groups(block_means, _ALIKE).tolist()
    return labels


def _gathered(items: Iterable[Item], labels: Iterable[Hashable]) -> list[list[Item]]:
    """Return a list of the items for each label, in the order in which the labels first come."""
    groups = defaultdict(list)
    for item, label in zip(items, labels, strict=True):
        groups[label].append(item)
    return list(groups.values())
