"""Get the walks in one clip of any kind."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np

from ..inputs import EXPORTED_WALK, WALK_SUFFIX
from ..pipeline import Outcome
from ..stages.decode import UnreadableError
from ..stages.decode.numbering import list_sequences
from ..stages.reason import Reason
from ..stages.walk import Walk
from ..walkfile import WalkFormatError, load_walk


class WalkFinder(Protocol):
    """What reading needs of a `Pipeline`."""

    def run(self, path: Path) -> Outcome: ...


def read_clip(path: Path, pipeline: WalkFinder) -> Outcome:
    """Return the walk stored in a walk file or an exported folder, or else those that `pipeline` finds."""
    if os.path.isdir(path):  # noqa: PTH112
        walk = _exported_walk(path)
    elif path.suffix.lower() == WALK_SUFFIX:
        try:
            walk = load_walk(path)
        except WalkFormatError as error:
            return Outcome(str(path), reason=Reason("bad_walk_file", str(error)), unreadable=True)
    else:
        walk = None
    return with_source(pipeline.run(path) if walk is None else Outcome("", (walk,)), str(path))


def with_source(outcome: Outcome, source: str) -> Outcome:
    """Return `outcome` credited to `source`. A stored walk stays credited to the video that it came from."""
    walks = tuple(
        replace(walk, source=source) if walk.source in ("", outcome.source) else walk
        for walk in outcome.walks
    )
    return replace(outcome, source=source, walks=walks)


def _exported_walk(folder: Path) -> Walk | None:
    """Return the walk that a folder was exported from, unless its pictures have been changed since."""
    try:
        walk = load_walk(folder / EXPORTED_WALK)
        names, *_ = [*list_sequences(folder), []]
        if len(names) != len(walk.masks):
            return None
        from ..stages.decode.picture import load_image

        pictures = (np.asarray(load_image(folder / name).convert("L")) for name in names)
        return walk if all(map(np.array_equal, pictures, walk.silhouettes)) else None
    except (WalkFormatError, UnreadableError):
        return None
