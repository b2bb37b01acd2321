"""Find clean masks, by showing the refiner where bodies are expected and where something new moves."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import NamedTuple

from ..frame import Body, Frame
from ..geometry import Box
from .blobs import MOST_PIECES, MOSTLY, PART_OF, WALKER_HEIGHT
from .crops import is_to_scale, start_look, view_of, whole_of, without_reflection
from .edges import edge_contact
from .leads import PAUSE, SHORT_PAUSE, Leads
from .refiner import Refiner
from .targets import Target, is_usable

RETRIES = 3
"""How many larger crops a body gets if it runs out of each. A body at the wrong scale gets only one more."""
AROUND = 0.9
"""A box holds a body if this share of the body's box lies within it."""
MOST_SMALL = 2
"""How many bodies that are too small for a walk are followed. Letters and leaves would make many more."""


def refine(frames: Iterator[Frame], threads: int = 1) -> Iterator[Frame]:
    with closing(Refiner(threads)) as refiner:
        for _, shot in groupby(frames, key=lambda frame: frame.shot):
            yield from _refine_shot(shot, refiner)


def _refine_shot(frames: Iterator[Frame], refiner: Refiner) -> Iterator[Frame]:
    """A crowd's frame is finished late, so that the other stages go on while other cores take its crops."""
    follower = _Follower(refiner)
    unfinished: list[_Begun] = []
    for frame in frames:
        finished = [follower.finish(each) for each in unfinished]
        begun = follower.begin(frame)
        yield from finished
        if refiner.shares(len(begun.looks)):
            unfinished = [begun]
        else:
            unfinished = []
            yield follower.finish(begun)
    yield from map(follower.finish, unfinished)


class _Look(NamedTuple):
    box: Box
    view: Box
    exact: bool
    bodies: Callable[[], list[Body]]


class _Begun(NamedTuple):
    """A frame whose known bodies are being looked at."""

    frame: Frame
    waiting: list[Target]
    due: list[tuple[Target, Box]]
    """Each with its predicted box."""
    search: "_Search"
    looks: list[_Look]


class _Follower:
    """Follows the bodies of one shot from frame to frame."""

    def __init__(self, refiner: Refiner) -> None:
        self._refiner = refiner
        self._targets: list[Target] = []
        self._leads = Leads()
        self._next_search = -math.inf

    def begin(self, frame: Frame) -> _Begun:
        waiting: list[Target] = []
        due: list[tuple[Target, Box]] = []
        for target in self._targets:
            if target.can_wait(frame):
                waiting.append(target)
            else:
                due.append((target, target.predicted(frame.time)))
        thorough = frame.time >= self._next_search
        search = _Search(
            frame, self._refiner, [target.body for target in waiting], thorough=thorough
        )
        expected = [box for target, box in due if not target.is_clutter]
        return _Begun(frame, waiting, due, search, search.begin(expected, exact=True))

    def finish(self, begun: _Begun) -> Frame:
        frame, waiting, due, search, looks = begun
        search.read(looks)
        clutter = [box for target, box in due if target.is_clutter]
        search.read(search.begin(clutter, exact=True), retry=False)
        lost = any(target.usable and not search.has_found(box) for target, box in due)
        if lost or search.thorough:
            self._find_newcomers(frame, search)

        targets = [Target.of(body, frame, due) for body in search.found]
        targets += [target for target in waiting if not search.has_found(target.body.box)]
        targets.sort(key=lambda target: -target.body.box.height)
        self._targets = targets[
            : sum(not _is_small(target.body) for target in targets) + MOST_SMALL
        ]
        frame.bodies = [target.body for target in self._targets]
        return frame

    def _find_newcomers(self, frame: Frame, search: "_Search") -> None:
        boxes = self._leads.find(frame, [*search.found, *search.waiting])
        search.read(search.begin(boxes, exact=False))
        for box in boxes:
            if not search.has_found(box):
                self._leads.dismiss(box, frame.time)
        busy = not all(map(_is_small, search.found))
        self._next_search = frame.time + (PAUSE if busy else SHORT_PAUSE)


class _Search:
    """Collects the bodies of one frame, apart from those that are `waiting` with an earlier mask.

    Now and then a search is `thorough`: it also looks for newcomers, and checks known bodies for reflections.
    """

    def __init__(
        self, frame: Frame, refiner: Refiner, waiting: Sequence[Body], *, thorough: bool
    ) -> None:
        self._frame, self._refiner, self.waiting = frame, refiner, waiting
        self.thorough = thorough
        self.found: list[Body] = []

    def begin(self, boxes: list[Box], *, exact: bool, most: int = MOST_PIECES) -> list[_Look]:
        """Start all the looks before any is read, so that other cores can work on them meanwhile.

        The boxes of known bodies are `exact` enough for narrow crops.
        """
        boxes = [box for box in boxes if not self._accounts_for(box)][:most]
        views = [view_of(box, snug=exact) for box in boxes]
        return [
            _Look(box, view, exact, start_look(view, self._frame, self._refiner, crops=len(views)))
            for box, view in zip(boxes, views, strict=True)
        ]

    def read(self, looks: list[_Look], *, retry: bool = True) -> None:
        """Add the bodies that the looks show, and look again at those that are shown badly."""
        spent = 0
        for tries in range(RETRIES + 1):
            spent += len(looks)
            again = []
            for box, view, exact, bodies in looks:
                for body in () if self._accounts_for(box) else bodies():
                    whole, usable = whole_of(body.box, view), is_usable(body, self._frame)
                    is_scrap = not usable and body.box.height < MOSTLY * box.height
                    if is_scrap or self._accounts_for(body.box):
                        continue
                    well_shown = whole == body.box and (not usable or is_to_scale(body.box, view))
                    growing = whole != body.box and not _is_small(body)
                    last_try = not retry or tries >= (RETRIES if growing else 1)
                    if well_shown or (last_try and body.box.share_within(box) > MOSTLY):
                        self._add(body, as_expected=exact and not self.thorough)
                    elif not last_try:
                        again.append(whole)
            if not again:
                return
            looks = self.begin(again, exact=False, most=MOST_PIECES - spent)

    def has_found(self, box: Box) -> bool:
        return any(
            box.share_within(body.box) > MOSTLY or body.box.share_within(box) > MOSTLY
            for body in self.found
        )

    def _add(self, body: Body, *, as_expected: bool) -> None:
        entering = edge_contact(body, self._frame.picture.full.shape)[0] == "side"
        if not (as_expected or entering or _is_small(body)):
            body = without_reflection(body, self._frame, self._refiner)
        # A small body within this one was only its foot or its hand.
        self.found = [
            each
            for each in self.found
            if not (_is_small(each) and each.box.share_within(body.box) > PART_OF)
        ]
        self.found.append(body)

    def _accounts_for(self, box: Box) -> bool:
        """Whether a box is a part of a body that is known, or holds a tall one that was just found."""
        return any(
            box.share_within(body.box) > PART_OF for body in (*self.found, *self.waiting)
        ) or any(body.box.share_within(box) > AROUND and not _is_small(body) for body in self.found)


def _is_small(body: Body) -> bool:
    return body.box.height < WALKER_HEIGHT
