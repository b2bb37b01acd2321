"""The page that shows, for each clip of an export, what was seen and what was made of it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np
from markupsafe import Markup

from ..pipeline import Outcome
from ..stages.arrays import Gray
from ..stages.decode import Footage
from ..stages.frame import Frame
from ..stages.gait.cycle import leg_balance, leg_width
from ..stages.gait.refusal import Refusal
from ..stages.geometry import Box
from ..stages.templates.ellipses import key_poses, seven_ellipses
from ..stages.walk import Walk
from .page import picture_uri, render, write_page
from .pictures import (
    close_up,
    energy_image,
    loop_strip,
    overview,
    refusal_pictures,
    shown_frames,
    shown_index,
)

DETAIL_BYTES = 12_000_000
"""Once the page is this large, further walks are shown in brief."""
_MOST_POINTS = 600
_MOST_REFUSALS = 3


@dataclass(frozen=True)
class ClipPictures:
    """Pictures are data URIs, which are small enough to pass between processes and to keep."""

    walks: Sequence[dict[str, object]] = ()
    refusals: Sequence[tuple[Refusal | None, str]] = ()


def clip_pictures(outcome: Outcome, frames: Iterable[Frame], footage: Callable[[], Footage]) -> ClipPictures:
    """Walks are shown in the stages' `frames`, if there are any. Only a clip without a walk is opened."""
    if not outcome.walks:
        shown = refusal_pictures(outcome.refusals[:_MOST_REFUSALS], footage())
        return ClipPictures(refusals=[(refusal, picture_uri(each, lossy=True)) for refusal, each in shown])
    views = {walk: _views(frame, box) for walk, frame, box in shown_frames(outcome.walks, frames)}
    return ClipPictures([_walk_pictures(walk, views.get(walk, {})) for walk in outcome.walks])


class InspectionPage:
    """Keeps only the HTML of the clips that it is given, not their walks."""

    def __init__(self) -> None:
        self._sections: list[Markup] = []
        self._refused: list[tuple[int, str]] = []
        self._size = self._walks = self._in_brief = 0

    def add(self, outcome: Outcome, pictures: ClipPictures, folders: Sequence[PurePath]) -> None:
        number, brief = len(self._sections) + 1, self._size >= DETAIL_BYTES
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
        self._in_brief += brief * len(outcome.walks)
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


def _views(frame: Frame, in_source: Box) -> dict[str, Gray]:
    """What the stages before the mask made of a walker, by the name of each."""
    box = in_source.mapped(1, -frame.origin[0], -frame.origin[1]).mapped(1 / frame.scale)
    full = frame.picture.full
    views = {"frame": overview(full, box)}
    if frame.background is not None:
        for name, picture in frame.views().items():
            if name != "bodies":
                views[name] = close_up(picture, box.mapped(len(picture) / len(full)))
    return views


def _walk_pictures(walk: Walk, views: dict[str, Gray]) -> dict[str, object]:
    index = shown_index(walk)
    mask = walk.masks[index]
    stages = views | {"mask": close_up(mask, Box(0, 0, mask.shape[1], mask.shape[0]))}
    steps = key_poses(walk.silhouettes, walk.phase)
    poses = zip(("Feet apart", "Feet together"), steps[len(steps) // 2], strict=True)
    return {
        "moment": float(walk.times[index]),
        "stages": {name: picture_uri(picture, lossy=True) for name, picture in stages.items()},
        "loop": picture_uri(loop_strip(walk), lossy=True),
        "gei": picture_uri(energy_image(walk)),
        "poses": [(name, picture_uri(pose, lossy=True), seven_ellipses(pose)) for name, pose in poses],
        "chart": cycle_chart(walk),
    }


def cycle_chart(walk: Walk) -> dict[str, object]:
    """Lay out the legs' signal for SVG, from 0 to 100 rightward and downward.

    Its `path` is broken where frames were left out. `steps` are the double supports, and `cycles` the left
    and right of every other cycle.
    """
    signal = (leg_width if walk.heading == "sideways" else leg_balance)(walk.silhouettes)
    across = 100 * (walk.times - walk.start) / (walk.end - walk.start)
    down = 90 - 80 * (signal - signal.min()) / (np.ptp(signal) or 1)
    stride = math.ceil(len(across) / _MOST_POINTS)
    xs, ys = across[::stride], down[::stride]
    moves = np.where(np.diff(xs, prepend=-np.inf) > 3 * np.median(np.diff(xs)), "M", "L")
    first, last = walk.phase[[0, -1]]
    steps = np.arange(math.ceil(2 * first), math.floor(2 * last) + 1) / 2
    cycles = np.arange(math.floor(first), math.ceil(last), 2)[:, None] + np.array([0, 1])
    return {
        "path": "".join(map("{}{:.1f} {:.0f}".format, moves, xs, ys)),
        "steps": np.interp(steps, walk.phase, across).round(1).tolist(),
        "cycles": np.interp(cycles, walk.phase, across).round(1).tolist(),
    }
