"""Give each clip a place in the export: its own, and the same one in every run."""

import glob
import json
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import Literal

from ..errors import GaitpipeError
from ..inputs import EXPORTED_WALK, Clip, content_digest
from ..output.files import check_replaceable, write_text
from ..output.manifest import REGISTER
from ..stages.decode import UnreadableError
from ..stages.walk import Walk
from ..walkfile import WalkFormatError, load_walk

Layout = Literal["walks", "opengait"]

_VIEWS = {"toward": "000", "sideways": "090", "away": "180"}
"""Degrees, as CASIA-B counts them."""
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
            PurePosixPath(
                subject, kind if number == 1 else f"{kind}+{number}", *view or [_VIEWS[walk.heading]]
            )
            for number, walk in enumerate(walks, start=1)
        ]

    def earlier_folders(self, out: Path) -> list[Path]:
        """The walk folders that are there now."""
        if self.layout == "walks":
            return sorted((out / self.home).glob("walk-[0-9]*/"))
        subject, kind, *view = self.home.parts
        kinds = [out / subject / kind, *(out / subject).glob(f"{glob.escape(kind)}+[0-9]*")]
        return [each / name for each in kinds for name in view or _VIEWS.values() if (each / name).is_dir()]


class Places:
    """No home lies within another. Where a name is taken, the later clip gets `name~2`."""

    def __init__(self, out: Path, layout: Layout, *, reserved: str) -> None:
        self._out, self._layout = out, layout
        self._homes = self._read_register()
        """By the real path of each clip."""
        self._taken: set[str] = set()
        self._parents: set[str] = set()
        for home in [PurePosixPath(reserved), *self._homes.values()]:
            self._take(home)
        self._orphans: defaultdict[str, list[str]] = defaultdict(list)
        """Clips that are no longer where they were, by the name that they wanted."""
        for source, home in self._homes.items():
            if not os.path.lexists(source):
                self._orphans[_family(home)].append(source)

    def claim(self, clips: Iterable[Clip]) -> dict[Clip, Place]:
        """Place the clips, but for the export's own walks, which a search of the output folder finds."""
        own = {
            os.path.realpath(folder)
            for home in self._homes.values()
            for folder in Place(home, self._layout).earlier_folders(self._out)
        }
        clips = list(clips)
        new = [clip for clip in clips if not _is_among(clip.path, own)]
        if clips and not new:
            raise GaitpipeError(f"These walks are the export in {self._out}. Choose another output folder.")
        places = {clip: Place(self._home(clip), self._layout) for clip in new}
        homes = {source: home.as_posix() for source, home in self._homes.items()}
        write_text(self._out / REGISTER, json.dumps({"layout": self._layout, "homes": homes}, indent=1))
        return places

    def orphans(self) -> dict[tuple[str, float], Place]:
        """The unclaimed places of clips that have gone, by the digest and start of their first walk."""
        orphans = {}
        for source in chain(*self._orphans.values()):
            place = Place(self._homes[source], self._layout)
            with suppress(WalkFormatError):
                walks = [load_walk(folder / EXPORTED_WALK) for folder in place.earlier_folders(self._out)]
                if walks:
                    orphans[walks[0].digest, min(walk.start for walk in walks)] = place
        return orphans

    def _home(self, clip: Clip) -> PurePosixPath:
        # The clip itself may be a link: two links to one video are two clips.
        path = Path(os.path.normpath(clip.path.absolute()))
        source = str(Path(os.path.realpath(path.parent), path.name))
        if source not in self._homes:
            wanted = _mirrored(clip) if self._layout == "walks" else _subject_and_type(clip)
            self._homes[source] = self._before_moving(clip, wanted) or self._free(wanted)
            self._take(self._homes[source])
        return self._homes[source]

    def _before_moving(self, clip: Clip, wanted: PurePosixPath) -> PurePosixPath | None:
        """Take over the home that the clip had under another path."""
        orphans = self._orphans[_family(wanted)]
        for source in orphans:
            folders = Place(self._homes[source], self._layout).earlier_folders(self._out)
            if not folders or _came_from(folders[0], clip):
                orphans.remove(source)
                return self._homes.pop(source)
        return None

    def _free(self, wanted: PurePosixPath) -> PurePosixPath:
        folder = PurePosixPath()
        for name in wanted.parts[:-1]:
            folder = next(each for each in _variants(folder, name) if _key(each) not in self._taken)
        return next(
            each
            for each in _variants(folder, wanted.name)
            if _key(each) not in self._taken and _key(each) not in self._parents
        )

    def _take(self, home: PurePosixPath) -> None:
        self._taken.add(_key(home))
        self._parents.update(map(_key, home.parents))

    def _read_register(self) -> dict[str, PurePosixPath]:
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
        homes = {source: PurePosixPath(home) for source, home in register["homes"].items()}
        # An export may have come from elsewhere, and must not lead anything to be written outside it.
        return {source: home for source, home in homes.items() if _stays_inside(home)}


def _mirrored(clip: Clip) -> PurePosixPath:
    name = clip.relative.name if os.path.isdir(clip.path) else clip.relative.stem  # noqa: PTH112
    # A hidden folder would be passed over when the export is read.
    return PurePosixPath(*clip.relative.parent.parts, name.lstrip(".") or "clip")


def _subject_and_type(clip: Clip) -> PurePosixPath:
    parts = _mirrored(clip).parts
    if named := _CASIA_B_VIDEO.fullmatch(parts[-1]):
        return PurePosixPath(*named.groups())
    # A plus sign marks a clip's later walks.
    subject, *rest = parts[0], *(part.replace("+", "_") for part in parts[1:])
    if len(rest) == 2 and re.fullmatch(r"[0-9]{2,3}", rest[1]):
        return PurePosixPath(subject, *rest)
    return PurePosixPath(subject, "-".join(rest) or "walk")


def _came_from(folder: Path, clip: Clip) -> bool:
    try:
        digest = load_walk(folder / EXPORTED_WALK).digest
        stored = clip.path / EXPORTED_WALK if clip.path.is_dir() else clip.path
        return digest == content_digest(clip.path) or digest == load_walk(stored).digest
    except (UnreadableError, WalkFormatError):
        return False


def _is_among(path: Path, folders: set[str]) -> bool:
    return os.path.realpath(path.parent if path.name == EXPORTED_WALK else path) in folders


def _stays_inside(home: PurePosixPath) -> bool:
    return bool(home.parts) and not Path(home).anchor and ".." not in Path(home).parts


def _variants(folder: PurePosixPath, name: str) -> Iterator[PurePosixPath]:
    return chain([folder / name], (folder / f"{name}~{number}" for number in count(2)))


def _key(folder: PurePosixPath) -> str:
    """Windows and macOS take names that differ in case, or in the spelling of accents, for one."""
    return unicodedata.normalize("NFC", folder.as_posix()).casefold()


def _family(folder: PurePosixPath) -> str:
    return re.sub(r"~[0-9]+", "", _key(folder))
