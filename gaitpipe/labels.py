"""Work out whose each clip is, from a given name, its folder or a pattern in its path."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from .errors import GaitpipeError
from .gallery import normalise_name
from .inputs import Clip


@dataclass(frozen=True)
class Labelled:
    clip: Clip
    name: str | None
    reason: str | None = None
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
        raise GaitpipeError("Give either --name or --name-from, not both.")
    if name is not None:
        return [Labelled(clip, normalise_name(name)) for clip in clips]
    pattern = None if name_from is None else _compile(name_from)
    labelled = [_label(clip, pattern) for clip in clips]
    if labelled and not any(each.name for each in labelled):
        raise GaitpipeError(f"{labelled[0].clip.path}: {labelled[0].reason}")
    return labelled


def _compile(name_from: str) -> re.Pattern[str]:
    try:
        return re.compile(name_from)
    except re.error as error:
        raise GaitpipeError(f"--name-from {name_from} is not a regular expression: {error}.") from error


def _label(clip: Clip, pattern: re.Pattern[str] | None) -> Labelled:
    try:
        return Labelled(clip, normalise_name(_folder(clip) if pattern is None else _match(clip, pattern)))
    except GaitpipeError as error:
        missing = not os.path.lexists(clip.path)
        return Labelled(clip, None, "It does not exist. Check the path." if missing else str(error))


def _folder(clip: Clip) -> str:
    if clip.first_folder is None:
        raise GaitpipeError(
            "Nothing says who the walker is. Give a folder that holds a folder of clips for each person, "
            "or enrol with --name or --name-from."
        )
    return clip.first_folder


def _match(clip: Clip, pattern: re.Pattern[str]) -> str:
    path = clip.relative.as_posix()
    found = pattern.search(path)
    name = found and found.group("name" if "name" in pattern.groupindex else min(pattern.groups, 1))
    if not name:
        raise GaitpipeError(f"The pattern {pattern.pattern} finds no name in {path}. Change --name-from.")
    return name
