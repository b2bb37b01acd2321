"""Run the pipeline on a video, so that a walk which spans several videos is found whole.

A walk that reaches the end of a video is held back. If another video continues this one, its
reading begins with this one's last seconds, and finds the walk again with its rest. If none comes,
the walk is released as it is.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from ...stages.decode import DecodedFrame, Footage
from ...stages.gait.refusal import Refusal
from ...stages.walk import Walk
from ..camera import RATE_ASSUMED
from .excerpt import Excerpt
from .joining import LastFrames
from .reporting import Reporter
from .video import Video

_NEAR_THE_END = 2.5
"""Seconds. A walker who is last seen so near a video's end may go on in the next."""
_LONGEST_HELD = 20.0
"""Seconds. A walk that has lasted so long is reported at once."""
_LEAST_LEAD_IN = 6.0
"""Seconds that are read again before the next video, at least."""
_BEFORE_HELD = 3.0
"""Seconds that are read again before a walk that was held."""
_OPENED_EARLIER = 1
"""Seconds before an excerpt's start at which its video is opened."""
_JITTER = 0.3
"""Seconds by which two readings may differ on when something was last seen."""
_ROUNDING = 1e-6


class _Outcome(NamedTuple):
    """One thing that the pipeline gave."""

    found: Walk | Refusal
    portrait: bytes | None


class Reading(Footage):
    """One run of the pipeline over a video, and over the end of those that it continues.

    Its frames are on one time axis across all its excerpts, which is called the reading's time.

    Args:
        on_frame: Is called for each frame, so that the folder is watched during a long video too.
    """

    def __init__(self, excerpt: Excerpt, reporter: Reporter, on_frame: Callable[[], None]) -> None:
        self.video = excerpt.video
        self.camera = excerpt.camera
        self.rate_known = excerpt.footage().rate_known
        self.excerpts = [excerpt]
        """In the order in which they are read. Its own video's is the last."""
        self.has_grown = False
        """Whether it continues an earlier state of its own video."""
        self.ends_in_motion = False
        self._reporter = reporter
        self._on_frame = on_frame
        self._held: list[_Outcome] = []
        self._last_frames = LastFrames()
        self._end = math.inf
        """The time of its last frame, once that has been read."""
        self._next_starts_at = -math.inf
        """The time from which the next reading goes over this one's footage again."""
        self._counted_until = -math.inf
        """Refusals that end before this time have been counted already."""
        self._reported_keys: set[str] = set()

    @property
    def own_excerpt(self) -> Excerpt:
        return self.excerpts[-1]

    @property
    def length(self) -> float:
        """The seconds of its own video, once it has run."""
        return self.own_excerpt.end + self._last_frames.step

    @property
    def is_complete(self) -> bool:
        """Whether its video was read to the end that it states, so that no more is to come."""
        header = self.video.header
        return header.is_closed and self.length > header.length - _JITTER

    @property
    def is_holding(self) -> bool:
        """Whether it holds back a walk or a refusal."""
        return bool(self._held)

    @property
    def is_open_ended(self) -> bool:
        """Whether a walk may go on beyond its end."""
        return self.ends_in_motion or self.is_holding

    def find_join(self, video: Video) -> float | None:
        """Return the time from which another video continues this one, if it does."""
        overlap = 0.0
        if video.start is not None and self.video.start is not None:
            overlap = self.video.start + self.length - video.start
        preceding = (*self.own_excerpt.preceding, self.video.path)
        following = replace(self.own_excerpt, video=video, preceding=preceding)

        def open_at(start: float) -> Footage:
            return replace(following, start=start).footage()

        return self._last_frames.find_join(open_at, overlap)

    def continue_from(self, earlier: "Reading", join: float) -> bool:
        """Begin with the end of an earlier reading. Return False if its files have changed since.

        Args:
            join: The time in this video from which it continues the earlier one.
        """
        lead_in = earlier._lead_in_for_next()
        self.has_grown = self.video.has_grown_from(earlier.video)
        if self.has_grown:
            # The file's new state takes the place of the old.
            shorter = lead_in.pop()
            own = replace(self.own_excerpt, start=shorter.start, offset=shorter.offset)
        else:
            step = earlier._last_frames.step
            # A join within the video lies only half a step before the next frame.
            gap = step / 2 if join else step
            own = replace(self.own_excerpt, start=join, offset=earlier._end + gap - join)
        if not all(excerpt.video.is_unchanged() for excerpt in lead_in):
            return False
        self.excerpts = [*lead_in, own]
        self._counted_until = earlier._counted_until
        return True

    def run(self) -> None:
        """Report what ends within the footage, and hold back what reaches its end."""
        if not self.rate_known:
            self.camera.warn(RATE_ASSUMED)
        for found in self.camera.pipeline.stream(self):
            portrait = self.camera.portrait(found) if isinstance(found, Walk) else None
            outcome = _Outcome(found, portrait)
            may_go_on = found.end > self._end - _NEAR_THE_END
            if may_go_on and found.start > self._end - _LONGEST_HELD:
                self._held.append(outcome)
            else:
                self._report(outcome)

        held = [outcome.found for outcome in self._held]
        self._counted_until = min((found.end - _JITTER for found in held), default=self._end)
        before_held = [found.start - _BEFORE_HELD for found in held]
        self._next_starts_at = min([self._end - _LEAST_LEAD_IN, *before_held])
        self.ends_in_motion = self._last_frames.is_moving
        if not self.is_open_ended:
            self._last_frames.drop_pictures()

    def release(self) -> None:
        """Stop waiting for the rest of what was held back, and report it as it is."""
        if not self._held:
            return
        for outcome in self._held:
            self._report(outcome)
        self._held = []
        self._counted_until = self._end

    def __iter__(self) -> Iterator[DecodedFrame]:
        for excerpt in self.excerpts:
            yield from self._frames(excerpt)
        self._end = self._last_frames.time
        own = self.own_excerpt
        self.excerpts[-1] = replace(own, end=self._end - own.offset + _ROUNDING)

    def _frames(self, excerpt: Excerpt) -> Iterator[DecodedFrame]:
        """Yield an excerpt's frames, in the reading's time."""
        # A copy may end just where its excerpt starts, so it is opened a little earlier.
        footage = replace(excerpt, start=max(excerpt.start - _OPENED_EARLIER, 0)).footage()
        for frame in footage:
            self._on_frame()
            if frame.time > excerpt.end:
                break
            shifted = frame._replace(time=excerpt.offset + frame.time)
            if frame.time < excerpt.start or shifted.time <= self._last_frames.time:
                continue
            self._last_frames.add(shifted)
            filmed = excerpt.recorded + timedelta(seconds=frame.time) if excerpt.recorded else None
            self.camera.see(shifted, filmed)
            yield shifted
        self.damage = footage.damage

    def _lead_in_for_next(self) -> list[Excerpt]:
        """Return the footage that the next reading begins with."""
        lead_in = []
        for excerpt in self.excerpts:
            if excerpt.offset + excerpt.end > self._next_starts_at:
                start = max(excerpt.start, self._next_starts_at - excerpt.offset)
                lead_in.append(replace(excerpt, start=start))
        return lead_in

    def _report(self, outcome: _Outcome) -> None:
        found = outcome.found
        excerpts = self._excerpts_with(found)
        if isinstance(found, Walk):
            self._reporter.report_walk(found, outcome.portrait, excerpts, self._reported_keys)
        elif found.end > self._counted_until:
            self._reporter.report_refusal(found, excerpts)

    def _excerpts_with(self, found: Walk | Refusal) -> list[Excerpt]:
        """Return the excerpts that a walk lies in, or the nearest if it falls between two."""
        begun = [each for each in self.excerpts if each.offset + each.start <= found.end]
        if not begun:
            return [self.excerpts[0]]
        overlapping = [each for each in begun if each.offset + each.end >= found.start]
        return overlapping or [begun[-1]]
