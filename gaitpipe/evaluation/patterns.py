"""Split one folder by patterns in its clips' paths, such as `d1-*` against `d3-*`."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ..errors import GaitpipeError
from ..inputs import Clip
from .protocol import NamedClip, Probe, Protocol, Split

_STORED_WALK = re.compile(r"walk-\d+(\.npz)?")
"""What `process` and `export` call a walk, in a folder that they name after its clip."""


def by_pattern(
    clips: Sequence[NamedClip], gallery: Sequence[str], probes: Sequence[str], *, place: str
) -> Protocol:
    """Enrol the clips that match any `gallery` pattern. Each `probes` pattern is a condition."""
    enrolled = dict.fromkeys(each for pattern in gallery for each in _matching(clips, pattern, place))
    probed = [
        Probe(each.clip, each.name, condition=pattern)
        for pattern in dict.fromkeys(probes)
        for each in _matching(clips, pattern, place)
    ]
    description = (
        f"In {place}, clips like {' or '.join(gallery)} are enrolled, "
        f"and clips like {' or '.join(probes)} are tested."
    )
    return Protocol.fixed("patterns", description, [Split(list(enrolled), probed)])


def _matching(clips: Sequence[NamedClip], pattern: str, place: str) -> list[NamedClip]:
    if found := [each for each in clips if _matches(each, pattern.strip("/").split("/"))]:
        return found
    example = "/".join(_parts(clips[0].clip))
    raise GaitpipeError(
        f"No clip in {place} matches {pattern!r}. Patterns are matched against paths like {example}.",
        "no_match",
    )


def _matches(named: NamedClip, patterns: Sequence[str]) -> bool:
    """Whether consecutive parts of the clip's path match the `patterns`, with or without a file's suffix."""
    parts = _parts(named.clip)
    # A lone pattern is about clips: `*1*` must not select all of person01's.
    first = int(len(patterns) == 1 and len(parts) > 1 and parts[0] == named.name)
    return any(
        all(map(fnmatchcase, path[start:], patterns))
        for path in (parts, [*parts[:-1], parts[-1].rpartition(".")[0] or parts[-1]])
        for start in range(first, len(path) - len(patterns) + 1)
    )


def _parts(clip: Clip) -> list[str]:
    *folders, last = clip.relative.parts
    # Directly in a person's folder, a walk's own name is all there is to go by.
    return folders if len(folders) > 1 and _STORED_WALK.fullmatch(last) else [*folders, last]
