"""What all results have in common: clips, which are matched with anyone else's by their paths."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...inputs import Clip
from ...models.recognizer import Array
from ...stages.reason import Reason
from ..patterns import PathParts, path_parts, spellings
from ..protocol import Content, Span


class WalkSamples(NamedTuple):
    """One walk's samples, and when it took place."""

    span: Span
    samples: Array


class Results:
    """The clips that a file speaks of, and the way from anyone's clips to them."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.template = ""
        """The template that made the features, if the file says."""
        self.contents: dict[Clip, Content] = {}
        self.failures: dict[Clip, Reason] = {}
        """Why a clip has no walk."""
        self.accompanied: set[Clip] = set()
        """The clips in which two people walk at once."""
        self._full_paths: dict[Clip, PathParts] = {}

    def walks(self, clip: Clip) -> list[WalkSamples]:
        """Return the samples of each of a clip's walks. Only a table of features has any."""
        return []

    def find(self, clip: Clip) -> Clip | None:
        """Return the one clip of ours whose path ends as `clip`'s does. Suffixes don't count."""
        if clip in self.contents:
            return clip
        absolute = Clip(clip.path, clip.path.absolute())
        relative_start = len(absolute.relative.parts) - len(clip.relative.parts)
        for parts in (absolute.relative.parts, path_parts(absolute)):
            for start, tail in _tails(parts):
                matches = self._by_tail.get(tail, [])
                if len(matches) != 1:
                    continue
                # A tail that has lost the person's folder is enough only if it is all that we have.
                (found,) = matches
                if start <= relative_start or len(tail) == len(self._full_paths[found]):
                    return found
        return None

    @cached_property
    def _by_tail(self) -> dict[PathParts, list[Clip]]:
        clips = defaultdict(list)
        for clip, parts in self._full_paths.items():
            for _, tail in _tails(parts):
                clips[tail].append(clip)
        return clips

    def _add_clips(
        self, paths: Sequence[str], people: Sequence[str], *, are_relative: bool = False
    ) -> list[Clip]:
        """Make and return a clip for each of `paths`.

        Args:
            people: Whose each is. Where that is empty, the path's first folder names the person.
            are_relative: Whether the paths start inside the data set's folder. Otherwise the
                folders that they all begin with are dropped.
        """
        split_paths = [_split(path) for path in paths]
        shared = 0 if are_relative else _shared_folders(split_paths)
        clips = []
        for whole, person in zip(split_paths, people, strict=True):
            parts = whole[shared:]
            if person not in "/".join(parts):
                parts = (person, *parts)
            relative = Path(*(part.strip("/") for part in parts))
            first_folder = parts[0] if len(parts) > 1 else None
            clip = Clip(self.name / relative, relative, person or first_folder)
            self._full_paths[clip] = max(parts, whole, key=len)
            clips.append(clip)
        return clips


def _split(path: str) -> PathParts:
    """Split a path that was written on any system."""
    return PurePosixPath(path.replace("\\", "/")).parts or ("clip",)


def _shared_folders(paths: Sequence[PathParts]) -> int:
    """Count the folders that all paths begin with, short of each one's person and clip."""
    most = max(min(len(parts) for parts in paths) - 2, 0)
    for level in range(most):
        if len({parts[level] for parts in paths}) > 1:
            return level
    return most


def _tails(parts: Sequence[str]) -> Iterator[tuple[int, PathParts]]:
    """Yield each ending of a path with its start, the longest first, with and without a suffix."""
    for start in range(len(parts)):
        for tail in spellings(parts[start:]):
            yield start, tail
