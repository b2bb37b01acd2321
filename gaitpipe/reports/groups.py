"""The page that shows each group of walks, so that someone can say whose it is."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from ..stages.arrays import Gray
from ..stages.walk import Walk
from .page import picture_uri, write_page
from .pictures import LOOP_FRAMES, loop_strip

MOST_SHOWN = 48
"""Walks of one group. Each adds about 6 kB to the page."""
MOST_SCENES = 4
"""Of one group. Each means decoding a part of its video again."""


class _Shown(NamedTuple):
    source: str
    start: float
    end: float
    time: str | None
    direction: str
    period: float
    loop: str
    scene: str | None


class GroupsPage:
    """Is given one walk at a time, and keeps only small pictures of it."""

    def __init__(self, ungrouped_folder: str) -> None:
        self._ungrouped_folder = ungrouped_folder
        self._shown: defaultdict[str | None, list[_Shown]] = defaultdict(list)
        self._sizes: Counter[str | None] = Counter()

    def wants_scene(self, group: str | None) -> bool:
        return group is not None and self._sizes[group] < MOST_SCENES

    def add(self, group: str | None, walk: Walk, scene: Gray | None = None) -> None:
        self._sizes[group] += 1
        if self._sizes[group] <= MOST_SHOWN:
            loop = picture_uri(loop_strip(walk), lossy=True)
            photograph = None if scene is None else picture_uri(scene, lossy=True)
            facts = walk.source, walk.start, walk.end, walk.time, walk.direction, walk.period
            self._shown[group].append(_Shown(*facts, loop, photograph))

    def write(self, path: Path) -> None:
        write_page(
            path,
            "groups.html",
            groups=sorted(filter(None, self._sizes), key=lambda name: (len(name), name)),
            shown=self._shown,
            sizes=self._sizes,
            ungrouped_folder=self._ungrouped_folder,
            loop_frames=LOOP_FRAMES,
        )
