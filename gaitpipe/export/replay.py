"""Go through a clip again for the few frames worth showing, which are known only once its walks are."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..pipeline import Pipeline
from ..reports.pictures import close_up, overview, shown_index
from ..stages.arrays import Gray
from ..stages.decode import UnreadableError
from ..stages.frame import Frame
from ..stages.gait.refusal import Refusal
from ..stages.geometry import Box
from ..stages.reason import StoppedError
from ..stages.walk import Walk

SHOWN_REFUSALS = 3


def replay(path: Path, pipeline: Pipeline, *, bodies: bool) -> Iterator[Frame]:
    """The clip's frames. Without `bodies`, the costly search for them is left out: walks keep their masks."""
    if not bodies:
        pipeline = replace(pipeline, replacements={**pipeline.replacements, "bodies": iter})
    # The clip's outcome reports these already.
    with suppress(UnreadableError, StoppedError):
        yield from pipeline.frames(path)


def walk_views(walks: Sequence[Walk], frames: Iterator[Frame], *, exhaust: bool) -> list[dict[str, Gray]]:
    """For each walk, what the stages before its mask made of the frame at its `shown_index`."""
    views: list[dict[str, Gray]] = [{} for _ in walks]
    waiting: defaultdict[float, list[tuple[int, Box]]] = defaultdict(list)
    for number, walk in enumerate(walks):
        index = shown_index(walk)
        waiting[float(walk.times[index])].append((number, Box(*walk.boxes[index].tolist())))
    while (waiting or exhaust) and (frame := next(frames, None)):
        for number, box in waiting.pop(frame.time, []):
            views[number] = _views(frame, box)
    return views


def refusal_views(
    refusals: Sequence[Refusal], path: Path, pipeline: Pipeline
) -> list[tuple[Refusal | None, Gray]]:
    """The pictures that show the most telling refusals, or else the clip's first picture."""
    shown = list(refusals[:SHOWN_REFUSALS])
    pictures: dict[Refusal, Gray] = {}
    for decoded in replace(pipeline, threads=1).open(path):
        if not shown:
            return [(None, overview(decoded.picture))]
        for refusal in shown:
            if refusal not in pictures and decoded.time >= refusal.moment:
                pictures[refusal] = overview(decoded.picture, Box(*refusal.box))
        if pictures.keys() == set(shown):
            break
    return [(refusal, pictures[refusal]) for refusal in shown if refusal in pictures]


def _views(frame: Frame, in_source: Box) -> dict[str, Gray]:
    box = in_source.mapped(1, -frame.origin[0], -frame.origin[1]).mapped(1 / frame.scale)
    full = frame.picture.full
    views = {"frame": overview(full, box)}
    if frame.background is not None:
        for name, picture in frame.views().items():
            if name != "bodies":
                views[name] = close_up(picture, box.mapped(len(picture) / len(full)))
    return views
