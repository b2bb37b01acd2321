"""Give each clip a place in the export: its own, and the same one in every run."""

import glob
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from ..errors import GaitpipeError
from ..inputs import EXPORTED_WALK, Clip, content_digest, real_path
from ..output.files import check_replaceable, write_text
from ..output.folders import Folder, assign_folders, location, mirrored
from ..output.manifest import REGISTER
from ..stages.decode import UnreadableError
from ..stages.walk import Walk
from ..walkfile import WalkFormatError, load_walk

Layout = Literal["walks", "opengait"]
PAGE = "index.html"

_VIEWS = {"toward": ("000", "045"), "sideways": ("090", "090"), "away": ("180", "135")}
"""Degrees, as CASIA-B counts them, for a straight and a slanting path."""
_SLANTING_STRIDE = 0.3
"""Body heights a cycle across the picture. Frontal walks show under 0.15, and diagonal ones over 0.5."""
_CASIA_B_VIDEO = re.compile(r"(\d{3})-([a-z]{2}-\d{2})-(\d{3})")


@dataclass(frozen=True)
class Place:
    out: Path
    layout: Layout
    home: Folder
    """For opengait it is subject/type, and the view if the input names one."""

    @property
    def stages(self) -> Path:
        return self.out / self.home / "stages"

    def walk_folders(self, walks: Sequence[Walk]) -> list[Folder]:
        if self.layout == "walks":
            return [self.home / f"walk-{number}" for number in range(1, len(walks) + 1)]
        subject, kind, *view = self.home.parts
        return [
            Folder(subject, kind if number == 1 else f"{kind}+{number}", *view or [_view(walk)])
            for number, walk in enumerate(walks, start=1)
        ]

    def earlier_folders(self) -> list[Path]:
        """The walk folders that are there now."""
        if self.layout == "walks":
            return sorted((self.out / self.home).glob("walk-[0-9]*/"))
        subject, kind, *view = self.home.parts
        kinds = [
            self.out / subject / kind,
            *(self.out / subject).glob(f"{glob.escape(kind)}+[0-9]*"),
        ]
        names = view or sorted({name for pair in _VIEWS.values() for name in pair})
        return [each / name for each in kinds for name in names if (each / name).is_dir()]


def claim_places(
    clips: Sequence[Clip], out: Path, layout: Layout
) -> tuple[dict[Clip, Place], dict[tuple[str, float], Place]]:
    """Return each clip's place, and by the digest and start of their first walk, those of clips now gone."""
    sources, place = _read_register(out, layout), partial(Place, out.absolute(), layout)

    def came_from(home: Folder, clip: Clip) -> bool:
        if not (folders := place(home).earlier_folders()):
            return True  # There is nothing to lose in a home without walks.
        with suppress(UnreadableError, WalkFormatError):
            digest = load_walk(folders[0] / EXPORTED_WALK).digest
            stored = clip.path / EXPORTED_WALK if clip.path.is_dir() else clip.path
            return digest == content_digest(clip.path) or digest == load_walk(stored).digest
        return False

    # A search finds the export's own walks if the input is the output folder.
    own = {real_path(folder) for home in sources for folder in place(home).earlier_folders()}
    paths = {
        clip: clip.path.parent if clip.path.name == EXPORTED_WALK else clip.path for clip in clips
    }
    new = [clip for clip, path in paths.items() if real_path(path) not in own]
    if clips and not new:
        raise GaitpipeError(f"These walks are the export in {out}. Choose another output folder.")
    known = {source: home for home, source in sources.items()}
    wish = mirrored if layout == "walks" else _subject_and_type
    wanted = {clip: known.get(location(clip)) or wish(clip) for clip in new}
    homes, left = assign_folders(
        wanted, sources, came_from, may_nest=False, reserved=[Folder(PAGE)]
    )

    sources |= {home: location(clip) for clip, home in homes.items()}
    register = {source: str(home) for home, source in sources.items()}
    write_text(out / REGISTER, json.dumps({"layout": layout, "homes": register}, indent=1))
    vacated = {}
    for old in map(place, left):
        with suppress(WalkFormatError):
            if walks := [load_walk(folder / EXPORTED_WALK) for folder in old.earlier_folders()]:
                vacated[walks[0].digest, min(walk.start for walk in walks)] = old
    return {clip: place(home) for clip, home in homes.items()}, vacated


def _read_register(out: Path, layout: Layout) -> dict[Folder, str]:
    """The location of the clip in each home."""
    check_replaceable(file := out / REGISTER)
    if not file.exists():
        return {}
    register = json.loads(file.read_bytes())
    if register["layout"] != layout:
        raise GaitpipeError(
            f"{out} holds an export in the {register['layout']} layout. "
            "Use that layout, or choose another output folder."
        )
    # An export may have come from elsewhere, and must not lead anything to be written outside it.
    return {
        Folder(home): source
        for source, home in register["homes"].items()
        if _stays_inside(Path(home))
    }


def _view(walk: Walk) -> str:
    left, _, width, height = walk.boxes.T
    middle, scale = left + width / 2, np.median(height)
    stride, _ = line = np.polyfit(walk.phase, middle / scale, 1)
    # A box that only jumps to and fro goes nowhere.
    jitter = np.std(middle / scale - np.polyval(line, walk.phase))
    return _VIEWS[walk.heading][bool(abs(stride) - 3 * jitter / walk.cycles > _SLANTING_STRIDE)]


def _subject_and_type(clip: Clip) -> Folder:
    parts = mirrored(clip).parts
    if named := _CASIA_B_VIDEO.fullmatch(parts[-1]):
        return Folder(*named.groups())
    # A plus sign marks a clip's later walks.
    subject, *rest = parts[0], *(part.replace("+", "_") for part in parts[1:])
    if len(rest) == 2 and re.fullmatch(r"[0-9]{2,3}", rest[1]):
        return Folder(subject, *rest)
    return Folder(subject, "-".join(rest) or "walk")


def _stays_inside(home: Path) -> bool:
    return bool(home.parts) and not home.anchor and ".." not in home.parts
