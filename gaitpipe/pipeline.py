"""Assemble the stages into the core that turns footage into walks, and run it on a clip."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from inspect import isroutine
from itertools import chain
from os import PathLike
from pathlib import Path

from .errors import GaitpipeError
from .inputs import content_digest
from .stages.background.empty_scene import empty_scene, given_background
from .stages.background.rolling import LOOK_AHEAD, median_background
from .stages.decode import DecodedFrame, Footage, UnreadableError, open_footage
from .stages.frame import Filter, Frame, Stage
from .stages.gait.diagnostics import Diagnostics
from .stages.gait.extract import extract_walks
from .stages.gait.refusal import Refusal
from .stages.network import weights_digest
from .stages.preprocess.grayscale import grayscale, mask_frames
from .stages.preprocess.letterbox import trim_letterbox
from .stages.preprocess.stabilise import stabilise
from .stages.reason import Reason, StoppedError, code_of
from .stages.segment.blobs import plain_bodies
from .stages.segment.morphology import morphology
from .stages.segment.refine import refine
from .stages.segment.subtract import subtract
from .stages.threads import read_ahead, single_threaded_opencv
from .stages.tracking.tracker import CROSSING
from .stages.walk import EXTRACTOR_VERSION, Walk

MOST_REFUSALS = 20
"""An outcome keeps only the most prominent, which bounds its size."""
READ_AHEAD = 6
"""Frames that are decoded while the stages work on an earlier one."""


@dataclass(frozen=True)
class Outcome:
    """What came of looking for walks in one clip."""

    source: str
    walks: tuple[Walk, ...] = ()
    """In order of their start."""
    refusals: tuple[Refusal, ...] = ()
    """Whatever else moved, and why it is not a usable walk. The most prominent comes first."""
    reason: Reason | None = None
    """Why there is no walk, and what to do about it. None if there is one."""
    unreadable: bool = False
    damage: str | None = None
    """What was wrong with a file that could be read only in part."""

    @property
    def code(self) -> str | None:
        return code_of(self.reason)


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    refine: bool = True
    """Clean each mask with the refiner. Plain subtraction, as in the papers, takes in shadows."""
    fps: float = 25.0
    """The frame rate of folders of pictures."""
    background: str | PathLike[str] | None = None
    """A picture or clip of the empty scene. By default the scene is learnt from each clip itself."""
    threads: int = 0
    """For decoding. 0 uses every core."""
    replacements: Mapping[str, Filter] = field(default_factory=dict)
    """Your own stages, under the names in `stages()` of those that they replace."""
    on_frame: Callable[[float], None] | None = field(default=None, compare=False)
    """Is told the time of each frame as it enters the stages. It may raise an exception to stop them."""

    def __post_init__(self) -> None:
        if not 0 < self.fps < float("inf"):
            raise GaitpipeError(f"the frame rate must be a positive number, not {self.fps}")
        if unknown := self.replacements.keys() - self._own_stages().keys():
            raise GaitpipeError(
                f"no stage is called {min(unknown)!r}. Choose from {', '.join(self._own_stages())}"
            )
        self._empty_scene()

    def stages(self) -> dict[str, Filter]:
        """What a video's frames pass through, in order, before tracking."""
        return {**self._own_stages(), **self.replacements}

    def _own_stages(self) -> dict[str, Stage]:
        return {
            "bars": Stage(trim_letterbox, lag=0),
            "steady": Stage(stabilise, lag=0),
            "background": Stage(given_background, lag=0)
            if self.background
            else Stage(median_background, lag=LOOK_AHEAD),
            "subtract": Stage(subtract, lag=0),
            "morphology": Stage(morphology, lag=0),
            "bodies": Stage(refine if self.refine else plain_bodies, lag=0),
        }

    @property
    def lag(self) -> float:
        """The most seconds of footage from the end of a track to its walks, with the built-in stages."""
        return sum(stage.lag for stage in self._own_stages().values()) + CROSSING

    @property
    def fingerprint(self) -> str:
        """Differs between pipelines that would find different walks."""
        scene = self.background and content_digest(Path(self.background))
        replaced = {name: _qualified_name(stage) for name, stage in self.replacements.items()}
        return repr(
            (EXTRACTOR_VERSION, self.refine and weights_digest("refiner"), float(self.fps), scene, replaced)
        )

    def stream(self, footage: Footage, diagnostics: Diagnostics | None = None) -> Iterator[Walk | Refusal]:
        """Yield each walk or refusal as soon as it is known, in bounded memory. The footage need never end.

        Args:
            diagnostics: Is shown every frame, so that it can explain footage without any walk.

        Raises:
            StoppedError: A stage can't go on.
        """
        with single_threaded_opencv():
            frames = self._frames(footage)
            yield from extract_walks(diagnostics(frames) if diagnostics else frames, masks=footage.is_masks)

    def frames(self, path: Path | str) -> Iterator[Frame]:
        """A clip's frames as the tracker gets them, for inspection. Idle and repeated frames are left out."""
        return self._frames(self.open(path))

    def open(self, path: Path | str, *, colour: bool = False) -> Footage:
        """A clip's pictures as the stages get them, or in `colour` to be shown."""
        return open_footage(Path(path), fps=self.fps, threads=self.threads, colour=colour)

    def run(self, path: Path | str) -> Outcome:
        """Find the walks in one video, or one folder of frames or masks."""
        try:
            footage = self.open(path)
            outcome = self._collect(footage, source=str(path))
            if footage.damage and self.threads != 1 and not Path(path).is_dir():
                # How a decoder patches broken frames depends on its threads, and even on their timing.
                return replace(self, threads=1).run(path)
            digest = content_digest(Path(path)) if outcome.walks else ""
        except UnreadableError as error:
            return Outcome(str(path), reason=error.reason, unreadable=True)
        refined = None if footage.is_masks else self.refine
        walks = tuple(
            replace(walk, source=outcome.source, digest=digest, refined=refined) for walk in outcome.walks
        )
        return replace(outcome, walks=walks)

    def _collect(self, footage: Footage, *, source: str) -> Outcome:
        walks: list[Walk] = []
        refusals: list[Refusal] = []
        diagnostics, stopped = Diagnostics(), None
        try:
            for found in self.stream(footage, diagnostics):
                if isinstance(found, Walk):
                    walks.append(found)
                else:
                    refusals = sorted([*refusals, found], key=lambda each: -each.prominence)[:MOST_REFUSALS]
        except StoppedError as error:
            stopped = error.reason
        if not walks:
            reason = stopped or diagnostics.why_no_walk(refusals, masks=footage.is_masks)
            return Outcome(source, (), tuple(refusals), reason, damage=footage.damage)
        walks.sort(key=lambda walk: walk.start)
        damage = f"the clip was read only in part: {stopped}" if stopped else footage.damage
        return Outcome(source, tuple(walks), tuple(refusals), damage=damage)

    def _frames(self, footage: Footage) -> Iterator[Frame]:
        if footage.is_masks:
            return plain_bodies(self._announced(mask_frames(footage)))
        stream: Iterator[Frame] = chain(grayscale(self._empty_scene()), grayscale(footage))
        if self.threads != 1:
            stream = read_ahead(stream, READ_AHEAD)
        stream = self._announced(stream)
        for stage in self.stages().values():
            stream = stage(stream)
        return stream

    def _announced(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        for frame in frames:
            if self.on_frame:
                self.on_frame(frame.time)
            yield frame

    def _empty_scene(self) -> list[DecodedFrame]:
        if self.background is None:
            return []
        try:
            return [empty_scene(open_footage(Path(self.background)))]
        except UnreadableError as error:
            raise GaitpipeError(f"the background {self.background} can't be used: {error}") from error


def _qualified_name(stage: Callable[..., object]) -> str:
    return (
        f"{stage.__module__}.{stage.__qualname__}"
        if isroutine(stage) or isinstance(stage, type)
        else repr(stage)
    )
