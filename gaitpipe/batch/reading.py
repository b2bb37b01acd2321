"""Get the walks in one clip of any kind."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..inputs import EXPORTED_WALK, WALK_SUFFIX
from ..pipeline import Outcome, Pipeline
from ..stages.decode import UnreadableError
from ..stages.decode.numbering import list_sequences
from ..stages.reason import Reason
from ..walkfile import WalkFormatError, load_walk


def read_clip(path: Path, pipeline: Pipeline) -> Outcome:
    return read_stored(path) or pipeline.run(path)


def read_stored(path: Path) -> Outcome | None:
    """The walk in a walk file or an exported folder. None for footage, or if the pictures were changed."""
    if os.path.isdir(path):  # noqa: PTH112
        from ..stages.decode.picture import load_image

        with suppress(WalkFormatError, UnreadableError):
            walk, (names, *_) = load_walk(path / EXPORTED_WALK), [*list_sequences(path), []]
            pictures = (np.asarray(load_image(path / name).convert("L")) for name in names)
            if len(names) == len(walk.masks) and all(map(np.array_equal, pictures, walk.silhouettes)):
                return Outcome(str(path), (walk,))
    elif path.suffix.lower() == WALK_SUFFIX:
        try:
            return Outcome(str(path), (load_walk(path),))
        except WalkFormatError as error:
            return Outcome(str(path), reason=Reason("bad_walk_file", str(error)), unreadable=True)
    return None
