"""Work out whose each clip is, from a given name, its folder or a pattern in its path."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..batch.reading import GivenClip
from ..errors import GaitpipeError
from ..gallery import normalise_name
from ..inputs import IGNORE_MARKER, Clip, real_path
from ..output.files import is_ours
from ..output.manifest import RECORD, sources_of
from ..stages.reason import Reason, code_of


@dataclass(frozen=True)
class Labelled:
    """A clip and its walker's name."""

    clip: Clip
    name: str | None
    reason: Reason | None = None
    """Why it has no name."""


def label_clips(
    clips: Iterable[Clip], *, name: str | None = None, name_from: str | None = None
) -> list[Labelled]:
    """Name each clip's walker. By default, that is the first-level folder which holds the clip.

    Args:
        name: One name for all the clips.
        name_from: A regular expression to search for in each clip's path under its input, with
            `/` between the parts. The name is its group called `name`, or else its first group,
            or else all that it matches.

    Raises:
        GaitpipeError: The options are wrong, or they name none of the clips.
    """
    if name is not None and name_from is not None:
        raise GaitpipeError(
            "Give either a name or a pattern for names, not both.", "name_and_pattern"
        )
    if name is not None:
        return [Labelled(clip, normalise_name(name)) for clip in clips]

    clips = list(clips)
    if name_from is None:
        find_name = partial(_name_from_folder, not_people=_folders_that_are_not_people(clips))
    else:
        find_name = partial(_name_from_pattern, pattern=_compile(name_from))
    labelled = [_label(clip, find_name) for clip in clips]
    if labelled and not any(label.name for label in labelled):
        first = labelled[0]
        raise GaitpipeError(f"{first.clip.path}: {first.reason}", code_of(first.reason))
    return labelled


def _label(clip: Clip, find_name: Callable[[Clip], str]) -> Labelled:
    try:
        return Labelled(clip, normalise_name(find_name(clip)))
    except GaitpipeError as error:
        if isinstance(clip, GivenClip) or os.path.lexists(clip.path):
            return Labelled(clip, None, Reason("no_name", str(error)))
        return Labelled(clip, None, Reason("missing", "It does not exist. Check the path."))


def _name_from_folder(clip: Clip, not_people: Mapping[Path, str]) -> str:
    if clip.first_folder is None:
        raise GaitpipeError(
            "Nothing says who the walker is. "
            "Give a folder that holds a folder of clips for each person, or give the name."
        )
    if clip.first_folder_path in not_people:
        raise GaitpipeError(not_people[clip.first_folder_path])
    return clip.first_folder


def _folders_that_are_not_people(clips: Iterable[Clip]) -> dict[Path, str]:
    """Return the first-level folders that would wrongly be taken for people, and why."""
    folders = {clip.first_folder_path for clip in clips if clip.first_folder}
    # `process` names a folder after each clip, and every person's first clip may be called 1.
    clip_folders = {folder for folder in folders if is_ours(folder / RECORD)}
    uses_of_name = Counter(folder.name for folder in clip_folders)

    reasons = {}
    for folder in folders:
        if folder in clip_folders and uses_of_name[folder.name] > 1:
            reasons[folder] = (
                f"{folder} is named after a clip, and other people's clips may have that name too. "
                "Give the folder that holds the people's folders, or give the name."
            )
        elif os.path.lexists(folder / IGNORE_MARKER):
            reasons[folder] = (
                f"{folder} held the walks that fit no group, which may be several people's. "
                "Move this person's walks into a new folder."
            )
        elif _holds_results_of_its_neighbours(folder):
            reasons[folder] = (
                f"{folder} holds results of the clips beside it, and is not a person. "
                "Move it elsewhere."
            )
    return reasons


def _holds_results_of_its_neighbours(folder: Path) -> bool:
    """Whether this is an output folder that lies among the clips which it was made from."""
    real = real_path(folder)
    for source in sources_of(folder):
        is_beside = real.parent in source.parents and real not in source.parents
        if is_beside and os.path.lexists(source):
            return True
    return False


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise GaitpipeError(
            f"The pattern {pattern} is not a regular expression: {error}."
        ) from error


def _name_from_pattern(clip: Clip, pattern: re.Pattern[str]) -> str:
    if "name" in pattern.groupindex:
        group = pattern.groupindex["name"]
    else:
        group = 1 if pattern.groups else 0
    path = clip.relative.as_posix()
    match = pattern.search(path)
    if not match or not match[group]:
        raise GaitpipeError(
            f"The pattern {pattern.pattern} finds no name in {path}. Change the pattern."
        )
    return match[group]
