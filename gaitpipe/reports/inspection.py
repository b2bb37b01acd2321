"""The page that shows, for each clip of an export, what was seen and what was made of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np
from markupsafe import Markup

from ..pipeline import Outcome
from ..stages.arrays import Gray
from ..stages.frame import Frame
from ..stages.gait.refusal import Refusal
from ..stages.geometry import Box
from ..stages.walk import Walk
from .page import picture_uri, render, write_page
from .pictures import (
    close_up,
    ellipse_picture,
    energy_image,
    loop_strip,
    overview,
    shown_frames,
    shown_index,
    shown_poses,
    zoomed,
)

DETAIL_BYTES = 12_000_000
"""Once the page is this large, further walks are shown in brief."""
MOST_REFUSALS = 3
"""Of a clip without a walk, only the most prominent are pictured."""


@dataclass(frozen=True)
class ClipPictures:
    """Pictures are data URIs, which are small enough to pass between processes and to keep."""

    walks: Sequence[dict[str, object]] = ()
    refusals: Sequence[tuple[Refusal | None, dict[str, str]]] = ()


def clip_pictures(outcome: Outcome, frames: Iterable[Frame]) -> ClipPictures:
    """Picture a clip's walks, or else its refusals, or else the frame in which most moved.

    They are shown in the stages' `frames`, if there are any.
    """
    if outcome.walks:
        shown = shown_frames(outcome.walks, frames)
        views = {walk: _close_ups(frame, box) for walk, frame, box in shown}
        walks = [_walk_pictures(walk, views.get(walk, {})) for walk in outcome.walks]
        return ClipPictures(walks=walks)

    if outcome.refusals:
        refusals = outcome.refusals[:MOST_REFUSALS]
        seen = {each: _overviews(frame, box) for each, frame, box in shown_frames(refusals, frames)}
        return ClipPictures(refusals=[(each, seen[each]) for each in refusals if each in seen])

    busiest = max(frames, key=_motion, default=None)
    if busiest is None:
        return ClipPictures()
    return ClipPictures(refusals=[(None, _overviews(busiest))])


class InspectionPage:
    """Keeps only the HTML of the clips that it is given, not their walks."""

    def __init__(self) -> None:
        self._sections: list[Markup] = []
        self._refused: list[tuple[int, str]] = []
        """The number and the source of each clip without a walk."""
        self._size = 0
        self._walks = 0
        self._in_brief = 0

    def add(self, outcome: Outcome, pictures: ClipPictures, folders: Sequence[PurePath]) -> None:
        number = len(self._sections) + 1
        brief = self._size >= DETAIL_BYTES
        section = render(
            "inspection_clip.html",
            number=number,
            outcome=outcome,
            walks=list(zip(outcome.walks, pictures.walks, folders, strict=True)),
            refusals=pictures.refusals[:1] if brief else pictures.refusals,
            brief=brief,
        )
        self._sections.append(section)
        self._size += len(section)
        self._walks += len(outcome.walks)
        if brief:
            self._in_brief += len(outcome.walks)
        if not outcome.walks:
            self._refused.append((number, outcome.source))

    def write(self, path: Path) -> None:
        write_page(
            path,
            "inspection.html",
            sections=self._sections,
            refused=self._refused,
            walks=self._walks,
            in_brief=self._in_brief,
        )


def _in_full(frame: Frame, in_source: Box) -> Box:
    """Map a box from the source video to the frame's `full` picture, which is cut and scaled."""
    left, top = frame.origin
    return in_source.mapped(1, -left, -top).mapped(1 / frame.scale)


def _close_ups(frame: Frame, in_source: Box) -> dict[str, Gray]:
    """What the stages before the mask made of a walker, by the name of each."""
    box = _in_full(frame, in_source)
    full = frame.picture.full
    views = {"frame": overview(full, box)}
    if frame.background is not None:
        for name, picture in frame.views().items():
            if name != "bodies":
                views[name] = close_up(picture, box.mapped(len(picture) / len(full)))
    return views


def _overviews(frame: Frame, in_source: Box | None = None) -> dict[str, str]:
    """What each stage made of a whole frame, since the fault may lie outside the box."""
    views = frame.views()
    box = None if in_source is None else _in_full(frame, in_source)
    pictures = {"frame": overview(views.pop("gray"), box)}
    pictures |= {name: overview(picture) for name, picture in views.items()}
    return _as_uris(pictures)


def _motion(frame: Frame) -> int:
    return 0 if frame.motion is None else int(np.count_nonzero(frame.motion))


def _walk_pictures(walk: Walk, views: dict[str, Gray]) -> dict[str, object]:
    from .plots import width_plot  # It loads Matplotlib.

    index = shown_index(walk)
    mask = walk.masks[index]
    height, width = mask.shape
    stages = views | {"mask": close_up(mask, Box(0, 0, width, height))}
    apart, together = (zoomed(ellipse_picture(pose), 1 / 3) for pose in shown_poses(walk))
    sway = walk.heading != "sideways"
    chart = width_plot(walk.times, walk.silhouettes, walk.phase, sway=sway, dpi=100)
    return {
        "moment": float(walk.times[index]),
        "stages": _as_uris(stages),
        "loop": picture_uri(loop_strip(walk), lossy=True),
        "gei": picture_uri(energy_image(walk)),
        "poses": _as_uris({"Feet apart": apart, "Feet together": together}),
        "chart": picture_uri(chart, lossy=True),
    }


def _as_uris(pictures: dict[str, Gray]) -> dict[str, str]:
    return {name: picture_uri(picture, lossy=True) for name, picture in pictures.items()}
