"""The page that shows each group of walks, so that someone can say whose it is.

Its pictures lie in each group's own folder, so that deleting the folder of someone deletes them too.
"""

import os
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from PIL import Image

from ..output.files import clear_ours, writing
from ..stages.arrays import Gray
from ..stages.walk import Walk
from .page import write_page
from .pictures import LOOP_FRAMES, loop_strip

MOST_SHOWN = 48
"""Walks of one group. Each takes about 5 kB."""
MOST_SCENES = 4
"""Of one group. Each means decoding a part of its video again."""
_PICTURES = ".pictures"
"""Hidden, or they would be taken for the frames of a clip."""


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

    def __init__(self, path: Path, ungrouped_folder: str) -> None:
        self._path, self._ungrouped_folder = path, ungrouped_folder
        for earlier in list(path.parent.glob(f"*/{_PICTURES}")):
            clear_ours(earlier, "*.webp")
            clear_ours(earlier.parent)
        self._shown: defaultdict[str | None, list[_Shown]] = defaultdict(list)
        self._sizes: Counter[str | None] = Counter()

    def wants_scene(self, group: str | None) -> bool:
        return group is not None and self._sizes[group] < MOST_SCENES

    def add(self, group: str | None, walk: Walk, scene: Gray | None = None) -> None:
        self._sizes[group] += 1
        if self._sizes[group] <= MOST_SHOWN:
            loop = self._save(group, "cycle", loop_strip(walk))
            photograph = None if scene is None else self._save(group, "scene", scene)
            facts = walk.source, walk.start, walk.end, walk.time, walk.direction, walk.period
            self._shown[group].append(_Shown(*facts, loop, photograph))

    def write(self) -> None:
        write_page(
            self._path,
            "groups.html",
            groups=sorted(filter(None, self._sizes), key=lambda name: (len(name), name)),
            shown=self._shown,
            sizes=self._sizes,
            ungrouped_folder=self._ungrouped_folder,
            loop_frames=LOOP_FRAMES,
        )

    def _save(self, group: str | None, kind: str, picture: Gray) -> str:
        """Return the picture's address, relative to the page."""
        place = f"{group or self._ungrouped_folder}/{_PICTURES}/{kind}-{self._sizes[group]}.webp"
        with writing(self._path.parent / place) as draft:
            Image.fromarray(picture).save(draft, quality=70, method=2)
        return quote(os.fsencode(place))
