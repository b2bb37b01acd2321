"""Read a folder's videos in the order in which they were filmed, and join those that follow on."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ...progress import CancelledError
from ...stages.reason import Reason, ReasonedError
from ..camera import Camera
from .broken_videos import DAMAGED, Complaints
from .excerpt import Piece
from .joining import SLACK
from .journal import RewoundError
from .listing import Listing
from .reading import Reading
from .reporting import Desk
from .video import Video

SETTLE = 2.0
"""Seconds for which a file must stay the same to count as complete."""
GROWING = 10.0
"""Seconds after which a growing file is read as far as it goes. Large ones wait longer."""
_BYTES_A_SECOND = 20e6
NEXT_FILE_WAIT = 2.0
"""Seconds to wait for a recorder's next file, before a pass that was cut short is judged."""
REST_OF_FILE_WAIT = 15.0
"""The same for the rest of a file that is cut off."""
_LONGEST_WAIT = 75.0
"""The same for a next file that is known to be on its way."""
_CHANCES = 4
"""So many of the next videos are tried for the one that follows on."""
_HORIZON = 200
"""The videos at the head of the queue among which those are sought."""
_MOST_TAILS = 64


@dataclass
class _Waiting:
    video: Video
    changed: float = field(default_factory=time.monotonic)
    noticed: float = field(default_factory=time.monotonic)

    def is_ready(self) -> bool:
        now = time.monotonic()
        patience = GROWING + self.video.version.size / _BYTES_A_SECOND
        return now - self.changed >= SETTLE or now - self.noticed >= patience


@dataclass(eq=False)
class _Tail:
    """A reading that another may still continue."""

    reading: Reading
    patience: float
    """Seconds until what it holds is judged, unless a video that may follow is waiting."""
    is_loose: bool
    """Whether a pass may run over its end. Its videos are then read again after a restart."""
    chances: int = _CHANCES
    tried: set[Video] = field(default_factory=set)
    made: float = field(default_factory=time.monotonic)

    @property
    def video(self) -> Video:
        return self.reading.video

    def reaches(self, video: Video) -> bool:
        """Whether a video begins before this one's end or soon after, going by their names."""
        if self.video.start is None or video.start is None:
            return self.video.start == video.start
        return 0 <= video.start - self.video.start < self.reading.length + SLACK


class Timeline:
    def __init__(self, desk: Desk, listing: Listing) -> None:
        self.complaints = Complaints()
        self._desk = desk
        self._listing = listing
        self._queue: dict[Path, _Waiting] = {}
        self._tails: list[_Tail] = []

    @property
    def has_backlog(self) -> bool:
        """Whether any pass of the videos that were there at the start is still to be judged."""
        held = [tail.video for tail in self._tails if tail.reading.is_holding]
        waiting = [each.video for each in self._queue.values()]
        return any(video.backlog for video in held + waiting)

    def add(self, videos: Iterable[Video]) -> None:
        for video in videos:
            waiting = self._queue.setdefault(video.path, _Waiting(video))
            waiting.video = video
            waiting.changed = time.monotonic()
            self.complaints.withdraw(video)
        self._queue = dict(sorted(self._queue.items(), key=lambda item: item[1].video.order))

    def step(self) -> bool:
        """Read one video, if any is ready. One that continues a tail goes first."""
        self.complaints.tell_due()
        ready = next((each.video for each in self._queue.values() if each.is_ready()), None)
        for tail in self._tails:
            if self._continue(tail):
                return True
            if self._has_waited_enough(tail, ready):
                tail.reading.release()
        if ready:
            self._read(self._largest_stream(ready))
        return ready is not None

    def _largest_stream(self, video: Video) -> Video:
        """A pass is logged from the first video that shows it, so that should be the best."""
        for larger in self._desk.cameras.larger_streams(video):
            waiting = self._queue.get(larger.path)
            if waiting and waiting.is_ready():
                return waiting.video
        return video

    def _continue(self, tail: _Tail) -> bool:
        """Read the video that follows on from a tail, if that is ready."""
        for waiting in filter(_Waiting.is_ready, self._successors(tail)):
            video = waiting.video
            seam = 0 if video.has_grown_from(tail.video) else tail.reading.seam(video)
            if seam is not None:
                self._read(video, tail, seam)
                return True
            # One whose disk was away just now gets another try.
            if video.path.exists():
                tail.tried.add(video)
        return False

    def _successors(self, tail: _Tail) -> list[_Waiting]:
        """Return the waiting videos that may follow on from a tail, and have not been tried."""
        head = islice(self._queue.values(), _HORIZON)
        possible = (each for each in head if self._may_follow(tail, each.video))
        return [each for each in islice(possible, tail.chances) if each.video not in tail.tried]

    def _may_follow(self, tail: _Tail, video: Video) -> bool:
        if video.has_grown_from(tail.video):
            return True
        return video.path != tail.video.path and tail.is_loose and self._leads_to(tail, video)

    def _leads_to(self, tail: _Tail, video: Video) -> bool:
        return tail.reaches(video) and self._is_in_line(tail, video)

    def _is_in_line(self, tail: _Tail, video: Video) -> bool:
        """Videos that nothing dates have only the order of their paths, whatever their folders."""
        if (video.start is None) != (tail.video.start is None):
            return False
        own = tail.reading.pieces[-1]
        return not own.recorded or self._desk.cameras.known_camera(video) in (own.camera, None)

    def _has_waited_enough(self, tail: _Tail, ready: Video | None) -> bool:
        waited = time.monotonic() - tail.made
        if self._successors(tail):
            return waited >= _LONGEST_WAIT
        is_overtaken = ready is not None and self._is_in_line(tail, ready)
        return is_overtaken or waited >= tail.patience

    def _read(self, video: Video, tail: _Tail | None = None, seam: float = 0) -> None:
        del self._queue[video.path]
        cameras = self._desk.cameras
        try:
            self._run(Reading(cameras.place(video), self._desk), tail, seam)
        except (CancelledError, RewoundError):
            raise
        except Exception as error:
            # It stays unfinished, so that it is tried again after a restart.
            camera = cameras.known_camera(video) or cameras.all[0]
            self._complain(video, camera, _problem(video, error), is_complete=False)

    def _run(self, reading: Reading, tail: _Tail | None, seam: float) -> None:
        is_unbroken = any(self._leads_to(each, reading.video) for each in self._tails)
        joined = tail if tail and reading.take_over(tail.reading, seam) else None
        self._close_tails_before(reading.video, joined)
        reading.run()
        if joined:
            self._tails.remove(joined)
            still_read = {each.video.path for each in reading.pieces}
            earlier = joined.reading.pieces
            self._finish(each for each in earlier if each.video.path not in still_read)
        self._note_damage(reading)
        patience = _patience(reading, is_unbroken=is_unbroken)
        self._add_tail(_Tail(reading, patience, reading.is_loose))

    def _close_tails_before(self, video: Video, joined: _Tail | None) -> None:
        """Close the tails that this video leaves behind."""
        for index, tail in enumerate(reversed(self._tails.copy())):
            if tail is joined:
                continue
            if self._is_in_line(tail, video):
                tail.chances -= 1
            if not tail.chances or index >= _MOST_TAILS or tail.video.path == video.path:
                tail.reading.release()
                self._tails.remove(tail)
                if tail.is_loose:
                    self._finish(tail.reading.pieces)

    def _add_tail(self, tail: _Tail) -> None:
        # Uploads may arrive in any order. The rest of a pass that came first is read again.
        early = [
            each.video
            for each in self._tails
            if each.video.order > tail.video.order
            and each.video.path not in self._queue
            and self._may_follow(tail, each.video)
        ]
        if early:
            self.add(early)
        self._tails.append(tail)
        if not tail.is_loose:
            self._finish(tail.reading.pieces)

    def _finish(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            self._desk.journal.finish(piece.video.path, piece.video.version)

    def _note_damage(self, reading: Reading) -> None:
        video = reading.video
        self.complaints.note_success(reading.camera, is_sound=not reading.damage)
        if reading.damage:
            problem = Reason(DAMAGED, f"{video.path.name}: {reading.damage}")
            self._complain(video, reading.camera, problem, is_complete=reading.is_complete)

    def _complain(
        self,
        video: Video,
        camera: Camera,
        problem: Reason,
        *,
        is_complete: bool,
    ) -> None:
        if video.is_unchanged():
            self.complaints.note(video, camera, problem, is_complete=is_complete)
        else:
            # Its disk may have been away for only a moment, between two looks.
            self._listing.forget(video.path)


def _patience(reading: Reading, *, is_unbroken: bool) -> float:
    """Return the seconds to wait for more, before what a reading holds is judged."""
    recorded = reading.pieces[-1].recorded
    ended = recorded.timestamp() + reading.length if recorded else 0
    is_recent = abs(time.time() - ended) < _LONGEST_WAIT
    # Frigate shows each file only once it is whole, so the next comes a file's length later.
    if is_unbroken and reading.is_moving and is_recent:
        return min(reading.length + REST_OF_FILE_WAIT, _LONGEST_WAIT)
    if reading.damage and not reading.is_complete:
        return REST_OF_FILE_WAIT
    if reading.is_moving:
        may_grow = reading.has_grown or reading.video.is_draft
        return REST_OF_FILE_WAIT if may_grow else NEXT_FILE_WAIT
    return 0


def _problem(video: Video, error: Exception) -> Reason:
    problem = error.reason if isinstance(error, ReasonedError) else Reason("crashed", repr(error))
    return problem if video.path.name in problem else problem.about(video.path.name)
