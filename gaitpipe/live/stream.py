"""Watch a camera, a device or a pipe, and connect again whenever it is lost."""

import secrets
import time
from collections import deque
from contextlib import closing
from dataclasses import replace
from threading import Event

from ..errors import GaitpipeError
from ..stages.reason import Reason
from ..stages.walk import Walk
from .camera import Camera
from .feed import Connect, Feed
from .login import PASSWORD_REFUSED
from .reception import Reception
from .source import Pass, Report, Source
from .status import ENDED
from .trace import Trace

FIRST_RETRY = 1.0
LONGEST_RETRY = 30.0
"""Seconds before connecting again. The wait doubles with each failure."""
LOGIN_RETRY = 900.0
"""Seconds before a refused password is tried again. Cameras lock a computer out after a few tries."""
_SOUND_CONNECTION = 5.0
"""Seconds of footage after which a connection counts as having worked, and the wait starts afresh."""
_CUT_SHORT = 1.5
"""Seconds. A walk that ends within this of a break in the footage may go on after it."""
_REMEMBERED = 24
_SNAPSHOT = Reason(
    "not_video", "it sends a single still picture (a snapshot), not a video. Give its MJPEG or RTSP stream"
)


class Stream(Source):
    def __init__(self, camera: Camera, connect: Connect, *, piped: bool = False) -> None:
        self.name, self._camera, self._connect = camera.name, camera, connect
        self.can_restart = not piped
        self._first_frame: float | None = None
        self._reached = 0.0
        self._breaks: deque[float] = deque(maxlen=_REMEMBERED)
        self._reported: deque[Trace] = deque(maxlen=_REMEMBERED)

    @property
    def cameras(self) -> list[Camera]:
        return [self._camera]

    def run(self, report: Report, stop: Event) -> None:
        pause = FIRST_RETRY
        while not stop.is_set():
            with closing(Feed(self._connect, self._camera, piped=not self.can_restart)) as feed:
                reception = Reception(feed, self._camera, self._breaks, stop)
                if had_pictures := reception.wait():
                    self._follow(reception, report)
            if stop.is_set():
                return
            cause = feed.failure or Reason("disconnected", "it sent no more")
            if self.can_restart and had_pictures and not feed.failure and reception.time == reception.start:
                cause, had_pictures = _SNAPSHOT, False
            if not (self.can_restart or had_pictures):
                raise GaitpipeError(
                    f"it holds no video that can be read ({feed.failure or 'it is empty'}). "
                    "Send a format that can be streamed, such as MPEG-TS or Matroska.",
                    "unreadable",
                )
            if not self.can_restart or (feed.is_file and had_pictures):
                ending = f"the video was cut off: {cause}." if feed.failure else "the video ended."
                self._camera.set_state(Reason(ENDED, ending))
                return
            if reception.time - reception.start > _SOUND_CONNECTION:
                pause = FIRST_RETRY
            wait = LOGIN_RETRY if cause.code == PASSWORD_REFUSED else pause
            problem = f"the connection was lost: {cause}" if had_pictures else cause
            self._camera.set_state(Reason(cause.code, f"{problem.rstrip('.')}. Reconnecting in {wait:g} s."))
            stop.wait(wait)
            pause = min(2 * pause, LONGEST_RETRY)

    def _follow(self, reception: Reception, report: Report) -> None:
        now = time.monotonic()
        self._first_frame = self._first_frame or now
        reception.start = max(now - self._first_frame, self._reached)
        # A gallery tells walks apart by their clip's digest and their times, which start again with each run.
        digest, camera = secrets.token_hex(), self._camera
        while reception.wait():
            for found in camera.pipeline.stream(reception):
                if not isinstance(found, Walk):
                    camera.count(found)
                elif not self._goes_on(Trace.of(found)):
                    report(
                        Pass(camera, replace(found, source=self.name, digest=digest), camera.portrait(found))
                    )
        self._reached = reception.time
        self._breaks.append(reception.time)

    def _goes_on(self, trace: Trace) -> bool:
        """Whether this is the rest of a pass that a break cut short, and that has been reported."""
        for earlier in self._reported:
            was_cut = any(
                abs(each - earlier.end) < _CUT_SHORT and each <= trace.start for each in self._breaks
            )
            if was_cut and earlier.mismatch(trace, paused=True) <= 1:
                self._reported.remove(earlier)
                self._reported.append(trace)
                return True
        self._reported.append(trace)
        return False
