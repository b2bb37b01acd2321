"""Collect the bodies of one frame, by showing the refiner crops until each body is well shown."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..frame import Body, Frame
from ..geometry import Box
from .blobs import MOST_PIECES, MOSTLY, PART_OF
from .crops import is_to_scale, start_look, view_of, whole_of, without_reflection
from .edges import edge_contact
from .refiner import Refiner
from .targets import is_small, is_usable

RETRIES = 3
"""How many larger crops a body gets if it runs out of each."""
RETRIES_FOR_SCALE = 1
"""How many more crops any other body gets, such as one that was shown at the wrong scale."""
AROUND = 0.9
"""A box holds a body if this share of the body's box lies within it."""


class Look(NamedTuple):
    """One crop that has been handed to the refiner."""

    box: Box
    """Where a body is expected."""
    view: Box
    """The part of the picture that the crop shows."""
    predicted: bool
    """Whether `box` is that of a known body, and so is exact enough for a narrow crop."""
    wait_for_bodies: Callable[[], list[Body]]


class Search:
    """The search for the bodies of one frame.

    Args:
        waiting: Bodies that keep their mask from an earlier frame, and so aren't searched for.
        thorough: Whether known bodies are checked for reflections too, as new ones always are.
    """

    def __init__(
        self, frame: Frame, refiner: Refiner, waiting: Sequence[Body], *, thorough: bool
    ) -> None:
        self.frame = frame
        self.waiting = waiting
        self.thorough = thorough
        self.found: list[Body] = []
        self._refiner = refiner

    def start_looks(
        self, boxes: list[Box], *, predicted: bool, most: int = MOST_PIECES
    ) -> list[Look]:
        """Start a look at each box that no known body accounts for.

        All are started before any is read, so that other cores can work on them meanwhile.
        """
        boxes = [box for box in boxes if not self._accounts_for(box)][:most]
        looks = []
        for box in boxes:
            view = view_of(box, snug=predicted)
            wait_for_bodies = start_look(view, self.frame, self._refiner, crops=len(boxes))
            looks.append(Look(box, view, predicted, wait_for_bodies))
        return looks

    def read(self, looks: list[Look], *, retries: int = RETRIES) -> None:
        """Add the bodies that the looks show, and look again at those that are shown badly."""
        looks_spent = 0
        for tries in range(retries + 1):
            looks_spent += len(looks)
            better_boxes = []
            for look in looks:
                better_boxes += self._read_one(look, tries, retries)
            if not better_boxes:
                return
            looks = self.start_looks(better_boxes, predicted=False, most=MOST_PIECES - looks_spent)

    def _read_one(self, look: Look, tries: int, retries: int) -> list[Box]:
        """Add the bodies that one look shows well, and return boxes for another look at others."""
        # An earlier look may have found this body since this one was started.
        if self._accounts_for(look.box):
            return []
        better_boxes = []
        for body in look.wait_for_bodies():
            usable = is_usable(body, self.frame)
            is_scrap = not usable and body.box.height < MOSTLY * look.box.height
            if is_scrap or self._accounts_for(body.box):
                continue
            whole = whole_of(body.box, look.view)
            runs_out = whole != body.box
            well_shown = not runs_out and (not usable or is_to_scale(body.box, look.view))
            if runs_out and not is_small(body):
                may_retry = tries < retries
            else:
                may_retry = tries < min(retries, RETRIES_FOR_SCALE)

            if not well_shown and may_retry:
                better_boxes.append(whole)
            elif well_shown or body.box.share_within(look.box) > MOSTLY:
                self._add(body, check_reflection=self.thorough or not look.predicted)
        return better_boxes

    def has_found(self, box: Box) -> bool:
        """Whether a body has been found at about the place of a box."""
        return any(
            box.share_within(body.box) > MOSTLY or body.box.share_within(box) > MOSTLY
            for body in self.found
        )

    def _add(self, body: Body, *, check_reflection: bool) -> None:
        if check_reflection and not is_small(body):
            # A body that is only half in the picture is slim without any reflection.
            is_entering = edge_contact(body, self.frame.picture.full.shape).edge == "side"
            if not is_entering:
                body = without_reflection(body, self.frame, self._refiner)
        self.found = [other for other in self.found if not _is_limb_of(other, body)]
        self.found.append(body)

    def _accounts_for(self, box: Box) -> bool:
        """Whether a box is a part of a known body, or holds a tall one that was just found."""
        for body in (*self.found, *self.waiting):
            if box.share_within(body.box) > PART_OF:
                return True
        return any(
            body.box.share_within(box) > AROUND and not is_small(body) for body in self.found
        )


def _is_limb_of(part: Body, body: Body) -> bool:
    """Whether what was taken for a small body is only a foot or a hand of a larger one."""
    return is_small(part) and part.box.share_within(body.box) > PART_OF
