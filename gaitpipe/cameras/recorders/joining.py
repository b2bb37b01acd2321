"""Tell from the pictures whether a video continues another, and from which of its frames."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain, islice

from ...stages.arrays import Gray
from ...stages.decode import DecodedFrame, Footage, UnreadableError
from ...stages.decode.continuity import Continuity
from ...stages.decode.footage import USUAL_RATE

NAME_ERROR = 5.0
"""Seconds by which the time in a video's name may disagree with the end of the one before."""
_APPARENT_OVERLAP = 2.5
"""Seconds. Videos that seem to overlap by less may in fact be consecutive."""
_FIRST_FRAMES = 4
"""So many frames show how much moves as a video begins."""
_SAME_PICTURE = 0.4
"""A picture with a smaller mismatch is the same as the last one, only compressed again."""
_MISMATCH_NOISE = 0.1
"""Mismatches that differ by less than this are equally good."""


class LastFrames:
    """The last few frames that were read, against which the next video is tried."""

    def __init__(self) -> None:
        self.time = -math.inf
        """That of the very last."""
        self.step = 1 / USUAL_RATE
        """Seconds from frame to frame."""
        self._continuity = Continuity()
        self._picture: Gray | None = None

    def add(self, frame: DecodedFrame) -> None:
        # One gap in the video must not be taken for its frame rate.
        self.step = min(frame.time - self.time, 2 * self.step)
        self.time = frame.time
        self._continuity.see(frame.picture)
        self._picture = frame.picture

    @property
    def is_moving(self) -> bool:
        return self._continuity.moving

    def drop_pictures(self) -> None:
        """Free their memory, since nothing will be joined to them."""
        self._continuity = Continuity()
        self._picture = None

    def find_join(self, open_at: Callable[[float], Footage], overlap: float) -> float | None:
        """Return the time from which another video continues these frames, if it does.

        Args:
            open_at: Opens the other video at a time.
            overlap: The seconds that the two share, going by their names.
        """
        may_repeat = self.is_moving and overlap > 0
        start = max(overlap - NAME_ERROR, 0) if may_repeat else 0
        with suppress(UnreadableError):
            frames = iter(open_at(start))
            first_frames = list(islice(frames, _FIRST_FRAMES))
            if may_repeat:
                repeated_at = self._find_last_picture(chain(first_frames, frames), overlap)
                if repeated_at is not None:
                    return repeated_at + self.step / 2
            if overlap < _APPARENT_OVERLAP and self._lead_straight_into(first_frames):
                return 0
        return None

    def _find_last_picture(self, frames: Iterable[DecodedFrame], expected: float) -> float | None:
        """Return the time at which other frames show the last picture again, if they do."""
        mismatches = {}
        for frame in frames:
            if frame.time >= expected + NAME_ERROR:
                break
            mismatches[frame.time] = self._continuity.mismatch(frame.picture)
        least = min(mismatches.values(), default=_SAME_PICTURE)
        if least >= _SAME_PICTURE:
            return None
        # If the walker has just left, every picture of the empty scene fits, so the clock decides.
        limit = least + _MISMATCH_NOISE
        fitting = [time for time, mismatch in mismatches.items() if mismatch <= limit]
        return min(fitting, key=lambda time: abs(time - expected))

    def _lead_straight_into(self, first_frames: list[DecodedFrame]) -> bool:
        """Whether another video's first frames come straight after these.

        The step between them must fit the movement on both sides, or any empty scene would do.
        """
        if self._picture is None or not self._continuity.leads_to(first_frames[0].picture):
            return False
        backward = Continuity()
        for frame in reversed(first_frames):
            backward.see(frame.picture)
        return not self.is_moving or backward.leads_to(self._picture)
