"""The part of a video that one reading takes, with all that is needed to read it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ...stages.decode import Footage
from ..camera import Camera
from .video import Video


class Timeline(NamedTuple):
    """A time axis on which walks can be compared."""

    name: str
    origin: float
    """Its time at the reading's time 0."""


@dataclass(frozen=True)
class Excerpt:
    """A video with its camera and its date. It is the whole video unless a reading narrows it."""

    video: Video
    camera: Camera
    label: str
    """Names its camera within the folder, and so the timeline of that camera's clock."""
    recorded: datetime | None
    """When the video began."""
    preceding: tuple[Path, ...]
    """The videos that lead into it, on which its first frames may depend."""
    start: float = 0
    end: float = math.inf
    """Both in the video's own time."""
    offset: float = 0
    """The reading's time at the video's time 0."""

    def footage(self) -> Footage:
        """Open the video at the excerpt's start."""
        pipeline = replace(self.camera.pipeline, start=self.start)
        return pipeline.open(self.video.path, after=self.preceding)

    def timelines(self) -> Iterator[Timeline]:
        """Yield each timeline on which one of its walks may be found again, the best first."""
        if self.recorded:
            yield Timeline(self.label, self.recorded.timestamp() - self.offset)
        # A date that rests on the last change shifts as a video grows. Its own seconds don't.
        yield Timeline(self.video.timeline(), -self.offset)
        # An undated video that is renamed can still be known by its size and its last change.
        if not self.recorded:
            version = self.video.version
            name = f"{version.size} {version.modified}"
            yield Timeline(self.video.timeline(name), -self.offset)
