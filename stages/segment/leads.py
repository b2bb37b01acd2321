"""Find the motion that may be a newcomer, and remember what turned out not to be one.

A lead is the box around such motion.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..frame import Body, Frame
from ..geometry import Box
from .blobs import LOWEST, MOSTLY, NEARBY, WALKER_HEIGHT, find_blobs

LEADS_A_SEARCH = 6
"""More would find a large group sooner, but cost more in rain or leaves."""
SHORT_PAUSE = 0.075
"""Seconds between looks at what may soon be a walker: motion in an empty scene, or a small body."""
PAUSE, LONGEST_PAUSE = 0.3, 2.4
"""Seconds before looking again where nothing was new. For an empty lead, the pause doubles each time."""


class _Dismissal(NamedTuple):
    box: Box
    time: float
    pause: float


class Leads:
    def __init__(self) -> None:
        self._dismissed: list[_Dismissal] = []

    def find(self, frame: Frame, known: Sequence[Body]) -> list[Box]:
        """Motion that no known body accounts for, the most promising first."""
        assert frame.motion is not None
        motion, shrink = frame.motion.copy(), frame.picture.shrink
        for body in known:
            motion[body.box.mapped(1 / shrink).grown(2, 2).window()] = 0
        blobs = find_blobs(motion)
        # Leaves, water and shadows are wide, so only an upright blob counts with its whole area.
        blobs.sort(key=lambda blob: -blob.area * min(blob.box.height / blob.box.width, 1))
        # Someone too small for a walk matters only as the reason why there is none.
        lowest = WALKER_HEIGHT if known else LOWEST
        self._dismissed = [
            each for each in self._dismissed if frame.time < each.time + 2 * LONGEST_PAUSE
        ]
        paused = [each.box for each in self._dismissed if frame.time < each.time + each.pause]
        leads = [
            box
            for box in (blob.box.mapped(shrink) for blob in blobs)
            if box.height >= lowest
            and not any(_is_shadow(box, body.box) for body in known)
            and not any(box.iou(other) > MOSTLY for other in paused)
        ]
        return leads[:LEADS_A_SEARCH]

    def dismiss(self, lead: Box, time: float) -> None:
        pauses = [2 * each.pause for each in self._dismissed if each.box.iou(lead) > MOSTLY]
        self._dismissed.append(
            _Dismissal(lead, time, min(max(pauses, default=PAUSE), LONGEST_PAUSE))
        )


def _is_shadow(lead: Box, body: Box) -> bool:
    return lead.top > body.middle[1] and min(lead.overlap(body)) > -NEARBY * body.height
