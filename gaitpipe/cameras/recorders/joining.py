"""Tell from the pictures whether, and from when, a video goes on where another ended."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain, islice

from ...stages.arrays import Gray
from ...stages.decode import DecodedFrame, Footage, UnreadableError
from ...stages.decode.continuity import Continuity
from ...stages.decode.footage import USUAL_RATE

SLACK = 5.0
"""Seconds by which the time in a video's name may be at odds with the end of the one before."""
_ABUTTING = 2.5
"""Seconds. Videos that seem to overlap by less may still just follow on."""
_OPENING = 4
"""The frames that show how much moves as a video begins."""
_SAME_PICTURE = 0.4
"""A picture with a smaller mismatch is the same as the last one, only compressed again."""
_AS_GOOD = 0.1
"""Mismatches that differ by less than this differ only by noise."""


class Ending:
    """The last few frames that were read."""

    def __init__(self) -> None:
        self.time = -float("inf")
        self.step = 1 / USUAL_RATE
        """Seconds from frame to frame."""
        self._continuity = Continuity()
        self._picture: Gray | None = None

    def see(self, frame: DecodedFrame) -> None:
        self.step = min(frame.time - self.time, 2 * self.step)
        self.time = frame.time
        self._continuity.see(frame.picture)
        self._picture = frame.picture

    @property
    def is_moving(self) -> bool:
        return self._continuity.moving

    def drop_pictures(self) -> None:
        self._continuity = Continuity()
        self._picture = None

    def seam(self, open_from: Callable[[float], Footage], overlap: float) -> float | None:
        """Return the time from which another video goes on, if it does.

        Args:
            open_from: Opens the other video at a time.
            overlap: The seconds that the two share, going by their names.
        """
        searches = self.is_moving and overlap > 0
        with suppress(UnreadableError):
            frames = iter(open_from(max(overlap - SLACK, 0) if searches else 0))
            opening = list(islice(frames, _OPENING))
            if searches:
                repeated = self._find_last(chain(opening, frames), overlap)
                if repeated is not None:
                    return repeated + self.step / 2
            if overlap < _ABUTTING and self._runs_on_into(opening):
                return 0
        return None

    def _find_last(self, frames: Iterable[DecodedFrame], expected: float) -> float | None:
        """Return the time at which other frames show the last picture again, if they do."""
        mismatches = {}
        for frame in frames:
            if frame.time >= expected + SLACK:
                break
            mismatches[frame.time] = self._continuity.mismatch(frame.picture)
        least = min(mismatches.values(), default=_SAME_PICTURE)
        if least >= _SAME_PICTURE:
            return None
        # If the walker has just left, every picture of the empty scene fits, so the clock decides.
        fitting = [time for time, mismatch in mismatches.items() if mismatch <= least + _AS_GOOD]
        return min(fitting, key=lambda time: abs(time - expected))

    def _runs_on_into(self, opening: list[DecodedFrame]) -> bool:
        """The seam must fit the movement on both sides, or any empty scene would do."""
        if self._picture is None or not self._continuity.leads_to(opening[0].picture):
            return False
        backward = Continuity()
        for frame in reversed(opening):
            backward.see(frame.picture)
        return not self.is_moving or backward.leads_to(self._picture)
