"""Read one video, after the end of those that lead into it, so that a pass which spans them is one walk."""

import hashlib
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import NamedTuple

from ..inputs import content_digest
from ..stages.arrays import Gray
from ..stages.decode import DecodedFrame, Footage, UnreadableError
from ..stages.decode.continuity import Continuity
from ..stages.decode.footage import USUAL_RATE
from ..stages.gait.refusal import Refusal
from ..stages.walk import Walk
from .camera import RATE_ASSUMED, Camera
from .inbox import Pass
from .journal import Journal, Sight
from .listing import Version
from .trace import Trace
from .video import Video

SLACK = 5.0
"""Seconds by which the time in a video's name may be at odds with the end of the one before."""
_UNDECIDED = 2.5
"""Seconds. What is last seen so near a video's end may go on in the next."""
_LEAD_IN = 6.0
_RUN_UP = 3.0
"""Seconds that are read again before the next video: at least the first, and the second before any pass."""
_LONGEST_HELD = 20.0
"""Seconds. A pass that has lasted so long is judged at once."""
_OPENING = 4
"""The frames that show how much moves as a video begins."""
_JITTER = 0.3
"""Seconds by which two readings may differ on when something was last seen."""
_SAME_PICTURE = 0.4
"""A picture with a smaller mismatch than this is the same as the last one, only compressed again."""
_AS_GOOD = 0.1
"""Mismatches that differ by less than this differ only by noise."""


class Desk(NamedTuple):
    """What all the readings of one folder work with."""

    journal: Journal
    report: Callable[[Pass], bool]
    """Returns once the pass has been logged and told, or with False if it isn't wanted."""
    look: Callable[[], None]
    """Is called for each frame, so that the folder is still looked after while a long video is read."""


@dataclass
class Piece:
    """The part of a video that is read."""

    video: Video
    recorded: datetime | None
    opening: str
    """A digest of its first picture, which tells a video that has grown from one that was replaced."""
    start: float = 0
    end: float = math.inf
    offset: float = 0
    """The reading's time at the video's time 0."""

    def origins(self) -> Iterator[tuple[str, float]]:
        """Yield each timeline on which a pass may come again, with its time at the reading's time 0."""
        if self.recorded:
            yield self.video.camera, self.recorded.timestamp() - self.offset
        # A dated video needs its own too, since a date that rests on its last change shifts as it grows.
        yield f"{self.video.place} {self.opening}", -self.offset
        # It may also have been renamed since.
        if not self.recorded:
            yield f"{self.video.version} {self.opening}", -self.offset


class Reading(Footage):
    """A pass is reported by the reading in which it ends. One that reaches the end is held for the next."""

    def __init__(self, video: Video, camera: Camera, desk: Desk) -> None:
        self.video, self.camera, self._desk = video, camera, desk
        footage = camera.pipeline.open(video.path)
        self.rate_known = footage.rate_known
        opening = hashlib.sha256(next(iter(footage)).picture.tobytes()).hexdigest()
        self.pieces = [Piece(video, footage.recorded, opening)]
        self.held: list[tuple[Walk | Refusal, bytes | None]] = []
        """Each with its portrait."""
        self.moving = False
        self._continuity = Continuity()
        self._last: Gray | None = None
        self._end, self._step = math.inf, 1 / USUAL_RATE
        self._counted_until = self._lead_from = -math.inf
        self._met: set[str] = set()
        """Each pass that was noted before accounts for one walk only, since two people may pass together."""

    @property
    def length(self) -> float:
        return self.pieces[-1].end + self._step

    def seam(self, video: Video) -> float | None:
        """Return the time from which another video goes on where this one ends, if it does."""
        overlap = 0.0
        if video.start is not None and self.video.start is not None:
            overlap = self.video.start + self.length - video.start
        searches = self.moving and overlap > 0
        pipeline = replace(self.camera.pipeline, start=max(overlap - SLACK, 0) if searches else 0)
        with suppress(UnreadableError):
            frames = iter(pipeline.open(video.path))
            opening = list(islice(frames, _OPENING))
            nearby = takewhile(lambda each: searches and each.time < overlap + SLACK, chain(opening, frames))
            mismatches = {time: self._continuity.mismatch(picture) for time, picture, _ in nearby}
            if (least := min(mismatches.values(), default=math.inf)) < _SAME_PICTURE:
                # If the walker has just left, every picture of the empty scene fits, so the clock decides.
                fitting = [time for time, mismatch in mismatches.items() if mismatch <= least + _AS_GOOD]
                return min(fitting, key=lambda time: abs(time - overlap)) + self._step / 2
            if overlap < _UNDECIDED and self._runs_on_into(opening):
                return 0
        return None

    def _runs_on_into(self, opening: list[DecodedFrame]) -> bool:
        """The seam must fit the movement on both sides, or any video of the empty scene would do."""
        backward = Continuity()
        for frame in reversed(opening):
            backward.see(frame.picture)
        fits_backward = not self.moving or (self._last is not None and backward.leads_to(self._last))
        return fits_backward and self._continuity.leads_to(opening[0].picture)

    def continues(self, earlier: "Reading", seam: float) -> bool:
        """Take over from the reading before, unless its files have changed. It may be of this very file."""
        lead = [replace(each) for each in earlier.pieces if each.offset + each.end > earlier._lead_from]
        for each in lead:
            each.start = max(each.start, earlier._lead_from - each.offset)
        own = self.pieces[-1]
        if grew := earlier.video.path == self.video.path:
            shorter = lead.pop()
            own.start, own.offset = shorter.start, shorter.offset
        if (grew and earlier.pieces[-1].opening != own.opening) or any(
            Version.of(each.video.path) != each.video.version for each in lead
        ):
            own.start = own.offset = 0
            return False
        if not grew:
            # A seam within the video lies half a step before the next frame.
            own.start, own.offset = seam, earlier._end + earlier._step / (2 if seam else 1) - seam
        self.pieces, self._counted_until = [*lead, own], earlier._counted_until
        return True

    def run(self) -> None:
        if not self.rate_known:
            self.camera.warn(RATE_ASSUMED)
        for found in self.camera.pipeline.stream(self):
            portrait = self.camera.portrait(found) if isinstance(found, Walk) else None
            if found.end > self._end - _UNDECIDED and found.start > self._end - _LONGEST_HELD:
                self.held.append((found, portrait))
            else:
                self._give(found, portrait)
        self.moving = self._continuity.moving
        self._counted_until = min((found.end - _JITTER for found, _ in self.held), default=self._end)
        self._lead_from = min([self._end - _LEAD_IN, *(found.start - _RUN_UP for found, _ in self.held)])
        if not (self.moving or self.held):
            self._continuity, self._last = Continuity(), None

    def release(self) -> None:
        """Judge what was held by the part that there is."""
        if self.held:
            for found, portrait in self.held:
                self._give(found, portrait)
            self.held, self._counted_until = [], self._end

    def __iter__(self) -> Iterator[DecodedFrame]:
        last = -math.inf
        for piece in self.pieces:
            footage = replace(self.camera.pipeline, start=piece.start).open(piece.video.path)
            for time, picture, chroma in footage:
                self._desk.look()
                if time > piece.end:
                    break
                if (frame := DecodedFrame(piece.offset + time, picture, chroma)).time > last:
                    self._step, last = min(frame.time - last, 2 * self._step), frame.time
                    self._continuity.see(picture)
                    self._last = picture
                    self.camera.see(frame, piece.recorded and piece.recorded + timedelta(seconds=time))
                    yield frame
        self._end, self.damage = last, footage.damage
        self.pieces[-1].end = last - self.pieces[-1].offset + 1e-6

    def _give(self, found: Walk | Refusal, portrait: bytes | None) -> None:
        begun = [each for each in self.pieces if each.offset + each.start <= found.end] or self.pieces[:1]
        touched = [each for each in begun if each.offset + each.end >= found.start] or begun[-1:]
        if isinstance(found, Walk):
            self._give_walk(found, portrait, touched)
        elif found.end > self._counted_until:
            timeline, origin = next(touched[0].origins())
            start, end = origin + found.start, origin + found.end
            noted = self._desk.journal.passes(timeline, start, end)
            # The stump of a pass that another video showed whole is no sign of a badly placed camera.
            if not any(trace.start < end and start < trace.end for _, trace in noted):
                self.camera.count(found)

    def _give_walk(self, walk: Walk, portrait: bytes | None, touched: list[Piece]) -> None:
        """A pass that a kill left logged but not told comes again, and its mark says that it is logged."""
        journal, first = self._desk.journal, touched[0]
        sights = [
            Sight(piece.video.path, timeline, Trace.of(walk, origin=zero))
            for piece in touched
            for timeline, zero in piece.origins()
        ]
        mark = journal.mark_for(sights, taken=self._met)
        self._met.add(mark.key)
        was_logged = False
        if not journal.is_told(mark):
            own = replace(
                walk,
                times=walk.times - first.offset,
                source=str(first.video.path),
                recorded=first.recorded.isoformat() if first.recorded else "",
                digest=_digest(first.video.path, first.video.version),
            )
            was_logged = self._desk.report(Pass(self.camera, own, portrait, touched[-1].video.backlog, mark))
        journal.note_told(mark, was_logged=was_logged)


@lru_cache(maxsize=16)
def _digest(path: Path, _: Version) -> str:
    """A long video may hold many walks, and is hashed only once."""
    try:
        return content_digest(path)
    except UnreadableError:
        return ""
