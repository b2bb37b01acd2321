"""Warn of a broken video, once it is clear that it is not simply still being written."""

import time
from collections import defaultdict, deque
from pathlib import Path
from typing import NamedTuple

from ...stages.reason import Reason
from ..camera import Camera
from .video import Video

SHORT_WAIT = 5.0
"""Seconds for which a broken file must stay the same, if it seems to be complete."""
LONG_WAIT = 60.0
"""The same, if it may only be unfinished."""
DAMAGED = "damaged_video"
"""The code for a video of which a part could be read."""
_FAILURES_IN_A_ROW = 3
"""After so many videos that can't be read at all, their problem becomes the camera's state."""


class _PendingWarning(NamedTuple):
    video: Video
    camera: Camera
    problem: Reason
    due: float
    """By `time.monotonic`."""


class BrokenVideos:
    """Holds back the warnings about a folder's videos until they are due."""

    def __init__(self) -> None:
        self._pending: dict[Path, _PendingWarning] = {}
        self._failures: defaultdict[Camera, deque[Reason]] = defaultdict(
            lambda: deque(maxlen=_FAILURES_IN_A_ROW)
        )
        """Why each camera's latest videos could not be read."""

    def add(self, video: Video, camera: Camera, problem: Reason, *, is_complete: bool) -> None:
        wait = SHORT_WAIT if is_complete else LONG_WAIT
        age = max(time.time() - video.version.seconds, 0)
        due = time.monotonic() + wait - min(age, wait)
        self._pending[video.path] = _PendingWarning(video, camera, problem, due)

    def discard(self, video: Video) -> None:
        """Drop the warning about a file, since it has changed."""
        self._pending.pop(video.path, None)

    def warn_if_due(self) -> None:
        for pending in list(self._pending.values()):
            if time.monotonic() >= pending.due:
                self._warn(pending)

    def note_read(self, camera: Camera, *, is_sound: bool) -> None:
        """Note that one of a camera's videos could be read, whole or in part."""
        if is_sound:
            # A recorder that has finished a later video is done with this camera's earlier ones.
            for pending in list(self._pending.values()):
                if pending.camera is camera:
                    self._warn(pending)
        self._failures.pop(camera, None)

    def lasting_problem(self, camera: Camera) -> Reason | None:
        """Return why a camera's videos can't be read, if several in a row can't."""
        failures = self._failures[camera]
        return failures[-1] if len(failures) == _FAILURES_IN_A_ROW else None

    def _warn(self, pending: _PendingWarning) -> None:
        video = pending.video
        del self._pending[video.path]
        # A draft that was finished under another name is read again under that.
        if video.is_draft and not video.is_unchanged():
            return
        pending.camera.warn(pending.problem, topic=video.path)
        if pending.problem.code != DAMAGED:
            self._failures[pending.camera].append(pending.problem)
