"""Choose the stages that footage passes through: the default ones, the papers', or a user's."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from .replacements import Replacement
from .stages.arrays import Gray
from .stages.background.empty_scene import given_background
from .stages.background.median import median_background
from .stages.background.plain import PlainModel, plain_model
from .stages.background.rolling import rolling_background
from .stages.gait.assemble import Rules
from .stages.gait.extract import extract_walks
from .stages.gait.width import width_period
from .stages.preprocess.grayscale import grayscale
from .stages.preprocess.letterbox import trim_letterbox
from .stages.preprocess.stabilise import stabilise
from .stages.segment.blobs import largest_blob, plain_bodies
from .stages.segment.morphology import CLOSING, OPENING, check_disc, clean_mask, morphology
from .stages.segment.refine import refine
from .stages.segment.subtract import THRESHOLD, subtract, subtract_background, subtract_with

STAGES = ("gray", "bars", "steady", "background", "subtract", "morphology", "bodies", "period")

Stage = Callable[..., Iterator[Any]]
"""A generator that takes what the stage before it yields."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The settings that choose the stages. `Pipeline` describes each.

    A *plain* stage is one of the papers': a function of arrays, in a wrapper that takes frames.
    """

    published: bool
    refine: bool
    mask_threshold: float | None
    opening: int | None
    closing: int | None
    has_background: bool
    look_ahead: float
    threads: int
    replacements: Mapping[str, Callable[..., Any]]

    def __post_init__(self) -> None:
        threshold = self.mask_threshold
        if threshold is not None and not 0 <= threshold < 255:
            raise ValueError(f"the mask threshold must be 0 to 254 greys, not {threshold}")
        for name, width in (("opening", self.opening), ("closing", self.closing)):
            if width is not None:
                check_disc(name, width)
        for name in self.replacements:
            if name not in STAGES:
                raise ValueError(f"no stage is called {name!r}. Choose from {', '.join(STAGES)}")

    def stages(self) -> dict[str, Stage]:
        stages = self._published() if self.published else self._default()
        for name, function in self.replacements.items():
            stages[name] = self._replaced(Replacement(name, function))
        return {name: stages[name] for name in STAGES if name in stages}

    def _default(self) -> dict[str, Stage]:
        learnt_background = partial(rolling_background, look_ahead=self.look_ahead)
        sets_morphology = self.opening is not None or self.closing is not None
        return {
            "gray": grayscale,
            "bars": trim_letterbox,
            "steady": stabilise,
            "background": given_background if self.has_background else learnt_background,
            "subtract": subtract if self.mask_threshold is None else self._plain_subtraction(),
            "morphology": self._plain_morphology() if sets_morphology else morphology,
            "bodies": partial(refine, threads=self.threads) if self.refine else plain_bodies,
            "period": extract_walks,
        }

    def _published(self) -> dict[str, Stage]:
        given = partial(given_background, kind=PlainModel)
        learnt = self._plain_background(median_background)
        return {
            "gray": partial(grayscale, colour=False),
            "background": given if self.has_background else learnt,
            "subtract": self._plain_subtraction(),
            "morphology": self._plain_morphology(),
            "bodies": partial(plain_bodies, choose=largest_blob),
            "period": partial(extract_walks, rules=Rules(width_period, published=True)),
        }

    def _replaced(self, own: Replacement) -> Stage:
        """A function of arrays goes into the same wrapper as the published one that it replaces."""
        if own.takes_frames:
            return own.frames
        wrapped: dict[str, Stage] = {
            "gray": partial(grayscale, convert=own.gray, colour=False),
            "background": self._plain_background(own.background),
            "subtract": partial(subtract_with, differing=own.mask),
            "morphology": partial(morphology, clean=own.mask),
            "bodies": partial(plain_bodies, choose=own.mask),
            "period": partial(extract_walks, rules=Rules(own.period, self.published)),
        }
        return wrapped[own.name]

    def _plain_background(self, estimate: Callable[[Gray], Gray]) -> Stage:
        learn = partial(plain_model, estimate)
        return partial(rolling_background, look_ahead=self.look_ahead, learn=learn)

    def _plain_subtraction(self) -> Stage:
        threshold = THRESHOLD if self.mask_threshold is None else self.mask_threshold
        return partial(subtract_with, differing=partial(subtract_background, threshold=threshold))

    def _plain_morphology(self) -> Stage:
        opening = self.opening or OPENING
        closing = self.closing or CLOSING
        return partial(morphology, clean=partial(clean_mask, opening=opening, closing=closing))
