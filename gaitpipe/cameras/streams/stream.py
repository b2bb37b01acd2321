"""Watch a camera, a device or a pipe, and connect again whenever it is lost."""

import math
import secrets
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from threading import Event

from ...errors import GaitpipeError
from ...stages.decode import DecodedFrame, Footage
from ...stages.decode.continuity import Continuity
from ...stages.decode.video.timestamps import Clock, Stamped, timed
from ...stages.reason import Reason
from ...stages.walk import Walk
from ..camera import RATE_ASSUMED, Camera
from ..inbox import CameraWalk, Inbox
from ..memory import give_back_memory
from ..status import ENDED
from ..trajectory import Trace
from . import receiver as feeds
from .login import PASSWORD_REFUSED

FIRST_RETRY, LONGEST_RETRY = 1.0, 30.0
"""Seconds before connecting again. The wait doubles with each failure."""
LOGIN_RETRY = 900.0
"""Seconds before a refused password is tried again. Cameras lock a computer out after a few tries."""
_SOUND_CONNECTION = 5.0
"""Seconds of footage after which a connection counts as having worked, and the wait starts afresh."""
_CUT_SHORT = 1.5
"""Seconds. A walk that ends within this of a break in the footage may go on after it."""
_REMEMBERED = 24
BUSY_STALL = 8.0
"""Seconds to wait for a stalled camera in which somebody was moving, before their walk is judged as it is."""
BEHIND = 3.0
"""Seconds of delay beyond which frames are left out, so as to catch up without losing whole walks."""
_THINNED_STEP = 0.095
"""Seconds from frame to frame meanwhile. Gait can still be read at that rate."""
_FIRST_RUSH = 0.1
"""Seconds within which the frames that FFmpeg read while opening the stream all seem to arrive."""
_FIRST_BURST = 3.0
"""Seconds of footage that a live pipe may hold at the start, and then seem to be a recording."""
_STOP_CHECK = 0.2
"""Seconds."""
_SNAPSHOT = Reason(
    "not_video",
    "it sends a single still picture (a snapshot), not a video. Give its MJPEG or RTSP stream",
)


class Stream:
    def __init__(self, camera: Camera, connect: feeds.Connect, *, piped: bool = False) -> None:
        self.name, self.cameras, self.can_restart = camera.name, [camera], not piped
        self._camera, self._connect = camera, connect
        self._first_frame = self._reached = 0.0
        self._breaks: deque[float] = deque(maxlen=_REMEMBERED)
        self._reported: deque[Trace] = deque(maxlen=_REMEMBERED)

    def run(self, inbox: Inbox) -> None:
        """Report each pass until the stream ends for good or is asked to stop."""
        stop, pause, password_worked = inbox.stop, FIRST_RETRY, False
        while not stop.is_set():
            with closing(
                feeds.Feed(self._connect, self._camera, piped=not self.can_restart)
            ) as feed:
                reception = Reception(feed, self._camera, self._breaks, stop)
                if had_pictures := reception.wait():
                    self._follow(reception, inbox)
            if stop.is_set():
                return
            cause = feed.failure or Reason("disconnected", "it sent no more")
            if (
                self.can_restart
                and had_pictures
                and not feed.failure
                and reception.time == reception.start
            ):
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
            wait, password_worked = pause, password_worked or had_pictures
            if cause.code == PASSWORD_REFUSED:
                # A camera that is starting up may refuse the right password, so that gets one more try.
                wait, password_worked = LONGEST_RETRY if password_worked else LOGIN_RETRY, False
            problem = f"the connection was lost: {cause}" if had_pictures else cause
            self._camera.set_state(
                Reason(cause.code, f"{problem.rstrip('.')}. Reconnecting in {wait:g} s.")
            )
            stop.wait(wait)
            pause = min(2 * pause, LONGEST_RETRY)

    def _follow(self, reception: "Reception", inbox: Inbox) -> None:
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
                    walk = replace(found, source=self.name, digest=digest)
                    inbox.report(CameraWalk(camera, walk, camera.portrait(walk)))
        self._reached = reception.time
        self._breaks.append(reception.time)

    def _goes_on(self, trace: Trace) -> bool:
        """Whether this is the rest of a pass that a break cut short, and that has been reported."""
        breaks = [each for each in self._breaks if each <= trace.start]
        cut = (
            each for each in self._reported if any(abs(at - each.end) < _CUT_SHORT for at in breaks)
        )
        if beginning := next(
            (each for each in cut if each.mismatch(trace, paused=True) <= 1), None
        ):
            self._reported.remove(beginning)
        self._reported.append(trace)
        return beginning is not None


class Reception(Footage):
    """Each iteration gives the next stretch, in the camera's framing. Times go on from one to the next."""

    def __init__(self, feed: feeds.Feed, camera: Camera, breaks: deque[float], stop: Event) -> None:
        """`breaks` gets the time of the last frame before each stall or loss of packets."""
        self._feed, self._camera, self._breaks, self._stop = feed, camera, breaks, stop
        self._decoding: Iterator[Stamped] = iter(())
        self._next: Stamped | None = None
        self._clock: Clock | None = None
        self._arrived = 0.0
        self._flushed = False
        self.start = self.time = 0.0
        """The time to give the first frame, and that of the latest."""

    def wait(self, patience: float = math.inf) -> bool:
        """Return whether there is another picture, once that is known or no packet comes for `patience`."""
        since = time.monotonic()
        while not self._stop.is_set():
            self._next = self._next or next(self._decoding, None)
            if self._next or self._flushed:
                return self._next is not None
            if arrival := self._feed.take(_STOP_CHECK):
                if self._arrived and arrival.moment - self._arrived > feeds.STALL:
                    self._breaks.append(self.time)
                self._arrived, since = arrival.moment, time.monotonic()
                self._decoding = self._feed.track.pictures(arrival.packet)
            elif self._feed.exhausted:
                self._flushed = True
                self._decoding = self._feed.track.pictures(None) if self._arrived else iter(())
            elif time.monotonic() - since > patience:
                break
        return False

    def __iter__(self) -> Iterator[DecodedFrame]:
        self._clock = self._clock or Clock(interval=self._feed.track.interval)
        reshape, passed = self._camera.pipeline.framing.reshaper(), -math.inf
        for decoded in timed(self._pictures(), self._clock):
            self.time = self.start + decoded.time
            recorded = self.recorded = self._date()
            is_live = not (self._feed.is_recording or self._feed.ended)
            if is_live and self.time - passed < _THINNED_STEP and self._feed.delay > BEHIND:
                self._camera.warn(feeds.FALLING_BEHIND)
                continue
            if (
                self._feed.is_recording
                and not self._feed.track.rate_known
                and decoded.time > _FIRST_BURST
            ):
                self._camera.warn(RATE_ASSUMED)
            passed, frame = self.time, reshape(decoded._replace(time=self.time))
            self._camera.see(frame, recorded and recorded + timedelta(seconds=self.time))
            give_back_memory()
            yield frame

    def _pictures(self) -> Iterator[Stamped]:
        continuity, shape = Continuity(), None
        while self.wait(feeds.STALL) or (continuity.moving and self.wait(BUSY_STALL - feeds.STALL)):
            assert self._next is not None
            stamp, picture, chroma = self._next
            if picture.shape != (shape := shape or picture.shape):
                size = f"{picture.shape[1]}x{picture.shape[0]}"
                self._camera.warn(Reason("size_changed", f"the picture is now {size}."))
                return
            self._next = None
            continuity.see(picture)
            yield Stamped(self._arrived if self._is_timed_by_arrival() else stamp, picture, chroma)

    def _is_timed_by_arrival(self) -> bool:
        """That is so of a live stream that has neither timestamps nor a rate, as MJPEG."""
        feed = self._feed
        return not (
            feed.track.rate_known or feed.is_recording or self._arrived < feed.opened + _FIRST_RUSH
        )

    def _date(self) -> datetime | None:
        """Return when time 0 was. A camera's clock drifts, so a live picture is dated by its arrival."""
        if self._feed.is_recording and self._feed.created:
            return self._feed.created - timedelta(seconds=self.start)
        if self._feed.is_file or (self._feed.is_recording and self.recorded):
            return self.recorded
        age = time.monotonic() - self._arrived + self._feed.track.held
        return datetime.now().astimezone() - timedelta(seconds=age + self.time)
