"""Find the motion that may be a newcomer, and remember what turned out not to be one.

A *lead* is the box around such motion. If the refiner finds no body there, the lead is dismissed,
and its place is passed over for a while. So a waving branch doesn't cost a crop in every frame.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..frame import Body, Frame
from ..geometry import Box
from .blobs import LOWEST, MOSTLY, NEARBY, WALKER_HEIGHT, Blob, find_blobs

LEADS_A_SEARCH = 6
"""More would find a large group sooner, but cost more in rain or leaves."""
SHORT_PAUSE = 0.075
"""Seconds between looks at what may soon be a walker: motion in an empty scene, or a small body."""
PAUSE = 0.3
"""Seconds before looking again where nothing was new."""
LONGEST_PAUSE = 2.4
"""Seconds. The pause doubles, up to this, each time that a lead at one place is dismissed."""


class _Dismissal(NamedTuple):
    box: Box
    time: float
    pause: float


class Leads:
    """Proposes the leads of one shot."""

    def __init__(self) -> None:
        self._dismissals: list[_Dismissal] = []

    def find(self, frame: Frame, known: Sequence[Body]) -> list[Box]:
        """Return boxes around motion that no known body accounts for, the most promising first."""
        self._forget_old_dismissals(frame.time)
        paused = [each.box for each in self._dismissals if frame.time < each.time + each.pause]
        # Someone too small for a walk matters only as the reason why there is none.
        lowest = WALKER_HEIGHT if known else LOWEST
        leads = []
        for blob in sorted(_unexplained_blobs(frame, known), key=_promise, reverse=True):
            lead = blob.box.mapped(frame.picture.shrink)
            if lead.height < lowest or any(_is_shadow(lead, body.box) for body in known):
                continue
            if not any(lead.iou(box) > MOSTLY for box in paused):
                leads.append(lead)
        return leads[:LEADS_A_SEARCH]

    def dismiss(self, lead: Box, time: float) -> None:
        """Note that a lead held no body, so that its place is passed over for a while."""
        earlier_pauses = [each.pause for each in self._dismissals if each.box.iou(lead) > MOSTLY]
        if earlier_pauses:
            pause = min(2 * max(earlier_pauses), LONGEST_PAUSE)
        else:
            pause = PAUSE
        self._dismissals.append(_Dismissal(lead, time, pause))

    def _forget_old_dismissals(self, now: float) -> None:
        remembered_for = 2 * LONGEST_PAUSE
        self._dismissals = [each for each in self._dismissals if now < each.time + remembered_for]


def _unexplained_blobs(frame: Frame, known: Sequence[Body]) -> list[Blob]:
    """Return the blobs of the motion mask that lie outside the known bodies' boxes."""
    assert frame.motion is not None
    motion = frame.motion.copy()
    for body in known:
        box = body.box.mapped(1 / frame.picture.shrink)
        motion[box.grown(2, 2).window()] = 0
    return find_blobs(motion)


def _promise(blob: Blob) -> float:
    """Return a blob's area, discounted if it is wider than tall, like leaves, water or a shadow."""
    return blob.area * min(blob.box.height / blob.box.width, 1)


def _is_shadow(lead: Box, body: Box) -> bool:
    """Whether a lead lies close to a body, and wholly below its waist."""
    _, waist = body.middle
    gap = -min(lead.overlap(body))
    return lead.top > waist and gap < NEARBY * body.height
