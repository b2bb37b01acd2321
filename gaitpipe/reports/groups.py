"""The page that shows each group of walks, so that someone can say whose it is.

Its pictures lie in each group's own folder, so that deleting someone's folder deletes them too.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from ..inputs import UNGROUPED
from ..output.files import clear_ours, write_bytes
from ..stages.arrays import Gray
from ..stages.decode import DecodedFrame
from ..stages.walk import Walk
from .page import write_page
from .pictures import encoded, loop_strip, scene_pictures

MOST_SHOWN = 48
"""The most walks that are shown of one group. Each takes about 5 kB."""
MOST_SCENES = 4
"""The most that are shown in their scene. Each means decoding a part of its video again."""
_PICTURES = ".pictures"
"""The folder is hidden, or its pictures would be taken for the frames of a clip."""
_FACTS = ("source", "start", "end", "time", "direction", "period")


class GroupsPage:
    """Is given one walk at a time, and keeps only small pictures of it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        for earlier in list(path.parent.glob(f"*/{_PICTURES}")):
            clear_ours(earlier, "*.webp")
            clear_ours(earlier.parent)
        self._shown: defaultdict[str, list[dict[str, object]]] = defaultdict(list)
        self._sizes: Counter[str] = Counter()

    def add(self, folder: str, walk: Walk, footage: Iterable[DecodedFrame]) -> None:
        """With `footage`, a group's first walks are shown in their scene too."""
        self._sizes[folder] += 1
        if self._sizes[folder] > MOST_SHOWN:
            return
        shown = {key: getattr(walk, key) for key in _FACTS}
        shown["loop"] = self._save(folder, "cycle", loop_strip(walk))
        if folder != UNGROUPED and self._sizes[folder] <= MOST_SCENES:
            scene = scene_pictures([walk], footage).get(walk)
            if scene is not None:
                shown["scene"] = self._save(folder, "scene", scene)
        self._shown[folder].append(shown)

    def write(self) -> None:
        # Shorter names come first, so that group 10 follows group 9. The ungrouped come last.
        folders = sorted(self._shown, key=lambda name: (name == UNGROUPED, len(name), name))
        shown = {folder: self._shown[folder] for folder in folders}
        write_page(self._path, "groups.html", shown=shown, sizes=self._sizes, ungrouped=UNGROUPED)

    def _save(self, folder: str, kind: str, picture: Gray) -> str:
        """Return the picture's address, relative to the page."""
        place = f"{folder}/{_PICTURES}/{kind}-{self._sizes[folder]}.webp"
        write_bytes(self._path.parent / place, encoded(picture, "WEBP"))
        return quote(os.fsencode(place))
