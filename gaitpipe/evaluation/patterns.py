"""Choose clips and people by patterns such as `d1-*`, ranges such as `075..124`, and lists."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ..errors import GaitpipeError
from ..inputs import Clip
from .protocol import NamedClip

PathParts = tuple[str, ...]

_STORED_WALK = re.compile(r"walk(-\d+)?(\.npz)?")
"""What `process` and `export` call a walk, in a folder that they name after its clip."""
_RANGE = re.compile(r"(?P<first>\d+)\.\.(?P<last>\d+)")
_LIST = re.compile(r"@(?P<file>.+?\.(?:txt|json))(?::(?P<key>.+))?")


@dataclass
class Chooser:
    """Applies patterns to the clips of one data set."""

    named: Sequence[NamedClip]
    place: str
    """What messages call the data set."""
    folders: Sequence[Path] = (Path(),)
    """Where to look for a file that holds a list."""
    partial: bool = False
    """Whether a pattern may match nothing, as when only a part of a data set is there."""

    def clips(self, patterns: Sequence[str]) -> list[NamedClip]:
        chosen = []
        for pattern in patterns:
            listed = self._listed(pattern)
            found = [each for each in self.named if _matches_clip(each, pattern, listed)]
            if not found and not self.partial:
                example = "/".join(_matched_parts(self.named[0]))
                raise _no_match(f"No clip in {self.place} matches {pattern!r}", example)
            chosen += found
        return list(dict.fromkeys(chosen))

    def people(self, patterns: Sequence[str]) -> set[str]:
        everyone = {each.name for each in self.named}
        chosen = set()
        for pattern in patterns:
            listed = self._listed(pattern)
            found = {name for name in everyone if _matches_person(name, pattern, listed)}
            if not found and not self.partial:
                raise _no_match(f"Nobody in {self.place} matches {pattern!r}", min(everyone))
            chosen |= found
        return chosen

    def _listed(self, pattern: str) -> set[str]:
        """Return the lines of `@FILE.txt` or the list in `@FILE.json:KEY`, or else nothing."""
        found = _LIST.fullmatch(pattern)
        if not found:
            return set()
        for folder in self.folders:
            path = folder / found["file"]
            if path.is_file():
                return _read_list(path, found["key"])
        message = f"The list {found['file']} is missing. Put it in {self.folders[0].absolute()}."
        raise GaitpipeError(message, "bad_protocol")


def path_parts(clip: Clip) -> PathParts:
    """Return the parts of a clip's relative path. A stored walk goes by its clip's folder."""
    parts = clip.relative.parts
    # Directly in a person's folder, a walk's own name is all there is to go by.
    if len(parts) > 2 and _STORED_WALK.fullmatch(parts[-1]):
        return parts[:-1]
    return parts


def spellings(parts: Sequence[str]) -> list[PathParts]:
    """Return a path as it is, and without its suffix if it has one."""
    *folders, name = parts
    stem, _, _ = name.rpartition(".")
    if not stem:
        return [(*folders, name)]
    return [(*folders, name), (*folders, stem)]


def _read_list(path: Path, key: str | None) -> set[str]:
    try:
        text = path.read_text("utf-8-sig")
        names: Any = text.splitlines() if path.suffix == ".txt" else json.loads(text)
        if key:
            names = names[key]
        return {name.strip() for name in names}
    except (AttributeError, LookupError, OSError, TypeError, ValueError) as error:
        where = f" under the key {key}" if key else ""
        message = f"{path} holds no list of names{where} ({error!r})."
        raise GaitpipeError(message, "bad_protocol") from error


def _no_match(problem: str, example: str) -> GaitpipeError:
    message = f"{problem}. Patterns are matched against names like {example}."
    return GaitpipeError(message, "no_match")


def _matched_parts(named: NamedClip) -> PathParts:
    """What patterns are matched against: the person and take if a layout found one, or the path."""
    if named.take:
        return (named.name, *named.take.split("/"))
    return path_parts(named.clip)


def _matches_clip(named: NamedClip, pattern: str, listed: set[str]) -> bool:
    """Whether the clip is listed, or without a list, whether consecutive parts of its path fit."""
    parts = _matched_parts(named)
    paths = spellings(parts)
    if listed:
        return any("/".join(path) in listed or "-".join(path) in listed for path in paths)

    patterns = pattern.strip("/").split("/")
    # A lone pattern is about clips: `*1*` must not select all of person01's.
    skips_person = len(patterns) == 1 and len(parts) > 1 and parts[0] == named.name
    first_start = 1 if skips_person else 0
    for path in paths:
        for start in range(first_start, len(path) - len(patterns) + 1):
            if all(map(fnmatchcase, path[start:], patterns)):
                return True
    return False


def _matches_person(name: str, pattern: str, listed: set[str]) -> bool:
    ends = _RANGE.fullmatch(pattern)
    if ends:
        return name.isdecimal() and int(ends["first"]) <= int(name) <= int(ends["last"])
    if listed:
        return name in listed
    return fnmatchcase(name, pattern)
