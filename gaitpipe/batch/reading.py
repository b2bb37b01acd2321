"""Get the walks in one clip of any kind: footage, a stored walk, or what a program holds in memory."""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ..errors import GaitpipeError
from ..inputs import EXPORTED_WALK, WALK_SUFFIX, Clip
from ..outcome import collect
from ..pipeline import Outcome, Pipeline
from ..progress import Notice
from ..stages.decode import UnreadableError
from ..stages.decode.framing import Framing
from ..stages.decode.pictures.array import FrameArray, Frames, are_frames
from ..stages.decode.pictures.numbering import list_sequences
from ..stages.gait.diagnostics import Diagnostics
from ..stages.reason import Reason
from ..stages.walk import Walk
from ..walkfile import WalkFormatError, load_walk

Given: TypeAlias = Frames | Walk | Iterable[Frames | Walk]
"""One clip in memory, or several."""


def read_clip(path: Path, pipeline: Pipeline) -> Outcome:
    return read_stored(path) or pipeline.run(path)


def ignored_settings(clips: Iterable[Clip], pipeline: Pipeline) -> Notice | None:
    """A warning if the settings ask for other masks or times than a stored walk was made with."""
    for clip in clips:
        if not clip.is_stored_walk:
            continue
        if pipeline.fps is not None:
            setting = "frame rate"
        elif pipeline.framing != Framing():
            setting = "framing"
        elif not pipeline.refines and _is_refined(read_stored(clip.path)):
            setting = "refined masks"
        else:
            continue
        message = (
            f"walk files, such as {clip.path}, keep the {setting} that they were made with. "
            "To change that, read their clips again"
        )
        return Notice("stored_walk", message)
    return None


def _is_refined(stored: Outcome | None) -> bool:
    return stored is not None and any(walk.refined for walk in stored.walks)


def read_stored(path: Path) -> Outcome | None:
    """The walk in a walk file or an exported folder. None for footage, or if the pictures were changed."""
    if os.path.isdir(path):  # noqa: PTH112
        from ..stages.decode.pictures.image import load_image

        with suppress(WalkFormatError, UnreadableError):
            walk, (names, *_) = load_walk(path / EXPORTED_WALK), [*list_sequences(path), []]
            pictures = (np.asarray(load_image(path / name).convert("L")) for name in names)
            if len(names) == len(walk.masks) and all(
                map(np.array_equal, pictures, walk.silhouettes)
            ):
                return Outcome(str(path), (walk,))
    elif path.suffix.lower() == WALK_SUFFIX:
        try:
            return Outcome(str(path), (load_walk(path),))
        except WalkFormatError as error:
            return Outcome(str(path), reason=Reason("bad_walk_file", str(error)), unreadable=True)
    return None


@dataclass(frozen=True)
class GivenClip(Clip):
    """An array of masks, or a walk. Its path, such as `alice/clip-2`, is only a name."""

    load: Callable[[], Frames | Walk] = field(kw_only=True, compare=False, repr=False)

    def read(self, pipeline: Pipeline) -> Outcome:
        source, given, diagnostics = str(self.path), self.load(), Diagnostics()
        if isinstance(given, Walk):
            return Outcome("", (given,)).credited_to(source)
        try:
            footage = pipeline.framing.of(
                FrameArray(self.path, given, fps=pipeline.fps, colour=pipeline.needs_colour)
            )
            outcome = collect(
                pipeline.stream(footage, diagnostics), footage, diagnostics, source=source
            )
        except UnreadableError as error:
            return Outcome(source, reason=error.reason, unreadable=True)
        digest = frames_digest(given)
        return replace(
            outcome, walks=tuple(replace(w, source=source, digest=digest) for w in outcome.walks)
        )


def frames_digest(frames: Iterable[Frames]) -> str:
    digest = hashlib.sha256()
    for frame in frames:
        digest.update(np.asarray(frame).tobytes())
    return digest.hexdigest()


def given_clips(inputs: Given | Mapping[str, Given], *, place: str = "") -> list[Clip]:
    """Name what was given. A mapping's keys are people, like the first-level folders of an input."""
    if not isinstance(inputs, Mapping):
        return _numbered(inputs, None, place)
    return [clip for person, own in inputs.items() for clip in _numbered(own, str(person), place)]


def paths_or_given(inputs: Any) -> tuple[list[Path], list[Clip]]:
    """Return the paths in `inputs`, or else the clips in memory."""
    if isinstance(inputs, Iterable) and not isinstance(inputs, str | Mapping | np.ndarray):
        inputs = list(inputs)
    several = inputs if isinstance(inputs, list) else [inputs]
    if all(isinstance(each, str | os.PathLike) for each in several):
        return list(map(Path, several)), []
    return [], given_clips(inputs)


def _numbered(given: Any, person: str | None, place: str) -> list[Clip]:
    several = [given] if _is_one_clip(given) else list(given)
    if odd := [each for each in several if not isinstance(each, Walk | np.ndarray | list | tuple)]:
        raise GaitpipeError(
            f"A {type(odd[0]).__name__} is no clip in memory. Give only paths, or only arrays and walks.",
            "bad_input",
        )
    named = {
        Path(person or "", f"clip-{number}"): each for number, each in enumerate(several, start=1)
    }
    return [
        GivenClip(place / name, name, person, load=partial(named.__getitem__, name))
        for name in named
    ]


def _is_one_clip(given: object) -> bool:
    if isinstance(given, np.ndarray):
        return given.ndim < 4 or are_frames(given)
    return isinstance(given, str) or not isinstance(given, Iterable) or are_frames(given)
