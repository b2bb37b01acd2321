"""Find clean masks, by showing the refiner where bodies are expected and where something new moves."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..frame import Body, Frame
from ..geometry import Box
from .blobs import WALKER_HEIGHT
from .crops import NARROWEST, bodies_in, is_to_scale, view_of, whole_of, without_reflection
from .edges import edge_contact
from .leads import Leads
from .refiner import Refiner
from .targets import Target, is_usable

SEARCH_WHEN_EMPTY, SEARCH_WHEN_BUSY = 0.075, 0.3
"""Seconds between searches for newcomers. Shadows would otherwise be looked at in every frame."""
MOST_LOOKS = 80
"""The most crops for the known bodies of one frame, and for its search. It bounds the work in a crowd."""
RETRIES = 3
"""How often a body that runs out of its crop gets a larger one. One that fits gets only one better crop."""
MOST_SMALL = 2
"""How many bodies that are too small for a walk are followed. Letters and leaves would make many more."""
PART_OF, AROUND = 0.75, 0.9
"""A box is a known body if that much of it lies within the body's, or this much of the body's within it."""
SCRAP = 0.5
"""An unusable body that is lower than this beside what was looked for is a scrap of it, and is dropped."""
MOSTLY = 0.5
"""The share of one box within another above which they are taken for the same place."""


def refine(frames: Iterator[Frame]) -> Iterator[Frame]:
    refiner = Refiner()
    for _, shot in groupby(frames, key=lambda frame: frame.shot):
        yield from _refine_shot(shot, refiner)


def _refine_shot(frames: Iterator[Frame], refiner: Refiner) -> Iterator[Frame]:
    targets: list[Target] = []
    leads, next_search = Leads(), -math.inf
    for frame in frames:
        waiting: list[Target] = []
        due: list[tuple[Target, Box]] = []
        for target in targets:
            if target.can_wait(frame):
                waiting.append(target)
            else:
                due.append((target, target.predicted(frame.time)))

        search = _Search(
            frame, refiner, [target.body for target in waiting], thorough=frame.time >= next_search
        )
        search.look([box for target, box in due if not target.is_clutter], known=True)
        search.look([box for target, box in due if target.is_clutter], known=True, retry=False)
        lost = any(target.usable and not search.has_found(box) for target, box in due)
        if lost or search.thorough:
            boxes = leads.find(frame, [*search.found, *search.waiting])
            search.look(boxes, known=False)
            for box in boxes:
                if not search.has_found(box):
                    leads.dismiss(box, frame.time)
            busy = any(body.box.height >= WALKER_HEIGHT for body in search.found)
            next_search = frame.time + (SEARCH_WHEN_BUSY if busy else SEARCH_WHEN_EMPTY)

        targets = [Target.of(body, frame, due) for body in search.found]
        targets += [target for target in waiting if not search.has_found(target.body.box)]
        targets.sort(key=lambda target: -target.body.box.height)
        del targets[sum(target.body.box.height >= WALKER_HEIGHT for target in targets) + MOST_SMALL :]
        frame.bodies = [target.body for target in targets]
        yield frame


class _Search:
    """Collects the bodies of one frame, apart from those that are `waiting` with an earlier mask."""

    def __init__(self, frame: Frame, refiner: Refiner, waiting: Sequence[Body], *, thorough: bool) -> None:
        self._frame, self._refiner, self.waiting = frame, refiner, waiting
        self.thorough = thorough
        self.found: list[Body] = []

    def look(self, boxes: list[Box], *, known: bool, retry: bool = True) -> None:
        """Add the bodies at `boxes`. Those of `known` bodies are exact enough for narrow crops."""
        queue, looks = deque((box, 0) for box in boxes), 0
        while queue and looks < MOST_LOOKS:
            box, retries = queue.popleft()
            if self._accounts_for(box):
                continue
            view = view_of(box, narrowest=NARROWEST) if known and not retries else view_of(box)
            looks += 1
            for body in bodies_in(view, self._frame, self._refiner):
                whole, usable = whole_of(body.box, view), is_usable(body, self._frame)
                if self._accounts_for(body.box) or (not usable and body.box.height < SCRAP * box.height):
                    continue
                well_shown = whole == body.box and (not usable or is_to_scale(body.box, view))
                growing = whole != body.box and body.box.height >= WALKER_HEIGHT
                last_try = not retry or retries >= (RETRIES if growing else 1)
                if well_shown or (last_try and body.box.share_within(box) > MOSTLY):
                    self._add(body, as_expected=known and not retries and not self.thorough)
                elif not last_try:
                    queue.append((whole, retries + 1))

    def has_found(self, box: Box) -> bool:
        return any(
            box.share_within(body.box) > MOSTLY or body.box.share_within(box) > MOSTLY for body in self.found
        )

    def _add(self, body: Body, *, as_expected: bool) -> None:
        """A body that is as tall as expected is checked for a reflection only now and then."""
        entering = edge_contact(body, self._frame.picture.full.shape)[0] == "side"
        if not (as_expected or entering) and body.box.height >= WALKER_HEIGHT:
            body = without_reflection(body, self._frame, self._refiner)
        self.found.append(body)

    def _accounts_for(self, box: Box) -> bool:
        return any(
            box.share_within(body.box) > PART_OF or body.box.share_within(box) > AROUND for body in self.found
        ) or any(box.share_within(body.box) > PART_OF for body in self.waiting)
