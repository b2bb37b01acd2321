"""Assemble the stages into the core that turns footage into walks, and run it on a clip."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from .errors import GaitpipeError
from .inputs import content_digest, without_password
from .outcome import Correction, Outcome, collect
from .recipe import Recipe, Stage
from .replacements import Replacement
from .stages.background.empty_scene import empty_scene
from .stages.background.rolling import LOOK_AHEAD
from .stages.decode import DecodedFrame, Footage, UnreadableError, open_footage
from .stages.decode.framing import WIDEST, Framing
from .stages.frame import Frame
from .stages.gait import reasons
from .stages.gait.diagnostics import Diagnostics
from .stages.gait.refusal import Refusal
from .stages.network import weights_digest
from .stages.preprocess.grayscale import mask_frames, shots_by_size
from .stages.segment.blobs import plain_bodies
from .stages.segment.subtract import keeping_raw
from .stages.threads import read_ahead, single_threaded_opencv
from .stages.walk import EXTRACTOR_VERSION, Walk

__all__ = ["Outcome", "Pipeline"]

READ_AHEAD = 6
"""Frames that are decoded while the stages work on an earlier one."""


class _Retry(NamedTuple):
    """One way to try a clip again."""

    widen: int = 1
    """A factor on the picture's width."""
    rotate: int = 0


_RETRIES = {
    "on_its_side": [_Retry(rotate=90), _Retry(rotate=270)],
    "upside_down": [_Retry(rotate=180)],
    "squeezed": [_Retry(widen=2)],
}
"""By the code of the reason why a clip gave no walk."""


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    """The settings for finding walks, and the means to run the stages with them.

    `run` gives the outcome of one clip. It calls `open` for the clip's footage and then `stream`,
    which is the core, and which serves live cameras too.
    """

    published: bool = False
    """Run the papers' stages alone. Checks of shape and pace then only lower a walk's quality."""
    refine: bool = True
    """Clean each mask with the refiner, unless `published`. Plain subtraction takes in shadows."""
    mask_threshold: float | None = None
    """The greys by which a pixel must differ from the scene. By default it follows the noise."""
    opening: int | None = None
    closing: int | None = None
    """The widths of the morphology's discs, as in `clean_mask`. 1 leaves that step out."""
    fps: float | None = None
    """The true frame rate, which overrides a video's timestamps. For pictures, 25 is assumed."""
    aspect: float | None = None
    """The picture's true width over its height, such as 16 / 9, if it was stored squeezed."""
    rotate: int = 0
    """Degrees clockwise by which to turn the picture after that: 90, 180 or 270."""
    crop: tuple[int, int, int, int] | None = None
    """Left, top, width and height of the part to use, in pixels after stretching and turning."""
    start: float = 0
    end: float | None = None
    """The part of each clip to use, in seconds. Times still count from the clip's first frame."""
    background: str | PathLike[str] | None = None
    """A picture or clip of the empty scene. By default the scene is learnt from each clip."""
    look_ahead: float = LOOK_AHEAD
    """Seconds of later footage that help to learn the scene. With less, a camera answers sooner."""
    threads: int = 0
    """For decoding, and for the masks of a crowd. 0 uses every core."""
    replacements: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    """Your own functions, under the names of the stages that they replace."""
    on_frame: Callable[[float], None] | None = field(default=None, compare=False)
    """Is called with the time of each frame that enters the stages. It may raise to stop them."""

    def __post_init__(self) -> None:
        if self.fps is not None and not 0 < self.fps < math.inf:
            raise GaitpipeError(f"the frame rate must be a positive number, not {self.fps}")
        # Making each part checks its settings, so that a wrong one fails before any clip is read.
        try:
            _ = self.framing, self._recipe
        except ValueError as error:
            raise GaitpipeError(error) from error
        self._empty_scene()

    @property
    def framing(self) -> Framing:
        # The crop may have been given as a list.
        crop = (*self.crop,) if self.crop else self.crop
        return Framing(self.aspect, self.rotate % 360, crop, self.start, self.end)

    @property
    def refines(self) -> bool:
        """Whether the refiner makes the masks."""
        return self.refine and not self.published and "bodies" not in self.replacements

    @property
    def needs_colour(self) -> bool:
        """Whether footage must come in RGB, since the `gray` stage is the user's own."""
        return "gray" in self.replacements

    def stages(self) -> dict[str, Stage]:
        """Return the stages by name, in order. `gray` makes frames, and `period` makes walks."""
        return self._recipe.stages()

    @property
    def _recipe(self) -> Recipe:
        return Recipe(
            published=self.published,
            refine=self.refine,
            mask_threshold=self.mask_threshold,
            opening=self.opening,
            closing=self.closing,
            has_background=bool(self.background),
            look_ahead=self.look_ahead,
            threads=self.threads,
            replacements=self.replacements,
        )

    @property
    def fingerprint(self) -> str:
        """A text that differs between pipelines that would find different walks.

        It is stored with results, so any change to its form has all clips processed again.
        """
        scene = content_digest(Path(self.background)) if self.background else None
        refiner = weights_digest("refiner") if self.refines else False
        masks = refiner, self.published, self.mask_threshold, self.opening, self.closing
        fps = None if self.fps is None else float(self.fps)
        replaced = {
            name: Replacement(name, function).digest for name, function in self.replacements.items()
        }
        return repr((EXTRACTOR_VERSION, masks, fps, self.framing, scene, self.look_ahead, replaced))

    def stream(
        self, footage: Footage, diagnostics: Diagnostics | None = None
    ) -> Iterator[Walk | Refusal]:
        """Yield each walk or refusal as soon as it is known.

        This takes bounded memory, so the footage need never end.

        Args:
            diagnostics: Is shown every frame, so that it can explain footage without any walk.

        Raises:
            StoppedError: A stage can't go on.
        """
        with single_threaded_opencv():
            frames = self._frames(footage)
            if diagnostics:
                frames = diagnostics(frames)
            find_walks = self.stages()["period"]
            for found in find_walks(frames, masks=footage.is_masks):
                if isinstance(found, Walk):
                    if diagnostics:
                        diagnostics.has_walk = True
                    yield self._with_circumstances(found, footage)
                elif self.refines or footage.is_masks:
                    yield found
                else:
                    yield replace(found, reason=reasons.in_plain_masks(found.reason))

    def frames(self, path: Path | str) -> Iterator[Frame]:
        """Yield a clip's frames as the tracker gets them, for inspection.

        Idle and repeated frames are left out.
        """
        return self._frames(self.open(path), keep_raw=True)

    def open(
        self, path: Path | str, *, colour: bool = False, after: Sequence[Path] = ()
    ) -> Footage:
        """Return a clip's pictures as the stages get them.

        Args:
            colour: Give them in RGB instead, to be shown.
            after: The videos that lead into this one. Without them, some videos can't be decoded
                from their start.
        """
        colour = colour or self.needs_colour
        analysed = None if colour else self.framing
        footage = open_footage(
            Path(path),
            fps=self.fps,
            threads=self.threads,
            colour=colour,
            skip=self.start,
            after=after,
            analysed=analysed,
        )
        return self.framing.of(footage)

    def run(self, path: Path | str) -> Outcome:
        """Find the walks in one video, or one folder of frames or masks.

        A clip that seems squeezed or turned is tried again the right way, unless `aspect`,
        `rotate` or `crop` is set.
        """
        try:
            outcome = self._run_once(path)
            for correction in self._corrections(outcome, path):
                retried = self._with_correction(correction)._run_once(path)
                if retried.walks:
                    return replace(retried, correction=correction)
        except UnreadableError as error:
            return Outcome(str(path), reason=error.reason, unreadable=True)
        return outcome

    def corrected(self, outcome: Outcome) -> "Pipeline":
        """The pipeline in whose pictures the outcome's boxes lie."""
        return self._with_correction(outcome.correction) if outcome.correction else self

    def _with_correction(self, correction: Correction) -> "Pipeline":
        return replace(self, aspect=correction.aspect, rotate=correction.rotate)

    def _corrections(self, outcome: Outcome, path: Path | str) -> Iterator[Correction]:
        """Yield the corrections that are worth trying, given why the clip had no walk."""
        if self.aspect or self.rotate or self.crop:
            return
        for retry in _RETRIES.get(outcome.code or "", []):
            aspect = None
            if retry.widen != 1:
                first_frame = next(iter(self.open(path)))
                height, width = first_frame.picture.shape[:2]
                aspect = min(retry.widen * width / height, WIDEST)
            yield Correction(aspect, retry.rotate)

    def _run_once(self, path: Path | str) -> Outcome:
        footage = self.open(path)
        diagnostics = Diagnostics()
        findings = self.stream(footage, diagnostics)
        outcome = collect(findings, footage, diagnostics, source=str(path))
        if footage.damage and self.threads != 1 and not Path(path).is_dir():
            # How a decoder patches broken frames depends on its threads, and even on their timing.
            # One thread gives the same result every time.
            return replace(self, threads=1)._run_once(path)
        digest = content_digest(Path(path)) if outcome.walks else ""
        walks = tuple(replace(walk, source=outcome.source, digest=digest) for walk in outcome.walks)
        return replace(outcome, walks=walks)

    def _with_circumstances(self, walk: Walk, footage: Footage) -> Walk:
        """Add what the stages can't know of a walk's circumstances."""
        recorded = footage.recorded.isoformat() if footage.recorded else ""
        refined = None if footage.is_masks else self.refines
        real_time = walk.real_time and footage.rate_known
        return replace(walk, refined=refined, recorded=recorded, real_time=real_time)

    def _frames(self, footage: Footage, *, keep_raw: bool = False) -> Iterator[Frame]:
        """Run every stage but the last, which makes the walks.

        Args:
            keep_raw: Keep each frame's mask as it was before it was cleaned.
        """
        if footage.is_masks:
            return plain_bodies(self._calling_on_frame(mask_frames(footage)))
        stages = self.stages()
        gray = stages.pop("gray")
        del stages["period"]

        # A picture of the empty scene, if one was given, goes ahead of the footage.
        frames = shots_by_size(chain(gray(self._empty_scene()), gray(footage)))
        if self.threads != 1:
            frames = read_ahead(frames, READ_AHEAD)
        frames = self._calling_on_frame(frames)
        for name, stage in stages.items():
            frames = stage(frames)
            if keep_raw and name == "subtract":
                frames = keeping_raw(frames)
        return frames

    def _calling_on_frame(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        for frame in frames:
            if self.on_frame:
                self.on_frame(frame.time)
            yield frame

    def _empty_scene(self) -> list[DecodedFrame]:
        """Return the `background` as footage of one frame, or of none if it isn't set."""
        if self.background is None:
            return []
        try:
            untrimmed = replace(self.framing, start=0, end=None)
            footage = open_footage(Path(self.background), colour=self.needs_colour)
            return [empty_scene(untrimmed.of(footage))]
        except UnreadableError as error:
            shown = without_password(Path(self.background))
            raise GaitpipeError(f"the background {shown} can't be used: {error}") from None
