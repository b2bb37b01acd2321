"""Give each clip a folder for its results: its own, and the same one in every run."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from itertools import chain, count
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
        earlier: The folders of earlier runs, each with the `location` of its clip.
        came_from: Tells whether an earlier folder's results are of this clip's content.
        may_nest: Whether one clip's folder may lie within another's.

    Returns:
        Each clip's folder, and those that are left by clips which have gone from where this run searched.
        A clip that is missing from anywhere else may only be on a drive that is unplugged.
    """
    taken = {_key(folder) for folder in (*reserved, *earlier)}
    parents = {_key(parent) for folder in earlier for parent in folder.parents}
    gone = {
        folder: Path(source) for folder, source in earlier.items() if not os.path.lexists(source)
    }
    unclaimed = defaultdict(list)
    for folder in earlier:
        unclaimed[_family(folder)].append(folder)

    def new(wish: Folder) -> Folder:
        if may_nest:
            return _first_free(wish, taken)
        parent = Folder()
        for name in wish.parent.parts:
            parent = _first_free(parent / name, taken)
        return _first_free(parent / wish.name, taken, parents)

    folders = {}
    for clip, wish in wanted.items():
        family, here = unclaimed[_family(wish)], {location(clip), os.path.realpath(clip.path)}
        moved = (each for each in family if each in gone and came_from(each, clip))
        if own := next(chain((each for each in family if earlier[each] in here), moved), None):
            family.remove(own)
            gone.pop(own, None)
        folders[clip] = folder = own or new(wish)
        taken.add(_key(folder))
        parents.update(map(_key, folder.parents))

    # An input that is a folder is searched at every depth. A clip given by itself vouches only for its own.
    present = [clip for clip in wanted if os.path.lexists(clip.path)]
    searched = {real_path(clip.first_folder_path.parent) for clip in present if not clip.picked}
    beside = {real_path(clip.first_folder_path.parent) for clip in present if clip.picked}
    vacated = [
        each for each, was in gone.items() if was.parent in beside or searched & {*was.parents}
    ]
    return folders, vacated


def mirrored(clip: Clip) -> Folder:
    """The folder that repeats the clip's path under its input."""
    name = clip.relative.name if os.path.isdir(clip.path) else clip.relative.stem  # noqa: PTH112
    # A hidden folder would be passed over when the results are read.
    return Folder(*clip.relative.parent.parts, name.lstrip(".") or "clip")


def location(clip: Clip) -> str:
    """The clip's real path. If it is itself a link, that is kept: two links to one video are two clips."""
    path = Path(os.path.normpath(clip.path.absolute()))
    return str(real_path(path.parent) / path.name)


def _first_free(folder: Folder, *taken: Container[str]) -> Folder:
    """Where a name is taken, the later clip gets `name~2`."""
    variants = chain([folder], (folder.with_name(f"{folder.name}~{number}") for number in count(2)))
    return next(each for each in variants if not any(_key(each) in keys for keys in taken))


def _key(folder: Folder) -> str:
    """Windows and macOS take names that differ in case, or in the spelling of accents, for one."""
    return unicodedata.normalize("NFC", folder.as_posix()).casefold()


def _family(folder: Folder) -> str:
    return re.sub(r"~[0-9]+", "", _key(folder))
