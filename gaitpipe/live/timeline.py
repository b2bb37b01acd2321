"""Read a folder's videos in the order in which they were filmed, and join those that follow on."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ..progress import CancelledError
from ..stages.reason import Reason, ReasonedError
from .camera import Camera
from .journal import RewoundError
from .listing import Listing, Version
from .reading import SLACK, Desk, Reading
from .video import Video

SETTLE = 2.0
"""Seconds for which a file must stay the same to count as complete."""
GROWING = 10.0
"""Seconds after which a file that keeps growing is read as far as it goes. Large ones wait longer."""
_BYTES_A_SECOND = 20e6
NEXT_FILE_WAIT = 2.0
"""Seconds to wait for a recorder to begin its next file, before a pass that was cut short is judged."""
REST_OF_FILE_WAIT = 15.0
"""The same for the rest of a file that is cut off."""
_LONGEST_WAIT = 75.0
"""The same for a next file that is known to be on its way."""
COMPLAINT_WAIT = 60.0
"""Seconds for which a broken file must stay the same, to show that it is not simply being written."""
_CHANCES = 4
"""So many of the next videos are tried for the one that follows on."""
_HORIZON = 200
"""The videos at the head of the queue among which those are sought."""
_MOST_TAILS = 64
_FAILURES_IN_A_ROW = 3


@dataclass
class _Waiting:
    video: Video
    changed: float = field(default_factory=time.monotonic)
    noticed: float = field(default_factory=time.monotonic)

    def is_ready(self) -> bool:
        now, patience = time.monotonic(), GROWING + self.video.version.size / _BYTES_A_SECOND
        return now - self.changed >= SETTLE or now - self.noticed >= patience


@dataclass(eq=False)
class _Tail:
    """A reading that another may still continue."""

    reading: Reading
    release_at: float
    """When what it holds is judged, unless a video that may follow is waiting."""
    chances: int = _CHANCES
    tried: set[Video] = field(default_factory=set)
    made: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        self.video = self.reading.video
        self.is_loose = self.reading.moving or bool(self.reading.held)
        """Whether a pass may run over its end."""

    def shares_line_with(self, video: Video) -> bool:
        """Videos that nothing dates have only the order of their paths, whatever their folders."""
        is_alike = (video.start is None) == (self.video.start is None)
        return is_alike and (video.camera == self.video.camera or not self.reading.pieces[-1].recorded)

    def may_lead_to(self, video: Video) -> bool:
        if video.path == self.video.path:
            return video.version.size > self.video.version.size
        return self.is_loose and self.shares_line_with(video) and self.runs_into(video)

    def runs_into(self, video: Video) -> bool:
        if self.video.start is None or video.start is None:
            return True
        return 0 <= video.start - self.video.start < self.reading.length + SLACK


class Timeline:
    def __init__(self, desk: Desk, listing: Listing, camera_of: Callable[[Video], Camera]) -> None:
        self._desk, self._listing, self._camera_of = desk, listing, camera_of
        self._queue: dict[Path, _Waiting] = {}
        self._tails: list[_Tail] = []
        self._broken: dict[Path, tuple[Video, Reason, float]] = {}
        """Each with what is wrong, and when to say so."""
        self._failures: dict[str, list[Reason]] = {}
        """For each camera, why its latest videos could not be read."""

    def add(self, videos: Iterable[Video]) -> None:
        for video in videos:
            waiting = self._queue.setdefault(video.path, _Waiting(video))
            waiting.video, waiting.changed = video, time.monotonic()
            self._broken.pop(video.path, None)
        self._queue = dict(sorted(self._queue.items(), key=lambda item: item[1].video.order))

    def problem(self, camera: str) -> Reason | None:
        """Why a camera's videos can't be read, if several in a row can't."""
        failures = self._failures.get(camera, [])
        return failures[-1] if len(failures) >= _FAILURES_IN_A_ROW else None

    def step(self) -> bool:
        """Read one video, if any is ready."""
        self._complain(lambda _, due: time.monotonic() >= due)
        ready = next((each.video for each in self._queue.values() if each.is_ready()), None)
        for tail in self._tails:
            head = islice(self._queue.values(), _HORIZON)
            successors = list(islice((each for each in head if tail.may_lead_to(each.video)), tail.chances))
            untried = [each for each in successors if each.video not in tail.tried]
            for video in (each.video for each in untried if each.is_ready()):
                if (seam := 0 if video.path == tail.video.path else tail.reading.seam(video)) is not None:
                    self._read(video, tail, seam)
                    return True
                if Version.of(video.path):
                    tail.tried.add(video)
            is_awaited = any(each.video not in tail.tried for each in successors)
            is_overtaken = ready and not is_awaited and tail.shares_line_with(ready)
            due = tail.made + _LONGEST_WAIT if is_awaited else tail.release_at
            if is_overtaken or time.monotonic() >= due:
                tail.reading.release()
        if ready:
            self._read(ready)
        return ready is not None

    def _read(self, video: Video, tail: _Tail | None = None, seam: float = 0) -> None:
        del self._queue[video.path]
        is_unbroken = any(each.shares_line_with(video) and each.runs_into(video) for each in self._tails)
        try:
            reading = Reading(video, self._camera_of(video), self._desk)
            joined = tail if tail and reading.continues(tail.reading, seam) else None
            self._pass_by(video, joined)
            reading.run()
        except (CancelledError, RewoundError):
            raise
        except Exception as error:
            # It stays unfinished, so that it is tried again after a restart.
            problem = error.reason if isinstance(error, ReasonedError) else Reason("crashed", repr(error))
            name = video.path.name
            self._note_broken(video, problem if name in problem else problem.about(name))
            return
        if joined:
            self._tails.remove(joined)
            still_read = {piece.video.path for piece in reading.pieces}
            self._finish(piece.video for piece in joined.reading.pieces if piece.video.path not in still_read)
        # A recorder that has finished a later video is done with this camera's earlier ones.
        self._complain(lambda broken, _: broken.camera == video.camera and not reading.damage)
        self._failures.pop(video.camera, None)
        if reading.damage:
            self._note_broken(video, Reason("damaged_video", f"{video.path.name}: {reading.damage}"))
        latest = _Tail(reading, time.monotonic() + self._patience(reading, is_unbroken=is_unbroken))
        # Uploads may arrive in any order. The rest of a pass that came first is read again.
        if early := [each.video for each in self._tails if each.video.order > video.order]:
            self.add(each for each in early if latest.may_lead_to(each) and each.path not in self._queue)
        self._tails.append(latest)
        if not latest.is_loose:
            self._finish(piece.video for piece in reading.pieces)

    def _pass_by(self, video: Video, joined: _Tail | None) -> None:
        """Close the tails that this video leaves behind."""
        for index, tail in enumerate(reversed(self._tails.copy())):
            if tail is not joined:
                tail.chances -= tail.shares_line_with(video)
                if not tail.chances or index >= _MOST_TAILS or tail.video.path == video.path:
                    tail.reading.release()
                    self._tails.remove(tail)
                    self._finish(piece.video for piece in tail.reading.pieces if tail.is_loose)

    def _patience(self, reading: Reading, *, is_unbroken: bool) -> float:
        """Return the seconds to wait for more, before what a reading holds is judged."""
        # Frigate shows each file only once it is whole, so the next comes a file's length later.
        age = time.time() - reading.length - (reading.video.start or 0)
        if is_unbroken and reading.moving and abs(age) < _LONGEST_WAIT:
            return min(reading.length + REST_OF_FILE_WAIT, _LONGEST_WAIT)
        return REST_OF_FILE_WAIT if reading.damage else NEXT_FILE_WAIT * reading.moving

    def _finish(self, videos: Iterable[Video]) -> None:
        for video in videos:
            self._desk.journal.finish(video.path, video.version)

    def _note_broken(self, video: Video, problem: Reason) -> None:
        if Version.of(video.path) == video.version:
            age = min(max(time.time() - video.version.modified / 1e9, 0), COMPLAINT_WAIT)
            self._broken[video.path] = video, problem, time.monotonic() + COMPLAINT_WAIT - age
        else:
            # Its disk may have been away for only a moment, between two looks.
            self._listing.forget(video.path)

    def _complain(self, is_due: Callable[[Video, float], bool]) -> None:
        for video, problem, due in list(self._broken.values()):
            if is_due(video, due):
                del self._broken[video.path]
                self._camera_of(video).warn(problem, video.path)
                if problem.code != "damaged_video":
                    earlier = self._failures.get(video.camera, [])
                    self._failures[video.camera] = [*earlier, problem][-_FAILURES_IN_A_ROW:]
