"""Go through a clip again for the few frames worth showing, which are known only once its walks are."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..pipeline import Pipeline
from ..reports.pictures import close_up, overview, shown_frames
from ..stages.arrays import Gray
from ..stages.decode import UnreadableError
from ..stages.frame import Frame
from ..stages.geometry import Box
from ..stages.reason import StoppedError
from ..stages.walk import Walk


def replay(path: Path, pipeline: Pipeline, *, bodies: bool) -> Iterator[Frame]:
    """The clip's frames. Without `bodies`, the costly search for them is left out: walks keep their masks."""
    if not bodies:
        pipeline = replace(pipeline, replacements={**pipeline.replacements, "bodies": iter})
    # The clip's outcome reports these already.
    with suppress(UnreadableError, StoppedError):
        yield from pipeline.frames(path)


def walk_views(walks: Sequence[Walk], frames: Iterator[Frame]) -> list[dict[str, Gray]]:
    """For each walk, what the stages before its mask made of the frame that is shown of it."""
    views = {walk: _views(frame, box) for walk, frame, box in shown_frames(walks, frames)}
    return [views.get(walk, {}) for walk in walks]


def _views(frame: Frame, in_source: Box) -> dict[str, Gray]:
    box = in_source.mapped(1, -frame.origin[0], -frame.origin[1]).mapped(1 / frame.scale)
    full = frame.picture.full
    views = {"frame": overview(full, box)}
    if frame.background is not None:
        for name, picture in frame.views().items():
            if name != "bodies":
                views[name] = close_up(picture, box.mapped(len(picture) / len(full)))
    return views
