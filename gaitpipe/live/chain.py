"""Read consecutive videos as one footage, so that a pass which spans two of them is one walk."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from threading import Event

from ..inputs import content_digest
from ..pipeline import Pipeline
from ..progress import check_cancelled
from ..stages.decode import DecodedFrame, Footage, UnreadableError
from ..stages.decode.continuity import Continuity
from ..stages.decode.footage import USUAL_RATE
from ..stages.reason import Reason
from ..stages.walk import Walk
from .arrivals import Arrivals, Video
from .journal import Journal, Read, Span
from .source import DECODER_THREADS

NEXT_FILE_WAIT = 2.0
"""Seconds to wait for a recorder to begin its next file, before the last one's final walk is given."""
REST_OF_FILE_WAIT = 15.0
"""Seconds to wait for more of a file that is cut off, before it is called damaged."""
_UNDECIDED = 10.0
"""Seconds of footage after a video's end within which the core may still report a pass from it."""
_REMEMBERED = 180.0
"""Seconds of footage. No pass that is yet to be reported began earlier than this."""


class StillGrowingError(Exception):
    """A video that was taken for complete has grown."""


@dataclass
class _Link:
    video: Video
    offset: float
    """The chain's time at the video's time 0."""
    recorded: str
    reported: list[Span]
    """Its passes that an earlier reading has reported, and this one has not met yet."""
    end: float = 0
    moving: bool = False
    finished: bool = False


class Chain(Footage):
    """Goes on for as long as each video's first picture follows from the last of the one before."""

    def __init__(
        self,
        upcoming: deque[tuple[Video, float]],
        arrivals: Arrivals,
        journal: Journal,
        pipeline: Pipeline,
        *,
        tell: Callable[[str, str], None],
        stop: Event,
    ) -> None:
        """`upcoming` has the first videos, each with the time to start from. What is left there is unread."""
        self._upcoming, self._arrivals, self._journal = upcoming, arrivals, journal
        self._pipeline, self._tell, self._stop = pipeline, tell, stop
        self._links: list[_Link] = []
        self._continuity = Continuity()
        self._next_time = 0.0

    @property
    def unfinished(self) -> list[Video]:
        return [link.video for link in self._links if not link.finished]

    def __iter__(self) -> Iterator[DecodedFrame]:
        while self._upcoming:
            video, skip = self._upcoming[0]
            try:
                footage = replace(self._pipeline, start=skip, threads=DECODER_THREADS).open(video.path)
                frames = iter(footage)
                first = next(frames)
                if self._links and not self._continuity.leads_to(first.picture):
                    return
                yield from self._play(self._link(video, footage, first, skip), chain([first], frames))
                problem = footage.damage and Reason("damaged_video", f"{video.path.name}: {footage.damage}")
            except UnreadableError as error:
                problem = error.reason
            self._upcoming.popleft()
            if not self._upcoming:
                self._await_next(video, REST_OF_FILE_WAIT if problem else NEXT_FILE_WAIT)
            if problem and not skip:
                self._tell(problem.code, problem)

    def claim(self, walk: Walk) -> Walk | None:
        """Return the walk in the terms of the video where it begins, or None if it was reported before."""
        links = self._touched(walk)
        met = [_cross_off(link.reported, _span(walk, link)) for link in links]
        if any(met):
            for link, was_met in zip(links, met, strict=True):
                if not was_met:
                    self._journal.add_pass(link.video.path, _span(walk, link))
            return None
        path, recorded = links[0].video.path, links[0].recorded
        times = walk.times - links[0].offset
        return replace(walk, times=times, source=str(path), recorded=recorded, digest=_digest(path))

    def note(self, walk: Walk) -> None:
        """Remember a walk, in the chain's time, as reported."""
        for link in self._touched(walk):
            self._journal.add_pass(link.video.path, _span(walk, link))

    def finish(self, before: float = float("inf")) -> None:
        """Note that every pass has been reported from the videos that end `before` this time."""
        for link in self._links:
            if not link.finished and link.end < before:
                self._journal.finish(
                    link.video.path, Read(link.video.version, link.end - link.offset, link.moving)
                )
                link.finished = True

    def _link(self, video: Video, footage: Footage, first: DecodedFrame, skip: float) -> _Link:
        if not skip:
            self._journal.begin(video.path, hashlib.sha256(first.picture.tobytes()).hexdigest())
        recorded = footage.recorded.isoformat() if footage.recorded else ""
        link = _Link(video, self._next_time - first.time, recorded, self._journal.passes(video.path))
        self._links = [each for each in self._links if each.end > self._next_time - _REMEMBERED] + [link]
        return link

    def _play(self, link: _Link, frames: Iterator[DecodedFrame]) -> Iterator[DecodedFrame]:
        step, last = 1 / USUAL_RATE, None
        for decoded in frames:
            check_cancelled(self._stop)
            link.end = time = link.offset + decoded.time
            step, last = step if last is None else time - last, time
            self._next_time = time + step
            self._continuity.see(decoded.picture)
            yield DecodedFrame(time, decoded.picture)
            self.finish(before=time - _UNDECIDED)
        link.moving = self._continuity.moving

    def _await_next(self, last: Video, patience: float) -> None:
        if video := self._arrivals.next(patience):
            self._upcoming.append((video, 0))
            if video.path in (last.path, *(each.path for each in self.unfinished)):
                raise StillGrowingError

    def _touched(self, walk: Walk) -> list[_Link]:
        started = [link for link in self._links if link.offset <= walk.end]
        return [link for link in started if link.end >= walk.start] or started[-1:]


def _span(walk: Walk, link: _Link) -> Span:
    return walk.start - link.offset, walk.end - link.offset


def _cross_off(reported: list[Span], span: Span) -> bool:
    """Each earlier pass accounts for one walk only, since two people may pass at the same time."""
    earlier = next((each for each in reported if each[0] < span[1] and span[0] < each[1]), None)
    if earlier is not None:
        reported.remove(earlier)
    return earlier is not None


def _digest(path: Path) -> str:
    try:
        return content_digest(path)
    except UnreadableError:
        return ""
