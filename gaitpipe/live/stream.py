"""Watch a camera, a device or a pipe, and connect again whenever it is lost."""

import hashlib
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from threading import Event

from av.container import InputContainer

from ..errors import GaitpipeError
from ..pipeline import Pipeline
from ..stages.decode import UnreadableError
from ..stages.reason import StoppedError
from ..stages.walk import Walk
from .feed import Feed
from .reception import Reception
from .source import Report, Source

FIRST_RETRY = 1.0
LONGEST_RETRY = 30.0
"""Seconds before connecting again. The wait doubles with each failure."""
_SOUND_CONNECTION = 5.0
"""Seconds of footage after which a connection counts as having worked, and the wait starts afresh."""


@dataclass(frozen=True)
class Stream(Source):
    connect: Callable[[], InputContainer] = field(repr=False)
    piped: bool = False
    """A pipe can be read only once."""

    def run(self, pipeline: Pipeline, report: Report, stop: Event) -> None:
        def tell(code: str, message: str) -> None:
            report(self.notice(code, message))

        first_frame = None
        pause, reached = FIRST_RETRY, 0.0
        while not stop.is_set():
            with closing(Feed(self.connect, fps=pipeline.fps, piped=self.piped)) as feed:
                reception = Reception(feed, tell=tell, stop=stop)
                if had_pictures := reception.wait():
                    now = time.monotonic()
                    first_frame = first_frame or now
                    reception.start = max(now - first_frame, reached)
                    tell("connected", "connected.")
                    self._follow(reception, pipeline, report)
                    reached = reception.time
            if stop.is_set():
                return
            if self.piped and not had_pictures:
                raise GaitpipeError(
                    f"{self.name} holds no video that can be read ({feed.failure or 'it is empty'}). "
                    "Send a format that can be streamed, such as MPEG-TS or Matroska.",
                    "unreadable",
                )
            if self.piped or (feed.is_file and had_pictures):
                tell(
                    "ended",
                    f"the video was cut off ({feed.failure})." if feed.failure else "the video ended.",
                )
                return
            if reception.time - reception.start > _SOUND_CONNECTION:
                pause = FIRST_RETRY
            problem = "the connection was lost" if had_pictures else "it can't be opened"
            cause = feed.failure or "it sent no more"
            tell("disconnected", f"{problem} ({cause}). Reconnecting in {pause:g} s.")
            stop.wait(pause)
            pause = min(2 * pause, LONGEST_RETRY)

    def _follow(self, reception: Reception, pipeline: Pipeline, report: Report) -> None:
        # A gallery tells walks apart by their clip's digest and their times, which start again with each run.
        digest = hashlib.sha256(f"{self.name} {time.time_ns()}".encode()).hexdigest()
        while reception.wait():
            try:
                for found in pipeline.stream(pipeline.framing.of(reception)):
                    if isinstance(found, Walk):
                        found = replace(found, source=self.name, digest=digest)
                    report(found)
            except (StoppedError, UnreadableError) as error:
                # The settings don't suit this camera, and would suit it no better after another try.
                raise GaitpipeError(f"{self.name}: {error.reason}", error.reason.code) from None
