"""Choose which of a folder's videos to read next, and which earlier one it continues.

Videos wait in a queue in the order of their filming, until they have stopped changing. A reading
that has run is kept for a while as a *predecessor*, since another video may continue it. Such a
video goes before the rest of the queue.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ...progress import CancelledError
from ...stages.reason import Reason, ReasonedError
from ..camera import Camera
from .broken_videos import DAMAGED, BrokenVideos
from .cameras import FolderCameras
from .excerpt import Excerpt
from .joining import NAME_ERROR
from .journal import GalleryReplacedError
from .listing import Listing
from .read_videos import ReadVideos
from .reading import Reading
from .video import Video

SETTLE = 2.0
"""Seconds for which a file must stay the same to count as complete."""
GROWING = 10.0
"""Seconds after which a growing file is read as far as it goes."""
_BYTES_A_SECOND = 20e6
"""A growing file waits a second longer for so many of its bytes."""
NEXT_FILE_WAIT = 2.0
"""Seconds to wait for a recorder's next file, before a walk that was cut short is reported."""
REST_OF_FILE_WAIT = 15.0
"""The same for the rest of a file that is cut off."""
_LONGEST_WAIT = 75.0
"""The same for a next file that is known to be on its way."""
_MOST_TRIES = 4
"""So many of the next videos are tried for the one that continues a reading."""
_QUEUE_SEARCHED = 200
"""Those are sought among so many videos at the front of the queue."""
_MOST_PREDECESSORS = 64


@dataclass
class _Queued:
    """A video that waits to be read. The times are by `time.monotonic`."""

    video: Video
    changed_at: float = field(default_factory=time.monotonic)
    queued_at: float = field(default_factory=time.monotonic)

    def is_ready(self) -> bool:
        now = time.monotonic()
        has_settled = now - self.changed_at >= SETTLE
        longest_wait = GROWING + self.video.version.size / _BYTES_A_SECOND
        return has_settled or now - self.queued_at >= longest_wait


@dataclass(eq=False)
class _Predecessor:
    """A reading that has run, and that another video may still continue."""

    reading: Reading
    patience: float
    """Seconds until what it holds back is released, unless a possible successor is queued."""
    is_open_ended: bool
    """Whether a walk might go on as it ended. Its videos are then read again after a restart."""
    tries_left: int = _MOST_TRIES
    tried: set[Video] = field(default_factory=set)
    """The videos that proved not to continue it."""
    ended_at: float = field(default_factory=time.monotonic)

    @property
    def video(self) -> Video:
        return self.reading.video

    def is_adjacent_to(self, video: Video) -> bool:
        """Whether a video begins during this one or soon after it, going by their names."""
        if self.video.start is None or video.start is None:
            return self.video.start is None and video.start is None
        return 0 <= video.start - self.video.start < self.reading.length + NAME_ERROR


class Scheduler:
    """Reads one folder's videos, one at each `step`."""

    def __init__(
        self,
        listing: Listing,
        cameras: FolderCameras,
        read_videos: ReadVideos,
        new_reading: Callable[[Excerpt], Reading],
    ) -> None:
        self.broken_videos = BrokenVideos()
        self._listing = listing
        self._cameras = cameras
        self._read_videos = read_videos
        self._new_reading = new_reading
        self._queue: dict[Path, _Queued] = {}
        self._predecessors: list[_Predecessor] = []
        """The oldest first."""

    @property
    def has_backlog(self) -> bool:
        """Whether the videos that were there at the start may still give a walk."""
        holding = [each.video for each in self._predecessors if each.reading.is_holding]
        queued = [each.video for each in self._queue.values()]
        return any(video.backlog for video in holding + queued)

    def add(self, videos: Iterable[Video]) -> None:
        """Queue videos that are new or have changed."""
        for video in videos:
            queued = self._queue.setdefault(video.path, _Queued(video))
            queued.video = video
            queued.changed_at = time.monotonic()
            self.broken_videos.discard(video)
        in_order = sorted(self._queue.values(), key=lambda queued: queued.video.order)
        self._queue = {queued.video.path: queued for queued in in_order}

    def step(self) -> bool:
        """Read one video if any is ready, and return whether one was."""
        self.broken_videos.warn_if_due()
        first_ready = next((each.video for each in self._queue.values() if each.is_ready()), None)
        for predecessor in self._predecessors:
            if self._read_successor(predecessor):
                return True
            if self._has_waited_enough(predecessor, first_ready):
                predecessor.reading.release()
        if first_ready is None:
            return False
        self._read(self._prefer_larger_stream(first_ready))
        return True

    # Choosing the next video.

    def _prefer_larger_stream(self, video: Video) -> Video:
        """Return a larger stream of the same moments if one is ready, or else the video itself.

        A walk is logged from the first video that shows it, so that should be the best.
        """
        for larger in self._cameras.larger_streams(video):
            queued = self._queue.get(larger.path)
            if queued and queued.is_ready():
                return queued.video
        return video

    def _read_successor(self, predecessor: _Predecessor) -> bool:
        """Read the video that continues a predecessor if it is ready, and return whether it was."""
        for queued in self._possible_successors(predecessor):
            if not queued.is_ready():
                continue
            video = queued.video
            is_same_recording = video.has_grown_from(predecessor.video)
            join = 0 if is_same_recording else predecessor.reading.find_join(video)
            if join is not None:
                self._read(video, predecessor, join)
                return True
            # One whose disk was away just now gets another try.
            if video.path.exists():
                predecessor.tried.add(video)
        return False

    def _possible_successors(self, predecessor: _Predecessor) -> list[_Queued]:
        """Return the queued videos that may continue a predecessor, and have not been tried."""
        front = islice(self._queue.values(), _QUEUE_SEARCHED)
        possible = (queued for queued in front if self._may_continue(predecessor, queued.video))
        first_few = islice(possible, predecessor.tries_left)
        return [queued for queued in first_few if queued.video not in predecessor.tried]

    def _may_continue(self, predecessor: _Predecessor, video: Video) -> bool:
        if video.has_grown_from(predecessor.video):
            return True
        if video.path == predecessor.video.path or not predecessor.is_open_ended:
            return False
        return self._comes_next(predecessor, video)

    def _comes_next(self, predecessor: _Predecessor, video: Video) -> bool:
        return predecessor.is_adjacent_to(video) and self._is_same_sequence(predecessor, video)

    def _is_same_sequence(self, predecessor: _Predecessor, video: Video) -> bool:
        """Whether a video may be among the same camera's as a predecessor.

        Videos that nothing dates form one sequence by their paths, whatever their folders.
        """
        if (video.start is None) != (predecessor.video.start is None):
            return False
        excerpt = predecessor.reading.own_excerpt
        if not excerpt.recorded:
            return True
        camera = self._cameras.known_camera(video)
        return camera is None or camera is excerpt.camera

    def _has_waited_enough(self, predecessor: _Predecessor, first_ready: Video | None) -> bool:
        """Whether to give up on a successor, and release what the predecessor holds back."""
        waited = time.monotonic() - predecessor.ended_at
        if self._possible_successors(predecessor):
            return waited >= _LONGEST_WAIT
        # Its walks must be reported before those of its camera's later videos.
        is_overtaken = first_ready is not None and self._is_same_sequence(predecessor, first_ready)
        return is_overtaken or waited >= predecessor.patience

    # Reading it.

    def _read(self, video: Video, predecessor: _Predecessor | None = None, join: float = 0) -> None:
        del self._queue[video.path]
        try:
            reading = self._new_reading(self._cameras.assign(video))
            self._run(reading, predecessor, join)
        except (CancelledError, GalleryReplacedError):
            raise
        except Exception as error:
            # It is not noted as read, so it is tried again after a restart.
            camera = self._cameras.known_camera(video) or self._cameras.all[0]
            self._note_problem(video, camera, _reason_for(video, error), is_complete=False)

    def _run(self, reading: Reading, predecessor: _Predecessor | None, join: float) -> None:
        follows_without_gap = any(
            self._comes_next(each, reading.video) for each in self._predecessors
        )
        if predecessor and not reading.continue_from(predecessor.reading, join):
            predecessor = None
        self._drop_outdated_predecessors(reading.video, keep=predecessor)

        reading.run()

        if predecessor:
            self._predecessors.remove(predecessor)
            # Videos that the new reading went over again are noted as read later, with that one.
            carried_over = {excerpt.video.path for excerpt in reading.excerpts}
            earlier = predecessor.reading.excerpts
            self._note_read(each for each in earlier if each.video.path not in carried_over)
        self._note_damage(reading)
        patience = _patience(reading, follows_without_gap=follows_without_gap)
        self._add_predecessor(_Predecessor(reading, patience, reading.is_open_ended))

    def _drop_outdated_predecessors(self, video: Video, keep: _Predecessor | None) -> None:
        """Close the readings that nothing is likely to continue, now that this video is read."""
        newest_first = list(reversed(self._predecessors))
        for rank, predecessor in enumerate(newest_first):
            if predecessor is keep:
                continue
            if self._is_same_sequence(predecessor, video):
                predecessor.tries_left -= 1
            is_replaced = predecessor.video.path == video.path
            if predecessor.tries_left == 0 or rank >= _MOST_PREDECESSORS or is_replaced:
                predecessor.reading.release()
                self._predecessors.remove(predecessor)
                if predecessor.is_open_ended:
                    self._note_read(predecessor.reading.excerpts)

    def _add_predecessor(self, new: _Predecessor) -> None:
        # Uploads may arrive in any order. A successor that was read too early is queued again.
        read_too_early = []
        for other in self._predecessors:
            is_later = other.video.order > new.video.order
            is_queued = other.video.path in self._queue
            if is_later and not is_queued and self._may_continue(new, other.video):
                read_too_early.append(other.video)
        if read_too_early:
            self.add(read_too_early)

        self._predecessors.append(new)
        if not new.is_open_ended:
            self._note_read(new.reading.excerpts)

    def _note_read(self, excerpts: Iterable[Excerpt]) -> None:
        for excerpt in excerpts:
            self._read_videos.add(excerpt.video.path, excerpt.video.version)

    def _note_damage(self, reading: Reading) -> None:
        video = reading.video
        self.broken_videos.note_read(reading.camera, is_sound=not reading.damage)
        if reading.damage:
            problem = Reason(DAMAGED, f"{video.path.name}: {reading.damage}")
            self._note_problem(video, reading.camera, problem, is_complete=reading.is_complete)

    def _note_problem(
        self, video: Video, camera: Camera, problem: Reason, *, is_complete: bool
    ) -> None:
        if video.is_unchanged():
            self.broken_videos.add(video, camera, problem, is_complete=is_complete)
        else:
            # Its disk may have been away for only a moment, between two looks.
            self._listing.forget(video.path)


def _patience(reading: Reading, *, follows_without_gap: bool) -> float:
    """Return the seconds to wait for a successor, before what a reading holds back is released."""
    recorded = reading.own_excerpt.recorded
    ended = recorded.timestamp() + reading.length if recorded else 0
    is_recent = abs(time.time() - ended) < _LONGEST_WAIT
    # Frigate shows each file only once it is whole, so the next comes a file's length later.
    if follows_without_gap and reading.ends_in_motion and is_recent:
        return min(reading.length + REST_OF_FILE_WAIT, _LONGEST_WAIT)
    if reading.damage and not reading.is_complete:
        return REST_OF_FILE_WAIT
    if reading.ends_in_motion:
        may_grow = reading.has_grown or reading.video.is_draft
        return REST_OF_FILE_WAIT if may_grow else NEXT_FILE_WAIT
    return 0


def _reason_for(video: Video, error: Exception) -> Reason:
    """Return an error's reason, with the video's name in it."""
    reason = error.reason if isinstance(error, ReasonedError) else Reason("crashed", repr(error))
    return reason if video.path.name in reason else reason.about(video.path.name)
