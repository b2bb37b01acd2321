"""Give each clip a place in the export: its own, and the same one in every run.

A clip's *home* is the folder under which its walks go. A hidden *register* in the output folder
remembers which clip each home is for.
"""

import glob
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, Self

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

_STRAIGHT_VIEWS = {"toward": "000", "sideways": "090", "away": "180"}
_SLANTING_VIEWS = {"toward": "045", "sideways": "090", "away": "135"}
"""The view of each heading in degrees, as CASIA-B counts them."""
_ALL_VIEWS = sorted({*_STRAIGHT_VIEWS.values(), *_SLANTING_VIEWS.values()})
_SLANTING_STRIDE = 0.3
"""Body heights a cycle across the picture. Frontal walks show under 0.15, diagonal over 0.5."""
_CASIA_B_VIDEO = re.compile(r"(\d{3})-([a-z]{2}-\d{2})-(\d{3})")
"""Subject, type and view, as in 001-nm-01-090."""
_VIEW_NAME = re.compile(r"[0-9]{2,3}")


@dataclass(frozen=True)
class Place:
    """Where one clip's files go."""

    out: Path
    layout: Layout
    home: Folder
    """For opengait it is subject/type, and then the view if the input names one."""

    @property
    def stages(self) -> Path:
        return self.out / self.home / "stages"

    def walk_folders(self, walks: Sequence[Walk]) -> list[Folder]:
        """Return the folder for each of the clip's walks."""
        if self.layout == "walks":
            return [self.home / f"walk-{number}" for number in range(1, len(walks) + 1)]
        subject, kind = self.home.parts[:2]
        folders = []
        for number, walk in enumerate(walks, start=1):
            numbered_kind = kind if number == 1 else f"{kind}+{number}"
            folders.append(Folder(subject, numbered_kind, self._named_view or _view(walk)))
        return folders

    def earlier_folders(self) -> list[Path]:
        """Return the walk folders that are there now."""
        if self.layout == "walks":
            return sorted((self.out / self.home).glob("walk-[0-9]*/"))
        subject, kind = self.home.parts[:2]
        later_walks = (self.out / subject).glob(f"{glob.escape(kind)}+[0-9]*")
        views = [self._named_view] if self._named_view else _ALL_VIEWS
        folders = []
        for parent in [self.out / subject / kind, *later_walks]:
            folders += [parent / view for view in views if (parent / view).is_dir()]
        return folders

    @property
    def _named_view(self) -> str | None:
        """In the opengait layout, the view that the input names, if it names one."""
        parts = self.home.parts
        return parts[2] if len(parts) > 2 else None


class FirstWalk(NamedTuple):
    """Knows a clip's walks again under any name: by the clip's digest, and when they begin."""

    digest: str
    start: float

    @classmethod
    def of(cls, walks: Sequence[Walk]) -> Self:
        return cls(walks[0].digest, min(walk.start for walk in walks))


def claim_places(
    clips: Sequence[Clip], out: Path, layout: Layout
) -> tuple[dict[Clip, Place], dict[FirstWalk, Place]]:
    """Give each clip a place, and write that into the register.

    Returns:
        Each clip's place, and the places of earlier clips that have gone, by the walks in them.
    """
    sources = _read_register(out, layout)
    place_of = partial(Place, out.absolute(), layout)

    new_clips = _not_exported_walks(clips, [place_of(home) for home in sources])
    if clips and not new_clips:
        raise GaitpipeError(f"These walks are the export in {out}. Choose another output folder.")

    def came_from(home: Folder, clip: Clip) -> bool:
        return _may_be_of(place_of(home), clip)

    known_homes = {source: home for home, source in sources.items()}
    new_home = mirrored if layout == "walks" else _opengait_home
    wanted = {clip: known_homes.get(location(clip)) or new_home(clip) for clip in new_clips}
    homes, vacated = assign_folders(
        wanted, sources, came_from, may_nest=False, reserved=[Folder(PAGE)]
    )

    sources |= {home: location(clip) for clip, home in homes.items()}
    _write_register(out, layout, sources)
    places = {clip: place_of(home) for clip, home in homes.items()}
    return places, _by_first_walk(place_of(home) for home in vacated)


def _not_exported_walks(clips: Sequence[Clip], places: Sequence[Place]) -> list[Clip]:
    """Leave out the export's own walks, which a search finds if the input is the output folder."""
    exported: set[Path] = set()
    for place in places:
        exported.update(real_path(folder) for folder in place.earlier_folders())

    def is_exported(clip: Clip) -> bool:
        folder = clip.path.parent if clip.path.name == EXPORTED_WALK else clip.path
        return real_path(folder) in exported

    return [clip for clip in clips if not is_exported(clip)]


def _may_be_of(place: Place, clip: Clip) -> bool:
    """Whether the walks in a place came from this clip's content, or there are none to lose."""
    folders = place.earlier_folders()
    if not folders:
        return True
    try:
        digest = load_walk(folders[0] / EXPORTED_WALK).digest
        if digest == content_digest(clip.path):
            return True
        # The clip may be a stored walk itself, which bears the digest of its video.
        walk_file = clip.path / EXPORTED_WALK if clip.path.is_dir() else clip.path
        return digest == load_walk(walk_file).digest
    except (UnreadableError, WalkFormatError):
        return False


def _by_first_walk(places: Iterable[Place]) -> dict[FirstWalk, Place]:
    found = {}
    for place in places:
        with suppress(WalkFormatError):
            walks = [load_walk(folder / EXPORTED_WALK) for folder in place.earlier_folders()]
            if walks:
                found[FirstWalk.of(walks)] = place
    return found


def _read_register(out: Path, layout: Layout) -> dict[Folder, str]:
    """Return the location of the clip in each home."""
    file = out / REGISTER
    check_replaceable(file)
    if not file.exists():
        return {}
    register = json.loads(file.read_bytes())
    if register["layout"] != layout:
        raise GaitpipeError(
            f"{out} holds an export in the {register['layout']} layout. "
            "Use that layout, or choose another output folder."
        )
    # An export may have come from elsewhere, and must not lead anything to be written outside it.
    homes = register["homes"]
    return {Folder(home): source for source, home in homes.items() if _stays_inside(Path(home))}


def _write_register(out: Path, layout: Layout, sources: dict[Folder, str]) -> None:
    homes = {source: str(home) for home, source in sources.items()}
    write_text(out / REGISTER, json.dumps({"layout": layout, "homes": homes}, indent=1))


def _stays_inside(home: Path) -> bool:
    return bool(home.parts) and not home.anchor and ".." not in home.parts


def _view(walk: Walk) -> str:
    """Estimate the view from the walk's heading, and from how far it moves across the picture."""
    left, _, width, height = walk.boxes.T
    position = (left + width / 2) / np.median(height)
    line = np.polyfit(walk.phase, position, 1)
    stride = abs(line[0])
    # A box that only jumps to and fro goes nowhere.
    jitter = np.std(position - np.polyval(line, walk.phase))
    is_slanting = stride - 3 * jitter / walk.cycles > _SLANTING_STRIDE
    views = _SLANTING_VIEWS if is_slanting else _STRAIGHT_VIEWS
    return views[walk.heading]


def _opengait_home(clip: Clip) -> Folder:
    """Return subject/type, or subject/type/view, as the clip's path suggests."""
    parts = mirrored(clip).parts
    casia_name = _CASIA_B_VIDEO.fullmatch(parts[-1])
    if casia_name:
        return Folder(*casia_name.groups())
    subject = parts[0]
    # A plus sign is kept for numbering a clip's later walks.
    below = [part.replace("+", "_") for part in parts[1:]]
    if len(below) == 2 and _VIEW_NAME.fullmatch(below[-1]):
        return Folder(subject, *below)
    return Folder(subject, "-".join(below) or "walk")
