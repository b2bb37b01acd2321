"""Choose clips and people by patterns such as `d1-*`, ranges such as `075..124`, and lists in files."""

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

_STORED_WALK = re.compile(r"walk(-\d+)?(\.npz)?")
"""What `process` and `export` call a walk, in a folder that they name after its clip."""
_RANGE = re.compile(r"(\d+)\.\.(\d+)")
_LIST = re.compile(r"@(.+?\.(?:txt|json))(?::(.+))?")


@dataclass
class Chooser:
    """Applies patterns to the clips of one place."""

    named: Sequence[NamedClip]
    place: str
    folders: Sequence[Path] = (Path(),)
    """In which a file that holds a list is looked for."""
    partial: bool = False
    """Whether a pattern may match nothing, as in a part of a data set."""

    def clips(self, patterns: Sequence[str]) -> list[NamedClip]:
        chosen, example = [], "/".join(_paths(self.named[0])[0])
        for pattern in patterns:
            listed = self._listed(pattern)
            found = [each for each in self.named if _is_clip(each, pattern, listed)]
            chosen += self._checked(found, f"No clip in {self.place} matches {pattern!r}", example)
        return list(dict.fromkeys(chosen))

    def people(self, patterns: Sequence[str]) -> set[str]:
        chosen, everyone = [], {each.name for each in self.named}
        for pattern in patterns:
            listed = self._listed(pattern)
            found = [name for name in everyone if _is_person(name, pattern, listed)]
            chosen += self._checked(
                found, f"Nobody in {self.place} matches {pattern!r}", min(everyone)
            )
        return set(chosen)

    def _checked(self, found: list[Any], problem: str, example: str) -> list[Any]:
        if found or self.partial:
            return found
        raise GaitpipeError(
            f"{problem}. Patterns are matched against names like {example}.", "no_match"
        )

    def _listed(self, pattern: str) -> set[str]:
        """The lines of `@FILE.txt`, or the list in `@FILE.json:KEY`. Empty for any other pattern."""
        if not (found := _LIST.fullmatch(pattern)):
            return set()
        name, key = found.groups()
        path = next((folder / name for folder in self.folders if (folder / name).is_file()), None)
        if path is None:
            message = f"The list {name} is missing. Put it in {self.folders[0].absolute()}."
            raise GaitpipeError(message, "bad_protocol")
        try:
            text = path.read_text("utf-8-sig")
            names: Any = text.splitlines() if path.suffix == ".txt" else json.loads(text)
            return {each.strip() for each in (names[key] if key else names)}
        except (AttributeError, LookupError, OSError, TypeError, ValueError) as error:
            message = f"{path} holds no list of names{f' under the key {key}' if key else ''} ({error!r})."
            raise GaitpipeError(message, "bad_protocol") from error


def path_parts(clip: Clip) -> tuple[str, ...]:
    parts = clip.relative.parts
    # Directly in a person's folder, a walk's own name is all there is to go by.
    return parts[:-1] if len(parts) > 2 and _STORED_WALK.fullmatch(parts[-1]) else parts


def spellings(parts: Sequence[str]) -> list[tuple[str, ...]]:
    """A path as it is, and without its suffix if it has one."""
    return list(
        dict.fromkeys([(*parts,), (*parts[:-1], parts[-1].rpartition(".")[0] or parts[-1])])
    )


def _paths(named: NamedClip) -> list[tuple[str, ...]]:
    """What patterns are matched against."""
    return spellings([named.name, *named.take.split("/")] if named.take else path_parts(named.clip))


def _is_clip(named: NamedClip, pattern: str, listed: set[str]) -> bool:
    """Whether the clip is listed, or without a list, whether consecutive parts of its path match."""
    paths, patterns = _paths(named), pattern.strip("/").split("/")
    if listed:
        return any(joint.join(path) in listed for joint in "/-" for path in paths)
    # A lone pattern is about clips: `*1*` must not select all of person01's.
    first = int(len(patterns) == 1 and len(paths[0]) > 1 and paths[0][0] == named.name)
    starts = range(first, len(paths[0]) - len(patterns) + 1)
    return any(all(map(fnmatchcase, path[start:], patterns)) for path in paths for start in starts)


def _is_person(name: str, pattern: str, listed: set[str]) -> bool:
    if ends := _RANGE.fullmatch(pattern):
        return name.isdecimal() and int(ends[1]) <= int(name) <= int(ends[2])
    return name in listed if listed else fnmatchcase(name, pattern)
