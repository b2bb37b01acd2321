"""A video with all that is needed to read it, and the part of it that one reading takes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from ...stages.decode import Footage
from ..camera import Camera
from .video import Video


@dataclass(frozen=True)
class Piece:
    video: Video
    camera: Camera
    label: str
    """Names its camera within the folder, and so the timeline of that camera's clock."""
    recorded: datetime | None
    after: tuple[Path, ...]
    """The videos that lead into it, on which its first frames may depend."""
    start: float = 0
    end: float = math.inf
    """Both in the video's own time."""
    offset: float = 0
    """The reading's time at the video's time 0."""

    def footage(self) -> Footage:
        pipeline = replace(self.camera.pipeline, start=self.start)
        return pipeline.open(self.video.path, after=self.after)

    def timelines(self) -> Iterator[tuple[str, float]]:
        """Yield each timeline on which a pass may come again, and its time at the reading's 0."""
        if self.recorded:
            yield self.label, self.recorded.timestamp() - self.offset
        # A date that rests on the last change shifts as a video grows, so each has its own too.
        yield self.video.timeline(), -self.offset
        # An undated one may have been renamed since.
        if not self.recorded:
            yield self.video.timeline(str(self.video.version)), -self.offset
