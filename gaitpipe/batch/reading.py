"""Get the walks in one clip of any kind: footage, a stored walk, or something given in memory."""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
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
    """Load a stored walk, or else run the pipeline on the footage."""
    return read_stored(path) or pipeline.run(path)


def read_stored(path: Path) -> Outcome | None:
    """Load the walk in a walk file or an exported folder.

    Returns:
        None for footage. An exported folder whose pictures have been changed counts as footage.
    """
    if os.path.isdir(path):  # noqa: PTH112
        walk = _exported_walk(path)
        return None if walk is None else Outcome(str(path), (walk,))
    if path.suffix.lower() != WALK_SUFFIX:
        return None
    try:
        return Outcome(str(path), (load_walk(path),))
    except WalkFormatError as error:
        return Outcome(str(path), reason=Reason("bad_walk_file", str(error)), unreadable=True)


def _exported_walk(folder: Path) -> Walk | None:
    """Return the walk that was exported to a folder, if the pictures there are still its own."""
    from ..stages.decode.pictures.image import load_image

    try:
        walk = load_walk(folder / EXPORTED_WALK)
        sequences = list_sequences(folder)
        if not sequences or len(sequences[0]) != len(walk.masks):
            return None
        for name, silhouette in zip(sequences[0], walk.silhouettes, strict=True):
            picture = np.asarray(load_image(folder / name).convert("L"))
            if not np.array_equal(picture, silhouette):
                return None
    except (WalkFormatError, UnreadableError):
        return None
    return walk


def ignored_settings(clips: Iterable[Clip], pipeline: Pipeline) -> Notice | None:
    """Return a warning if the settings ask for other masks or times than a stored walk has."""
    for clip in clips:
        setting = _ignored_setting(clip, pipeline)
        if setting:
            return Notice(
                "stored_walk",
                f"walk files, such as {clip.path}, keep the {setting} that they were made with. "
                "To change that, read their clips again",
            )
    return None


def _ignored_setting(clip: Clip, pipeline: Pipeline) -> str | None:
    if not clip.is_stored_walk:
        return None
    if pipeline.fps is not None:
        return "frame rate"
    if pipeline.framing != Framing():
        return "framing"
    if not pipeline.refines:
        stored = read_stored(clip.path)
        if stored and any(walk.refined for walk in stored.walks):
            return "refined masks"
    return None


@dataclass(frozen=True)
class GivenClip(Clip):
    """An array of masks, or a walk. Its path, such as `alice/clip-2`, is only a name."""

    load: Callable[[], Frames | Walk] = field(kw_only=True, compare=False, repr=False)

    def read(self, pipeline: Pipeline) -> Outcome:
        source = str(self.path)
        given = self.load()
        if isinstance(given, Walk):
            return Outcome("", (given,)).credited_to(source)

        diagnostics = Diagnostics()
        try:
            frames = FrameArray(self.path, given, fps=pipeline.fps, colour=pipeline.needs_colour)
            footage = pipeline.framing.of(frames)
            findings = pipeline.stream(footage, diagnostics)
            outcome = collect(findings, footage, diagnostics, source=source)
        except UnreadableError as error:
            return Outcome(source, reason=error.reason, unreadable=True)
        digest = frames_digest(given)
        walks = tuple(replace(walk, source=source, digest=digest) for walk in outcome.walks)
        return replace(outcome, walks=walks)


def frames_digest(frames: Iterable[Frames]) -> str:
    digest = hashlib.sha256()
    for frame in frames:
        digest.update(np.asarray(frame).tobytes())
    return digest.hexdigest()


def given_clips(inputs: Given | Mapping[str, Given], *, place: str = "") -> list[Clip]:
    """Make clips of arrays and walks, with names such as `clip-1`.

    A mapping's keys are people, like the first-level folders of an input.

    Args:
        place: The made-up folder in which the clips are said to lie.
    """
    if not isinstance(inputs, Mapping):
        return _numbered_clips(inputs, None, place)
    clips = []
    for person, given in inputs.items():
        clips += _numbered_clips(given, str(person), place)
    return clips


def paths_or_given(inputs: Any) -> tuple[list[Path], list[Clip]]:
    """Return the paths in `inputs`, and the clips in memory. One of the two lists is empty."""
    # An iterator can be gone through only once.
    if isinstance(inputs, Iterable) and not isinstance(inputs, str | Mapping | np.ndarray):
        inputs = list(inputs)
    items = inputs if isinstance(inputs, list) else [inputs]
    if all(isinstance(item, str | os.PathLike) for item in items):
        return [Path(item) for item in items], []
    return [], given_clips(inputs)


def _numbered_clips(given: Any, person: str | None, place: str) -> list[Clip]:
    items = [given] if _is_one_clip(given) else list(given)
    clips: list[Clip] = []
    for number, item in enumerate(items, start=1):
        if not isinstance(item, Walk | np.ndarray | list | tuple):
            raise GaitpipeError(
                f"A {type(item).__name__} is no clip in memory. "
                "Give only paths, or only arrays and walks.",
                "bad_input",
            )
        name = Path(person or "", f"clip-{number}")
        clips.append(GivenClip(place / name, name, person, load=partial(_as_it_is, item)))
    return clips


def _as_it_is(item: Any) -> Any:
    """The `load` of a clip that is in memory already."""
    return item


def _is_one_clip(given: object) -> bool:
    """Whether this is a single clip, rather than several."""
    if isinstance(given, np.ndarray):
        # Four axes are either one clip in colour, or several clips of masks.
        return given.ndim < 4 or are_frames(given)
    return isinstance(given, str) or not isinstance(given, Iterable) or are_frames(given)
