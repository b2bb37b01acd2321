"""Assemble the stages that turn a clip into walks."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from .errors import GaitpipeError
from .inputs import content_digest
from .outcome import Outcome
from .stages.background import median_background
from .stages.bars import trim_bars
from .stages.blobs import plain_bodies
from .stages.decode import Footage, Shot, UnreadableError, open_footage
from .stages.empty_scene import WrongSceneError, empty_scene, given_background
from .stages.frame import Frame, Stage
from .stages.grayscale import grayscale, mask_frames
from .stages.judge import judge
from .stages.morphology import morphology
from .stages.network import weights_digest
from .stages.refine import refine
from .stages.refusal import Refusal
from .stages.steady import steady
from .stages.subtract import subtract
from .stages.threads import read_ahead, single_threaded_opencv
from .stages.track import TooManyWalkersError, track
from .stages.walk import EXTRACTOR_VERSION, Walk
from .stages.watch import Watch

MOST_REFUSALS = 20
READ_AHEAD = 6
"""Frames."""


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    refine: bool = True
    """Clean each mask with the refiner. Plain subtraction, as in the papers, takes in shadows."""
    fps: float = 25.0
    """The frame rate of folders of pictures."""
    background: Path | None = None
    """A picture or clip of the empty scene. By default the scene is learnt from each clip itself."""
    threads: int = 0
    """For decoding. 0 uses every core."""
    replacements: Mapping[str, Stage] = field(default_factory=dict)
    """Your own stages, under the names in `stages()` of those that they replace."""

    def __post_init__(self) -> None:
        if not 0 < self.fps < float("inf"):
            raise GaitpipeError(f"the frame rate must be a positive number, not {self.fps}")
        if unknown := self.replacements.keys() - self._own_stages().keys():
            raise GaitpipeError(
                f"no stage is called {min(unknown)!r}. Choose from {', '.join(self._own_stages())}"
            )
        self._empty_scene()

    def stages(self) -> dict[str, Stage]:
        """What a video's frames pass through, in order, before tracking."""
        return self._own_stages() | dict(self.replacements)

    def _own_stages(self) -> dict[str, Stage]:
        return {
            "bars": trim_bars,
            "steady": steady,
            "background": given_background if self.background else median_background,
            "subtract": subtract,
            "morphology": morphology,
            "bodies": refine if self.refine else plain_bodies,
        }

    @property
    def fingerprint(self) -> str:
        """Differs between pipelines that would find different walks."""
        scene = self.background and content_digest(self.background)
        replaced = {name: _qualified_name(stage) for name, stage in self.replacements.items()}
        return repr(
            (EXTRACTOR_VERSION, self.refine and weights_digest("refiner"), float(self.fps), scene, replaced)
        )

    def frames(self, path: Path | str) -> Iterator[Frame]:
        """A clip's frames as the tracker gets them, for inspection. Idle and repeated frames are left out."""
        return self._frames(open_footage(Path(path), fps=self.fps, threads=self.threads))

    @single_threaded_opencv()
    def run(self, path: Path | str) -> Outcome:
        """Find the walks in one video, or one folder of frames or masks."""
        source, watch = str(path), Watch()
        walks: list[Walk] = []
        refusals: list[Refusal] = []
        stopped = None
        try:
            footage = open_footage(Path(path), fps=self.fps, threads=self.threads)
            try:
                for each in track(watch(self._frames(footage))):
                    for verdict in judge(each, masks=footage.is_masks):
                        if isinstance(verdict, Walk):
                            walks.append(verdict)
                        elif each.established:
                            refusals.append(verdict)
                    refusals = sorted(refusals, key=_prominence, reverse=True)[:MOST_REFUSALS]
            except (TooManyWalkersError, WrongSceneError) as error:
                stopped = str(error)
            if footage.damage and self.threads != 1 and not Path(path).is_dir():
                # How a decoder patches broken frames depends on its threads, and even on their timing.
                return replace(self, threads=1).run(path)
            digest = content_digest(Path(path)) if walks else ""
        except UnreadableError as error:
            return Outcome(source, reason=str(error), unreadable=True)

        if not walks:
            reason = stopped or watch.why_no_walk(refusals, masks=footage.is_masks)
            return Outcome(source, (), tuple(refusals), reason, damage=footage.damage)
        walks = [
            replace(walk, accompanied=any(other.walks_beside(walk) for other in refusals))
            for walk in sorted(walks, key=lambda walk: walk.start)
        ]
        return Outcome(
            source,
            tuple(replace(walk, source=source, digest=digest) for walk in walks),
            tuple(refusals),
            damage=f"the clip was read only in part: {stopped}" if stopped else footage.damage,
        )

    def _frames(self, footage: Footage) -> Iterator[Frame]:
        if footage.is_masks:
            return plain_bodies(mask_frames(footage))
        stream: Iterator[Frame] = chain(grayscale(self._empty_scene()), grayscale(footage))
        if self.threads != 1:
            stream = read_ahead(stream, READ_AHEAD)
        for stage in self.stages().values():
            stream = stage(stream)
        return stream

    def _empty_scene(self) -> list[Shot]:
        if self.background is None:
            return []
        try:
            return [empty_scene(open_footage(Path(self.background)))]
        except UnreadableError as error:
            raise GaitpipeError(f"the background {self.background} can't be used: {error}") from error


def _prominence(refusal: Refusal) -> float:
    return (refusal.end - refusal.start) * refusal.box[3] ** 2


def _qualified_name(stage: Callable[..., object]) -> str:
    return f"{stage.__module__}.{stage.__qualname__}" if hasattr(stage, "__qualname__") else repr(stage)
