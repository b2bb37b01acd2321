"""Give each clip a place in the export: its own, and the same one in every run."""

import glob
import json
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

import numpy as np

from ..errors import GaitpipeError
from ..inputs import EXPORTED_WALK, Clip, content_digest
from ..output.files import check_replaceable, write_text
from ..output.folders import Folders, location, mirrored
from ..output.manifest import REGISTER
from ..stages.decode import UnreadableError
from ..stages.walk import Walk
from ..walkfile import WalkFormatError, load_walk

Layout = Literal["walks", "opengait"]

_VIEWS = {"toward": ("000", "045"), "sideways": ("090", "090"), "away": ("180", "135")}
"""Degrees, as CASIA-B counts them, for a straight and a slanting path."""
_SLANTING_STRIDE = 0.3
"""Body heights a cycle across the picture. Frontal walks show under 0.15, and diagonal ones over 0.5."""
_CASIA_B_VIDEO = re.compile(r"(\d{3})-([a-z]{2}-\d{2})-(\d{3})")


@dataclass(frozen=True)
class Place:
    home: PurePosixPath
    """Relative to the export. For opengait it is subject/type, and the view if the input names one."""
    layout: Layout

    def walk_folders(self, walks: Sequence[Walk]) -> list[PurePosixPath]:
        if self.layout == "walks":
            return [self.home / f"walk-{number}" for number in range(1, len(walks) + 1)]
        subject, kind, *view = self.home.parts
        return [
            PurePosixPath(subject, kind if number == 1 else f"{kind}+{number}", *view or [_view(walk)])
            for number, walk in enumerate(walks, start=1)
        ]

    def earlier_folders(self, out: Path) -> list[Path]:
        """The walk folders that are there now."""
        if self.layout == "walks":
            return sorted((out / self.home).glob("walk-[0-9]*/"))
        subject, kind, *view = self.home.parts
        kinds = [out / subject / kind, *(out / subject).glob(f"{glob.escape(kind)}+[0-9]*")]
        names = view or sorted({name for pair in _VIEWS.values() for name in pair})
        return [each / name for each in kinds for name in names if (each / name).is_dir()]


class Places:
    """The home of each clip in an export, which its register remembers from run to run."""

    def __init__(self, out: Path, layout: Layout, *, reserved: str) -> None:
        self._out, self._layout = out, layout
        self._sources = self._read_register()
        """The location of the clip in each home."""
        self._folders = Folders(self._sources, self._came_from, may_nest=False, reserved=[reserved])

    def claim(self, clips: Iterable[Clip]) -> dict[Clip, Place]:
        """Place the clips, but for the export's own walks, which a search of the output folder finds."""
        own = {os.path.realpath(folder) for home in self._sources for folder in self._walk_folders(home)}
        clips = list(clips)
        new = [clip for clip in clips if not _is_among(clip.path, own)]
        if clips and not new:
            raise GaitpipeError(f"These walks are the export in {self._out}. Choose another output folder.")
        homes = {source: home for home, source in self._sources.items()}
        wish = mirrored if self._layout == "walks" else _subject_and_type
        places = {}
        for clip in new:
            home = self._folders.claim(clip, homes.get(location(clip)) or wish(clip))
            self._sources[home], places[clip] = location(clip), Place(home, self._layout)
        register = {source: home.as_posix() for home, source in self._sources.items()}
        write_text(self._out / REGISTER, json.dumps({"layout": self._layout, "homes": register}, indent=1))
        return places

    def vacated(self) -> dict[tuple[str, float], Place]:
        """The places of clips that have gone, by the digest and start of their first walk."""
        places = {}
        for home in self._folders.vacated():
            with suppress(WalkFormatError):
                if walks := [load_walk(folder / EXPORTED_WALK) for folder in self._walk_folders(home)]:
                    places[walks[0].digest, min(walk.start for walk in walks)] = Place(home, self._layout)
        return places

    def _walk_folders(self, home: PurePosixPath) -> list[Path]:
        return Place(home, self._layout).earlier_folders(self._out)

    def _came_from(self, home: PurePosixPath, clip: Clip) -> bool:
        if not (folders := self._walk_folders(home)):
            return True  # There is nothing to lose in a home without walks.
        try:
            digest = load_walk(folders[0] / EXPORTED_WALK).digest
            stored = clip.path / EXPORTED_WALK if clip.path.is_dir() else clip.path
            return digest == content_digest(clip.path) or digest == load_walk(stored).digest
        except (UnreadableError, WalkFormatError):
            return False

    def _read_register(self) -> dict[PurePosixPath, str]:
        file = self._out / REGISTER
        check_replaceable(file)
        if not file.exists():
            return {}
        register = json.loads(file.read_bytes())
        if register["layout"] != self._layout:
            raise GaitpipeError(
                f"{self._out} holds an export in the {register['layout']} layout. "
                "Use that layout, or choose another output folder."
            )
        sources = {PurePosixPath(home): source for source, home in register["homes"].items()}
        # An export may have come from elsewhere, and must not lead anything to be written outside it.
        return {home: source for home, source in sources.items() if _stays_inside(home)}


def _view(walk: Walk) -> str:
    left, _, width, height = walk.boxes.T
    middle, scale = left + width / 2, np.median(height)
    stride, _ = line = np.polyfit(walk.phase, middle / scale, 1)
    # A box that only jumps to and fro goes nowhere.
    jitter = np.std(middle / scale - np.polyval(line, walk.phase))
    return _VIEWS[walk.heading][bool(abs(stride) - 3 * jitter / walk.cycles > _SLANTING_STRIDE)]


def _subject_and_type(clip: Clip) -> PurePosixPath:
    parts = mirrored(clip).parts
    if named := _CASIA_B_VIDEO.fullmatch(parts[-1]):
        return PurePosixPath(*named.groups())
    # A plus sign marks a clip's later walks.
    subject, *rest = parts[0], *(part.replace("+", "_") for part in parts[1:])
    if len(rest) == 2 and re.fullmatch(r"[0-9]{2,3}", rest[1]):
        return PurePosixPath(subject, *rest)
    return PurePosixPath(subject, "-".join(rest) or "walk")


def _is_among(path: Path, folders: set[str]) -> bool:
    return os.path.realpath(path.parent if path.name == EXPORTED_WALK else path) in folders


def _stays_inside(home: PurePosixPath) -> bool:
    return bool(home.parts) and not Path(home).anchor and ".." not in Path(home).parts
