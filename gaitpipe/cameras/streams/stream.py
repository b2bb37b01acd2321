"""Watch a camera, a device or a pipe, and connect again whenever it is lost."""

import secrets
import time
from collections import deque
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from ...errors import GaitpipeError
from ...stages.reason import Reason
from ...stages.walk import Walk
from ..camera import Camera
from ..inbox import CameraWalk, Inbox
from ..status import ENDED
from ..trajectory import Trajectory
from .footage import StreamFootage
from .login import PASSWORD_REFUSED
from .receiver import Connect, Receiver

FIRST_RETRY = 1.0
LONGEST_RETRY = 30.0
"""Seconds before connecting again. The wait doubles with each failure."""
LOGIN_RETRY = 900.0
"""Seconds before a refused password is tried again. Cameras lock a computer out after a few."""
_SOUND_CONNECTION = 5.0
"""Seconds of footage after which a connection has worked, and the wait starts afresh."""
_CUT_SHORT = 1.5
"""Seconds. A walk that ends within this of a break in the footage may go on after it."""
_REMEMBERED = 24
"""So many of the latest walks and breaks are remembered."""

_SENT_NO_MORE = Reason("disconnected", "it sent no more")
_SNAPSHOT = Reason(
    "not_video",
    "it sends a single still picture (a snapshot), not a video. Give its MJPEG or RTSP stream",
)


class _Connection(NamedTuple):
    """How one connection went."""

    had_video: bool
    seconds: float
    """From its first frame to its last."""
    is_file: bool
    failure: Reason | None
    """Why it ended, unless the other side simply had no more."""


class _Backoff:
    """Chooses how long to wait before connecting again."""

    def __init__(self) -> None:
        self._pause = FIRST_RETRY
        self._has_password_worked = False

    def seconds_after(self, connection: _Connection) -> float:
        if connection.seconds > _SOUND_CONNECTION:
            self._pause = FIRST_RETRY
        if connection.had_video:
            self._has_password_worked = True
        seconds = self._pause
        self._pause = min(2 * self._pause, LONGEST_RETRY)

        if connection.failure and connection.failure.code == PASSWORD_REFUSED:
            # A camera that is starting up may refuse the right password, so that gets one more try.
            seconds = LONGEST_RETRY if self._has_password_worked else LOGIN_RETRY
            self._has_password_worked = False
        return seconds


class Stream:
    """A source that is one camera's stream.

    Args:
        piped: Whether it is standard input, which can be read only once.
    """

    def __init__(self, camera: Camera, connect: Connect, *, piped: bool = False) -> None:
        self.name = camera.name
        self.cameras = [camera]
        self.can_restart = not piped
        self._camera = camera
        self._connect = connect
        self._piped = piped
        self._first_frame_at: float | None = None
        """When the first connection gave its first frame, by `time.monotonic`. That is time 0."""
        self._time_reached = 0.0
        self._breaks: deque[float] = deque(maxlen=_REMEMBERED)
        """The times at which the footage broke off."""
        self._recent_walks: deque[Trajectory] = deque(maxlen=_REMEMBERED)

    def run(self, inbox: Inbox) -> None:
        """Report each walk until the stream ends for good or is asked to stop."""
        backoff = _Backoff()
        while not inbox.stop.is_set():
            connection = self._connect_once(inbox)
            if inbox.stop.is_set():
                return
            if self._piped and not connection.had_video:
                raise _unreadable_pipe(connection.failure)
            if self._piped or (connection.is_file and connection.had_video):
                self._camera.set_state(_ended(connection.failure))
                return
            seconds = backoff.seconds_after(connection)
            self._camera.set_state(_reconnecting(connection, seconds))
            inbox.stop.wait(seconds)

    def _connect_once(self, inbox: Inbox) -> _Connection:
        """Connect, and report the walks until the connection ends."""
        with closing(Receiver(self._connect, self._camera, piped=self._piped)) as receiver:
            footage = StreamFootage(receiver, self._camera, self._breaks, inbox.stop)
            had_video = footage.wait_for_picture()
            if had_video:
                self._report_walks(footage, inbox)

        seconds = footage.time - footage.start
        failure = receiver.failure
        if had_video and seconds == 0 and not failure and not self._piped:
            had_video = False
            failure = _SNAPSHOT
        return _Connection(had_video, seconds, receiver.is_file, failure)

    def _report_walks(self, footage: StreamFootage, inbox: Inbox) -> None:
        # The times go on from one connection to the next, and count the outage in between.
        now = time.monotonic()
        if self._first_frame_at is None:
            self._first_frame_at = now
        footage.start = max(now - self._first_frame_at, self._time_reached)

        # A gallery tells walks apart by their clip's digest and their times. The times start again
        # with each run, so the digest must differ.
        digest = secrets.token_hex()
        camera = self._camera
        while footage.wait_for_picture():
            for found in camera.pipeline.stream(footage):
                if not isinstance(found, Walk):
                    camera.count_refusal(found)
                elif self._note_walk(Trajectory.of(found)):
                    walk = replace(found, source=self.name, digest=digest)
                    inbox.report(CameraWalk(camera, walk, camera.portrait(walk)))
        self._time_reached = footage.time
        self._breaks.append(footage.time)

    def _note_walk(self, walk: Trajectory) -> bool:
        """Remember a walk. Return False if it is only the rest of one that has been reported."""
        beginning = self._find_beginning(walk)
        if beginning is not None:
            self._recent_walks.remove(beginning)
        self._recent_walks.append(walk)
        return beginning is None

    def _find_beginning(self, walk: Trajectory) -> Trajectory | None:
        """Return the earlier walk that a break cut short and that this one continues, if any."""
        breaks = [moment for moment in self._breaks if moment <= walk.start]
        for earlier in self._recent_walks:
            was_cut_short = any(abs(moment - earlier.end) < _CUT_SHORT for moment in breaks)
            if was_cut_short and earlier.mismatch(walk, paused=True) <= 1:
                return earlier
        return None


def _unreadable_pipe(failure: Reason | None) -> GaitpipeError:
    return GaitpipeError(
        f"it holds no video that can be read ({failure or 'it is empty'}). "
        "Send a format that can be streamed, such as MPEG-TS or Matroska.",
        "unreadable",
    )


def _ended(failure: Reason | None) -> Reason:
    return Reason(ENDED, f"the video was cut off: {failure}." if failure else "the video ended.")


def _reconnecting(connection: _Connection, seconds: float) -> Reason:
    cause = connection.failure or _SENT_NO_MORE
    problem = f"the connection was lost: {cause}" if connection.had_video else cause
    return Reason(cause.code, f"{problem.rstrip('.')}. Reconnecting in {seconds:g} s.")
