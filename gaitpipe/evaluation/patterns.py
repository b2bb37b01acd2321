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


@dataclass(frozen=True)
class Recording:
    """A clip, with what its path says of it."""

    named: NamedClip
    take: str | None = None
    view: str | None = None

    @property
    def parts(self) -> list[str]:
        """What patterns are matched against."""
        return [self.named.name, *self.take.split("/")] if self.take else path_parts(self.named.clip)


@dataclass(frozen=True)
class Chooser:
    """Applies patterns to the recordings of one place."""

    recordings: Sequence[Recording]
    place: str
    folders: Sequence[Path] = (Path(),)
    """In which a file that holds a list is looked for."""
    partial: bool = False
    """Whether a pattern may match nothing, as in a part of a data set."""

    def clips(self, patterns: Sequence[str]) -> list[Recording]:
        chosen: dict[Recording, None] = {}
        for pattern in patterns:
            if listed := self._listed(pattern):
                found = [each for each in self.recordings if listed & _spellings(each.parts)]
            else:
                found = [each for each in self.recordings if _matches(each, pattern.strip("/").split("/"))]
            self._check(
                found, f"No clip in {self.place} matches {pattern!r}", "/".join(self.recordings[0].parts)
            )
            chosen |= dict.fromkeys(found)
        return list(chosen)

    def people(self, patterns: Sequence[str]) -> set[str]:
        everyone, chosen = {each.named.name for each in self.recordings}, set()
        for pattern in patterns:
            if listed := self._listed(pattern):
                found = everyone & listed
            elif ends := _RANGE.fullmatch(pattern):
                found = {
                    name
                    for name in everyone
                    if name.isdecimal() and int(ends[1]) <= int(name) <= int(ends[2])
                }
            else:
                found = {name for name in everyone if fnmatchcase(name, pattern)}
            self._check(found, f"Nobody in {self.place} matches {pattern!r}", min(everyone))
            chosen |= found
        return chosen

    def _check(self, found: object, problem: str, example: str) -> None:
        if not (found or self.partial):
            raise GaitpipeError(f"{problem}. Patterns are matched against names like {example}.", "no_match")

    def _listed(self, pattern: str) -> set[str]:
        """The lines of `@FILE.txt`, or the list in `@FILE.json:KEY`. Empty for any other pattern."""
        if not (found := _LIST.fullmatch(pattern)):
            return set()
        name, key = found.groups()
        path = next((folder / name for folder in self.folders if (folder / name).is_file()), None)
        if path is None:
            raise GaitpipeError(
                f"The list {name} is missing. Put it in {self.folders[0].absolute()}.", "bad_protocol"
            )
        try:
            text = path.read_text("utf-8-sig")
            names: Any = text.splitlines() if path.suffix == ".txt" else json.loads(text)
            return {each.strip() for each in (names[key] if key else names)}
        except (AttributeError, LookupError, OSError, TypeError, ValueError) as error:
            under = f" under the key {key}" if key else ""
            raise GaitpipeError(
                f"{path} holds no list of names{under} ({error!r}).", "bad_protocol"
            ) from error


def path_parts(clip: Clip) -> list[str]:
    *folders, last = clip.relative.parts
    # Directly in a person's folder, a walk's own name is all there is to go by.
    return folders if len(folders) > 1 and _STORED_WALK.fullmatch(last) else [*folders, last]


def without_suffix(parts: Sequence[str]) -> list[str]:
    return [*parts[:-1], parts[-1].rpartition(".")[0] or parts[-1]]


def _spellings(parts: Sequence[str]) -> set[str]:
    return {joint.join(each) for joint in "/-" for each in (parts, without_suffix(parts))}


def _matches(recording: Recording, patterns: Sequence[str]) -> bool:
    """Whether consecutive parts of the clip's path match the `patterns`, with or without a file's suffix."""
    parts = recording.parts
    # A lone pattern is about clips: `*1*` must not select all of person01's.
    first = int(len(patterns) == 1 and len(parts) > 1 and parts[0] == recording.named.name)
    return any(
        all(map(fnmatchcase, path[start:], patterns))
        for path in (parts, without_suffix(parts))
        for start in range(first, len(path) - len(patterns) + 1)
    )
