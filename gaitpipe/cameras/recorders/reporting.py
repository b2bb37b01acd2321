"""Report what a reading has found, unless another video or an earlier run has shown it already."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from ...inputs import content_digest
from ...stages.decode import UnreadableError
from ...stages.gait.refusal import Refusal
from ...stages.walk import Walk
from ..inbox import CameraWalk
from ..trajectory import Trajectory
from .cameras import FolderCameras
from .excerpt import Excerpt, Timeline
from .read_walks import Observation, ReadWalks
from .video import Video


class Reporter:
    """Hands on each of a folder's walks once.

    Args:
        deliver: Returns True once a walk has been logged and shown, or False if it isn't wanted.
    """

    def __init__(
        self, read_walks: ReadWalks, cameras: FolderCameras, deliver: Callable[[CameraWalk], bool]
    ) -> None:
        self._read_walks = read_walks
        self._cameras = cameras
        self._deliver = deliver

    def report_walk(
        self, walk: Walk, portrait: bytes | None, excerpts: Sequence[Excerpt], taken_keys: set[str]
    ) -> None:
        """Report a walk, unless that has been done. One that a kill left unreported comes again.

        Args:
            excerpts: Those that the walk lies in.
            taken_keys: Those of this reading's earlier walks. This walk's key is added. A known
                walk may match only one walk of a reading, since two people may go by together.
        """
        excerpts = [self._cameras.reassign(excerpt, walk) for excerpt in excerpts]
        observations: list[Observation] = []
        in_duplicates: list[Observation] = []
        for excerpt in excerpts:
            observations += _observe(walk, excerpt, excerpt.timelines())
            other_timelines = self._cameras.duplicate_timelines(excerpt, walk)
            in_duplicates += _observe(walk, excerpt, other_timelines)
        mark = self._read_walks.mark_for(observations, in_duplicates, taken_keys)
        taken_keys.add(mark.key)

        was_logged = False
        if not self._read_walks.is_reported(mark):
            last = excerpts[-1]
            own_walk = _as_walk_of(excerpts[0], walk)
            found = CameraWalk(last.camera, own_walk, portrait, last.video.backlog, mark)
            was_logged = self._deliver(found)
        self._read_walks.note_reported(mark, was_logged=was_logged)

    def report_refusal(self, refusal: Refusal, excerpts: Sequence[Excerpt]) -> None:
        """Count a refusal against its camera, unless it is a part of a known walk.

        A fragment of a walk that another video showed whole is no sign of a badly placed camera.
        """
        timeline = next(excerpts[0].timelines())
        start = timeline.origin + refusal.start
        end = timeline.origin + refusal.end
        if not self._read_walks.any_during(timeline.name, start, end):
            excerpts[-1].camera.count_refusal(refusal)


def _observe(walk: Walk, excerpt: Excerpt, timelines: Iterable[Timeline]) -> Iterator[Observation]:
    for timeline in timelines:
        trajectory = Trajectory.of(walk, origin=timeline.origin)
        yield Observation(excerpt.video.path, timeline.name, trajectory)


def _as_walk_of(excerpt: Excerpt, walk: Walk) -> Walk:
    """Return a walk with the source, the date and the times of the video in which it begins."""
    return replace(
        walk,
        times=walk.times - excerpt.offset,
        source=str(excerpt.video.path),
        recorded=excerpt.recorded.isoformat() if excerpt.recorded else "",
        digest=_digest(excerpt.video),
    )


@lru_cache(maxsize=16)
def _digest(video: Video) -> str:
    """Hash a video. This is cached, since a long video may hold many walks."""
    try:
        return content_digest(video.path)
    except UnreadableError:
        return ""
