"""Give each clip a folder for its results: its own, and the same one in every run."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from itertools import chain, count
from pathlib import Path, PurePosixPath

from ..inputs import Clip

Folder = PurePosixPath
"""Relative to the output folder."""


class Folders:
    """Hands out the folders of one run. Where a name is taken, the later clip gets `name~2`."""

    def __init__(
        self,
        earlier: Mapping[Folder, str],
        came_from: Callable[[Folder, Clip], bool],
        *,
        may_nest: bool,
        reserved: Iterable[str] = (),
    ) -> None:
        """
        Args:
            earlier: The folders of earlier runs, each with the `location` of its clip.
            came_from: Tells whether an earlier folder's results are of this clip's content.
            may_nest: Whether one clip's folder may lie within another's.
            reserved: Names that no folder may have.
        """
        self._came_from, self._may_nest = came_from, may_nest
        self._taken: set[str] = set()
        self._parents: set[str] = set()
        self._searched: set[Path] = set()
        """The inputs that are folders, each searched at every depth."""
        self._beside: set[Path] = set()
        """The folders that hold a clip which was given by itself."""
        self._unclaimed: defaultdict[str, dict[Folder, str]] = defaultdict(dict)
        for folder in chain(map(Folder, reserved), earlier):
            self._take(folder)
        for folder, source in earlier.items():
            self._unclaimed[_family(folder)][folder] = source

    def claim(self, clip: Clip, wanted: Folder) -> Folder:
        """Return the folder that the clip had, here or before it was moved, or else a new one."""
        if os.path.lexists(clip.path):
            seen = self._beside if clip.picked else self._searched
            seen.add(Path(os.path.realpath(clip.first_folder_path.parent)))
        earlier = self._unclaimed[_family(wanted)]
        here = {location(clip), os.path.realpath(clip.path)}
        own = chain(
            (folder for folder, source in earlier.items() if source in here),
            (
                folder
                for folder, source in earlier.items()
                if not os.path.lexists(source) and self._came_from(folder, clip)
            ),
        )
        if (folder := next(own, None)) is None:
            return self._take(self._free(wanted))
        del earlier[folder]
        return folder

    def vacated(self) -> list[Folder]:
        """The unclaimed folders of clips that have gone from the places that this run searched.

        A clip that is missing from anywhere else may only be on a drive that is unplugged.
        """
        return [
            folder
            for family in self._unclaimed.values()
            for folder, source in family.items()
            if not os.path.lexists(source) and self._was_searched(Path(source))
        ]

    def _was_searched(self, path: Path) -> bool:
        return path.parent in self._beside or not self._searched.isdisjoint(path.parents)

    def _free(self, wanted: Folder) -> Folder:
        if self._may_nest:
            return self._first_free(wanted.parent, wanted.name)
        parent = Folder()
        for name in wanted.parent.parts:
            parent = self._first_free(parent, name)
        return self._first_free(parent, wanted.name, also_taken=self._parents)

    def _first_free(self, parent: Folder, name: str, *, also_taken: Container[str] = ()) -> Folder:
        variants = chain([parent / name], (parent / f"{name}~{number}" for number in count(2)))
        return next(
            each for each in variants if _key(each) not in self._taken and _key(each) not in also_taken
        )

    def _take(self, folder: Folder) -> Folder:
        self._taken.add(_key(folder))
        self._parents.update(map(_key, folder.parents))
        return folder


def mirrored(clip: Clip) -> Folder:
    """The folder that repeats the clip's path under its input."""
    name = clip.relative.name if os.path.isdir(clip.path) else clip.relative.stem  # noqa: PTH112
    # A hidden folder would be passed over when the results are read.
    return Folder(*clip.relative.parent.parts, name.lstrip(".") or "clip")


def location(clip: Clip) -> str:
    """The clip's real path. If it is itself a link, that is kept: two links to one video are two clips."""
    path = Path(os.path.normpath(clip.path.absolute()))
    return str(Path(os.path.realpath(path.parent), path.name))


def _key(folder: Folder) -> str:
    """Windows and macOS take names that differ in case, or in the spelling of accents, for one."""
    return unicodedata.normalize("NFC", folder.as_posix()).casefold()


def _family(folder: Folder) -> str:
    return re.sub(r"~[0-9]+", "", _key(folder))
