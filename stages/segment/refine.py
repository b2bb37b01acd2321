"""Find clean masks, by showing the refiner where bodies are expected and where something moves.

For each frame:

1. `targets` predicts where each known body is. One that hasn't changed keeps its last mask.
2. `search` shows the refiner a crop of each of the others, and a better crop if that was a bad one.
3. Now and then, or when a body is lost, `leads` proposes other motion to be looked at too.

Each clean mask frames the next frame's crop, so a shadow never sets the scale.
"""

import math
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from typing import NamedTuple

from ..frame import Frame
from .leads import PAUSE, SHORT_PAUSE, Leads
from .refiner import Refiner
from .search import Look, Search
from .targets import Prediction, Target, is_small

MOST_SMALL = 2
"""How many bodies that are too small for a walk are followed. Letters and leaves make many."""


def refine(frames: Iterator[Frame], threads: int = 1) -> Iterator[Frame]:
    """Give each frame its `bodies`, with masks from the refiner."""
    with closing(Refiner(threads)) as refiner:
        for _, shot in groupby(frames, key=lambda frame: frame.shot):
            yield from _refine_shot(shot, refiner)


def _refine_shot(frames: Iterator[Frame], refiner: Refiner) -> Iterator[Frame]:
    """Refine the frames of one shot.

    A frame with a crowd in it is finished only when the next one comes. The other stages can then
    go on while other cores work on its crops.
    """
    follower = _Follower(refiner)
    unfinished: _BegunFrame | None = None
    for frame in frames:
        if unfinished is None:
            begun = follower.begin(frame)
        else:
            previous = follower.finish(unfinished)
            begun = follower.begin(frame)
            yield previous
        if refiner.uses_threads_for(len(begun.looks)):
            unfinished = begun
        else:
            unfinished = None
            yield follower.finish(begun)
    if unfinished is not None:
        yield follower.finish(unfinished)


class _BegunFrame(NamedTuple):
    """A frame whose known bodies have been handed to the refiner."""

    search: Search
    looks: list[Look]
    waiting: list[Target]
    """The targets that keep their last mask."""
    due: list[Prediction]
    """The targets that need a new one."""


class _Follower:
    """Follows the bodies of one shot from frame to frame."""

    def __init__(self, refiner: Refiner) -> None:
        self._refiner = refiner
        self._targets: list[Target] = []
        self._leads = Leads()
        self._next_thorough_search = -math.inf

    def begin(self, frame: Frame) -> _BegunFrame:
        """Start the looks at the known bodies that need a new mask."""
        waiting = []
        due = []
        for target in self._targets:
            if target.can_wait(frame):
                waiting.append(target)
            else:
                due.append(Prediction(target, target.predicted_box(frame.time)))
        waiting_bodies = [target.body for target in waiting]
        thorough = frame.time >= self._next_thorough_search
        search = Search(frame, self._refiner, waiting_bodies, thorough=thorough)
        expected = [box for target, box in due if not target.is_clutter]
        return _BegunFrame(search, search.start_looks(expected, predicted=True), waiting, due)

    def finish(self, begun: _BegunFrame) -> Frame:
        """Read those looks, look for newcomers if that is due, and give the frame its bodies."""
        search = begun.search
        search.read(begun.looks)
        clutter = [box for target, box in begun.due if target.is_clutter]
        search.read(search.start_looks(clutter, predicted=True), retries=0)
        lost_one = any(target.usable and not search.has_found(box) for target, box in begun.due)
        if lost_one or search.thorough:
            self._find_newcomers(search)

        frame = search.frame
        targets = [Target.of(body, frame, begun.due) for body in search.found]
        targets += [target for target in begun.waiting if not search.has_found(target.body.box)]
        self._targets = _worth_following(targets)
        frame.bodies = [target.body for target in self._targets]
        return frame

    def _find_newcomers(self, search: Search) -> None:
        time = search.frame.time
        leads = self._leads.find(search.frame, known=[*search.found, *search.waiting])
        search.read(search.start_looks(leads, predicted=False))
        for lead in leads:
            if not search.has_found(lead):
                self._leads.dismiss(lead, time)
        has_walker = any(not is_small(body) for body in search.found)
        self._next_thorough_search = time + (PAUSE if has_walker else SHORT_PAUSE)


def _worth_following(targets: list[Target]) -> list[Target]:
    """Return all the targets that are tall enough for a walk and a few others, tallest first."""
    tallest_first = sorted(targets, key=lambda target: -target.body.box.height)
    tall = [target for target in tallest_first if not is_small(target.body)]
    return tallest_first[: len(tall) + MOST_SMALL]
