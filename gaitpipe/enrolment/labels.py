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
        name_from: A regular expression to search for in each clip's path under its input, with `/`
            between parts. The name is its group called `name`, else its first group, else all it matches.

    Raises:
        GaitpipeError: The options are wrong, or they name none of the clips.
    """
    if name is not None and name_from is not None:
        raise GaitpipeError(
            "Give either a name or a pattern for names, not both.", "name_and_pattern"
        )
    if name is not None:
        return [Labelled(clip, normalise_name(name)) for clip in clips]
    try:
        pattern = None if name_from is None else re.compile(name_from)
    except re.error as error:
        raise GaitpipeError(
            f"The pattern {name_from} is not a regular expression: {error}."
        ) from error
    clips = list(clips)
    namer = (
        partial(_match, pattern=pattern)
        if pattern
        else partial(_folder, not_people=_not_people(clips))
    )
    labelled = [_label(clip, namer) for clip in clips]
    if labelled and not any(each.name for each in labelled):
        raise GaitpipeError(
            f"{labelled[0].clip.path}: {labelled[0].reason}", code_of(labelled[0].reason)
        )
    return labelled


def _label(clip: Clip, namer: Callable[[Clip], str]) -> Labelled:
    try:
        return Labelled(clip, normalise_name(namer(clip)))
    except GaitpipeError as error:
        if not (isinstance(clip, GivenClip) or os.path.lexists(clip.path)):
            return Labelled(clip, None, Reason("missing", "It does not exist. Check the path."))
        return Labelled(clip, None, Reason("no_name", str(error)))


def _folder(clip: Clip, not_people: Mapping[Path, str]) -> str:
    if clip.first_folder is None:
        raise GaitpipeError(
            "Nothing says who the walker is. Give a folder that holds a folder of clips for each person, "
            "or give the name."
        )
    if reason := not_people.get(clip.first_folder_path):
        raise GaitpipeError(reason)
    return clip.first_folder


def _not_people(clips: Iterable[Clip]) -> dict[Path, str]:
    """The first-level folders that would wrongly be taken for people, each with the reason."""
    folders = {clip.first_folder_path for clip in clips if clip.first_folder}
    reasons = {
        folder: f"{folder} holds results of the clips beside it, and is not a person. Move it elsewhere."
        for folder in folders
        if _holds_results_of_its_neighbours(folder)
    }
    reasons |= {
        folder: f"{folder} held the walks that fit no group, which may be several people's. "
        "Move this person's walks into a new folder."
        for folder in folders
        if os.path.lexists(folder / IGNORE_MARKER)
    }
    # Each person's first clip may be called 1, and `process` names a folder after it.
    of_one_clip = [folder for folder in folders if is_ours(folder / RECORD)]
    uses = Counter(folder.name for folder in of_one_clip)
    return reasons | {
        folder: f"{folder} is named after a clip, and other people's clips may have that name too. "
        "Give the folder that holds the people's folders, or give the name."
        for folder in of_one_clip
        if uses[folder.name] > 1
    }


def _holds_results_of_its_neighbours(folder: Path) -> bool:
    real = real_path(folder)
    beside = (
        each
        for each in sources_of(folder)
        if real.parent in each.parents and real not in each.parents
    )
    return any(map(os.path.lexists, beside))


def _match(clip: Clip, pattern: re.Pattern[str]) -> str:
    path = clip.relative.as_posix()
    found = pattern.search(path)
    name = found and found.group("name" if "name" in pattern.groupindex else min(pattern.groups, 1))
    if not name:
        raise GaitpipeError(
            f"The pattern {pattern.pattern} finds no name in {path}. Change the pattern."
        )
    return name
