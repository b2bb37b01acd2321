"""Sort unknown walks into the groups that the user is asked about, and keep those still."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np

from ...gallery import LoggedEvent
from ...grouping import Summary, group_summaries
from ...identification import Result
from ...identification.pairs import linked_groups, pair_scores_with_outfits
from .kept import Key, key_of

_ALIKE = 1.3
"""The mean pair score at which two groups are shown as one. It is lenient: the user checks them."""
_POOLED = 4
"""So many of a group's walks stand for it."""

Item = TypeVar("Item")


@dataclass(frozen=True)
class Group:
    """Unknown walks that seem to be one person's."""

    events: list[LoggedEvent]
    """The oldest first."""
    likeness: Result | None
    """None if nobody is enrolled."""

    @property
    def suggestions(self) -> list[str]:
        """The likeliest people, in order. They are questions for the user, and never names."""
        return [each.subject for each in self.likeness.candidates] if self.likeness else []

    @property
    def is_likely(self) -> bool:
        """Whether the first suggestion is more than a guess."""
        return self.likeness is not None and self.likeness.code is None


class Sitting:
    """The groups that one user has been shown, which must not change under their hand.

    A group never gains a walk, and later walks make groups of their own, at the end. One that was
    answered keeps its place, so that undoing brings back the same question.
    """

    def __init__(self) -> None:
        self._groups: list[list[Key]] = []
        self.latecomers: set[Key] = set()
        """The walks that came while others were being shown."""

    def arrange(self, waiting: Mapping[LoggedEvent, Summary]) -> list[list[LoggedEvent]]:
        """Return the groups to show now, given all the walks that have no name, oldest first."""
        events = {key_of(event): event for event in waiting}
        labels = cache(lambda: dict(zip(events, _labels(list(waiting.values())), strict=True)))

        def grouped(keys: Sequence[Key]) -> list[list[Key]]:
            return _gathered(keys, [labels()[key] for key in keys])

        groups = []
        for group in self._groups:
            unanswered = [key for key in group if key in events]
            if 0 < len(unanswered) < len(group):
                groups.append([key for key in group if key not in events])
                groups += grouped(unanswered)
            else:
                groups.append(group)

        known = {key for group in groups for key in group}
        new = [key for key in events if key not in known]
        if len(new) < len(events):
            self.latecomers.update(new)
        self._groups = groups + grouped(new)
        return [[events[key] for key in group] for group in self._groups if group[0] in events]


def typical(group: Sequence[Item]) -> Sequence[Item]:
    """A few of a group's walks, evenly spread."""
    step = 1 + (len(group) - 1) // _POOLED
    return group[::step]


def _labels(walks: Sequence[Summary]) -> list[int]:
    """A number for each walk, shared by those to show together.

    Strict groups come first. Those that are alike are then joined, as are a way there and back.
    """
    numbers = group_summaries(walks)
    strict = [("group", number) if number else ("alone", i) for i, number in enumerate(numbers)]
    parts = _gathered(range(len(walks)), strict)
    joined = _join([[walks[index] for index in typical(part)] for part in parts])
    label_of = {index: label for part, label in zip(parts, joined, strict=True) for index in part}
    return [label_of[index] for index in range(len(walks))]


def _join(parts: Sequence[Sequence[Summary]]) -> list[int]:
    """A number for each part, shared by those whose walks are alike on average."""
    if len(parts) < 2:
        return [0] * len(parts)
    scores = pair_scores_with_outfits([walk.evidence for part in parts for walk in part])
    np.fill_diagonal(scores, 0)
    sizes = np.array([len(part) for part in parts])
    starts = sizes.cumsum() - sizes
    sums = np.add.reduceat(np.add.reduceat(scores, starts, axis=0), starts, axis=1)
    numbers: list[int] = linked_groups(sums / np.outer(sizes, sizes), _ALIKE).tolist()
    return numbers


def _gathered(items: Iterable[Item], labels: Iterable[Hashable]) -> list[list[Item]]:
    """The items that share a label, in the order in which the labels first come."""
    groups = defaultdict(list)
    for item, label in zip(items, labels, strict=True):
        groups[label].append(item)
    return list(groups.values())
