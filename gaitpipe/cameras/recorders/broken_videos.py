"""Say what is wrong with a video, once it is clear that it is not simply being written."""

import time
from collections import defaultdict, deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...stages.reason import Reason
from ..camera import Camera
from .video import Video

LONG_WAIT, SHORT_WAIT = 60.0, 5.0
"""Seconds for which a broken file must stay the same: the second if it seems to be complete."""
DAMAGED = "damaged_video"
_FAILURES_IN_A_ROW = 3


class _Complaint(NamedTuple):
    video: Video
    camera: Camera
    problem: Reason
    due: float


class Complaints:
    def __init__(self) -> None:
        self._waiting: dict[Path, _Complaint] = {}
        self._failures: defaultdict[Camera, deque[Reason]] = defaultdict(
            lambda: deque(maxlen=_FAILURES_IN_A_ROW)
        )
        """Why each camera's latest videos could not be read."""

    def note(self, video: Video, camera: Camera, problem: Reason, *, is_complete: bool) -> None:
        wait = SHORT_WAIT if is_complete else LONG_WAIT
        age = min(max(time.time() - video.version.seconds, 0), wait)
        due = time.monotonic() + wait - age
        self._waiting[video.path] = _Complaint(video, camera, problem, due)

    def withdraw(self, video: Video) -> None:
        self._waiting.pop(video.path, None)

    def tell_due(self) -> None:
        self._tell(lambda complaint: time.monotonic() >= complaint.due)

    def note_success(self, camera: Camera, *, is_sound: bool) -> None:
        """A recorder that has finished a later video is done with this camera's earlier ones."""
        if is_sound:
            self._tell(lambda complaint: complaint.camera is camera)
        self._failures.pop(camera, None)

    def lasting_problem(self, camera: Camera) -> Reason | None:
        """Why a camera's videos can't be read, if several in a row can't."""
        failures = self._failures[camera]
        return failures[-1] if len(failures) == _FAILURES_IN_A_ROW else None

    def _tell(self, is_due: Callable[[_Complaint], bool]) -> None:
        for video, camera, problem, _ in list(filter(is_due, self._waiting.values())):
            del self._waiting[video.path]
            # A file that was finished under another name is read again under that.
            if video.is_draft and not video.is_unchanged():
                continue
            camera.warn(problem, video.path)
            if problem.code != DAMAGED:
                self._failures[camera].append(problem)
