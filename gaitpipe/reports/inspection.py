"""The page that shows, for each clip of an export, what was seen and what was made of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from markupsafe import Markup

from ..pipeline import Outcome
from ..stages.arrays import Gray
from ..stages.gait.refusal import Refusal
from ..stages.geometry import Box
from ..stages.templates.ellipses import Ellipse, key_poses, seven_ellipses
from ..stages.walk import Walk
from .cycle_chart import CycleChart
from .page import picture_uri, render, write_page
from .pictures import LOOP_FRAMES, close_up, energy_image, loop_strip, shown_index

DETAIL_BYTES = 12_000_000
"""Once the page is this large, further walks are shown in brief."""


@dataclass(frozen=True)
class Pose:
    name: str
    picture: str
    ellipses: dict[str, Ellipse]


@dataclass(frozen=True)
class WalkPictures:
    """Pictures are data URIs, which are small enough to pass between processes and to keep."""

    moment: float
    stages: dict[str, str]
    loop: str
    gei: str
    poses: list[Pose]
    chart: CycleChart


@dataclass(frozen=True)
class ClipPictures:
    walks: Sequence[WalkPictures] = ()
    refusals: Sequence[tuple[Refusal | None, str]] = ()


def clip_pictures(
    walks: Sequence[Walk], views: Sequence[dict[str, Gray]], refusals: Sequence[tuple[Refusal | None, Gray]]
) -> ClipPictures:
    """`views` holds each walk's earlier stages, by name, if it came from footage."""
    return ClipPictures(
        [_walk_pictures(walk, stages) for walk, stages in zip(walks, views, strict=True)],
        [(refusal, picture_uri(picture, lossy=True)) for refusal, picture in refusals],
    )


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
            loop_frames=LOOP_FRAMES,
        )


def _walk_pictures(walk: Walk, views: dict[str, Gray]) -> WalkPictures:
    index = shown_index(walk)
    mask = walk.masks[index]
    stages = views | {"mask": close_up(mask, Box(0, 0, mask.shape[1], mask.shape[0]))}
    steps = key_poses(walk.silhouettes, walk.phase)
    poses = zip(("Feet apart", "Feet together"), steps[len(steps) // 2], strict=True)
    return WalkPictures(
        moment=float(walk.times[index]),
        stages={name: picture_uri(picture, lossy=True) for name, picture in stages.items()},
        loop=picture_uri(loop_strip(walk), lossy=True),
        gei=picture_uri(energy_image(walk)),
        poses=[Pose(name, picture_uri(pose, lossy=True), seven_ellipses(pose)) for name, pose in poses],
        chart=CycleChart.of(walk),
    )
