"""Give each clip a folder for its results: its own, and the same one in every run."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from pathlib import Path, PurePosixPath

from ..inputs import Clip, real_path

Folder = PurePosixPath
"""Relative to the output folder."""


def assign_folders(
    wanted: Mapping[Clip, Folder],
    earlier: Mapping[Folder, str],
    came_from: Callable[[Folder, Clip], bool],
    *,
    may_nest: bool,
    reserved: Iterable[Folder] = (),
) -> tuple[dict[Clip, Folder], list[Folder]]:
    """Give each clip the folder that it had, here or before it was moved, or else a new one.

    Args:
        wanted: The folder that each clip would have if no other clip were in the way.
        earlier: The folders of earlier runs, each with the `location` of its clip.
        came_from: Tells whether an earlier folder's results are of this clip's content.
        may_nest: Whether one clip's folder may lie within another's.
        reserved: Names that no clip may have.

    Returns:
        Each clip's folder, and the earlier folders whose clips have gone from where this run
        searched. A clip that is missing from anywhere else may only be on an unplugged drive.
    """
    earlier_folders = _EarlierFolders(earlier, came_from)
    names = _Names(reserved, may_nest=may_nest)
    for folder in earlier:
        names.take(folder)

    folders = {}
    for clip, wish in wanted.items():
        folder = earlier_folders.reclaim(clip, wish) or names.free_like(wish)
        names.take(folder)
        folders[clip] = folder
    return folders, earlier_folders.vacated(wanted)


class _EarlierFolders:
    """The folders of earlier runs. Each can be claimed again by one clip."""

    def __init__(
        self, sources: Mapping[Folder, str], came_from: Callable[[Folder, Clip], bool]
    ) -> None:
        self._sources = sources
        self._came_from = came_from
        self._unclaimed: defaultdict[str, list[Folder]] = defaultdict(list)
        """By their names without any `~2`."""
        self._orphans: dict[Folder, Path] = {}
        """The unclaimed folders whose clip is no longer where it was, with that place."""
        for folder, source in sources.items():
            self._unclaimed[_unnumbered_key(folder)].append(folder)
            if not os.path.lexists(source):
                self._orphans[folder] = Path(source)

    def reclaim(self, clip: Clip, wish: Folder) -> Folder | None:
        """Return the clip's own earlier folder, if it has one that is named like `wish`."""
        candidates = self._unclaimed[_unnumbered_key(wish)]
        own = self._own_among(candidates, clip)
        if own is not None:
            candidates.remove(own)
            self._orphans.pop(own, None)
        return own

    def vacated(self, clips: Iterable[Clip]) -> list[Folder]:
        """Return the folders whose clips would have been found among `clips`, but have gone."""
        # A folder that is an input was searched at every depth. A clip that is an input itself
        # vouches only for the folder that it lies in.
        searched = set()
        holding_an_input = set()
        for clip in clips:
            if os.path.lexists(clip.path):
                folder = real_path(clip.first_folder_path.parent)
                if clip.picked:
                    holding_an_input.add(folder)
                else:
                    searched.add(folder)
        return [
            folder
            for folder, source in self._orphans.items()
            if source.parent in holding_an_input or not searched.isdisjoint(source.parents)
        ]

    def _own_among(self, candidates: list[Folder], clip: Clip) -> Folder | None:
        locations = {location(clip), os.path.realpath(clip.path)}
        for folder in candidates:
            if self._sources[folder] in locations:
                return folder
        # The clip may have been moved.
        for folder in candidates:
            if folder in self._orphans and self._came_from(folder, clip):
                return folder
        return None


class _Names:
    """Knows which folders are taken, and finds free ones."""

    def __init__(self, reserved: Iterable[Folder], *, may_nest: bool) -> None:
        self._may_nest = may_nest
        self._taken = {_key(folder) for folder in reserved}
        self._parents: set[str] = set()

    def take(self, folder: Folder) -> None:
        self._taken.add(_key(folder))
        self._parents.update(_key(parent) for parent in folder.parents)

    def free_like(self, wish: Folder) -> Folder:
        if self._may_nest:
            return _first_free(wish, self._taken)
        # The folder must neither lie within another clip's, nor hold one.
        parent = Folder()
        for name in wish.parent.parts:
            parent = _first_free(parent / name, self._taken)
        return _first_free(parent / wish.name, self._taken, self._parents)


def mirrored(clip: Clip) -> Folder:
    """The folder that repeats the clip's path under its input."""
    name = clip.relative.name if os.path.isdir(clip.path) else clip.relative.stem  # noqa: PTH112
    # A hidden folder would be passed over when the results are read.
    return Folder(*clip.relative.parent.parts, name.lstrip(".") or "clip")


def location(clip: Clip) -> str:
    """Return the clip's real path, except that a clip which is itself a link is not followed.

    Two links to one video are two clips.
    """
    path = Path(os.path.normpath(clip.path.absolute()))
    return str(real_path(path.parent) / path.name)


def _first_free(folder: Folder, *taken: Container[str]) -> Folder:
    """Where a name is taken, the later clip gets `name~2`."""
    candidate = folder
    number = 1
    while any(_key(candidate) in keys for keys in taken):
        number += 1
        candidate = folder.with_name(f"{folder.name}~{number}")
    return candidate


def _key(folder: Folder) -> str:
    """Return what to compare folders by.

    Windows and macOS may ignore case, and how accents are encoded.
    """
    return unicodedata.normalize("NFC", folder.as_posix()).casefold()


def _unnumbered_key(folder: Folder) -> str:
    return re.sub(r"~[0-9]+", "", _key(folder))
