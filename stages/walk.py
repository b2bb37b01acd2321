"""The walk: what the stages make of a clip, and what every template and gallery starts from."""

import base64
import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from html import escape
from typing import Literal

import cv2
import numpy as np

from .appearance.backdrop import BACKDROP_SHAPE
from .appearance.outfit import OUTFIT_SHAPE
from .arrays import Floats, Gray
from .reason import Reason
from .silhouette import normalise, stand_upright
from .unmeasured import NEITHER, NO_CLOCK, NOT_ACROSS, doubtful

EXTRACTOR_VERSION = 6
"""Raised whenever the stages would find different masks in the same clip."""

MAX_MASK_SIDE = 16_384
MAX_MASK_PIXELS = 2**28
"""Limits on one mask and on all of a walk's, once they stand upright. They bound the work."""
_LARGEST_OUTFIT_VALUE = 100
_MOST_STRETCH = 2.0
"""No camera's tilt needs more."""

Heading = Literal["sideways", "toward", "away"]
Direction = Literal["left", "right", "toward", "away"]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Walk:
    """One person going by once.

    Broken and overlapped frames are left out, so `times` may have gaps.
    """

    times: Floats
    """(n,) seconds from the clip's first frame, increasing."""
    boxes: Floats
    """(n, 4) left, top, width and height of each mask, in pixels of the upright source picture."""
    masks: tuple[Gray, ...]
    """Soft masks that fill their boxes, each at a resolution of its own."""
    phase: Floats
    """(n,) gait cycles, increasing. At each multiple of 0.5 the feet are farthest apart."""
    heading: Heading
    mirrored: bool
    """Whether the walker faces left in the picture, so that `silhouettes` are flipped."""
    quality: float
    """From 0 (useless) to 1 (large, clean and long enough)."""
    accompanied: bool = False
    """Whether somebody else seemed to walk there at the same time."""
    refined: bool | None = None
    """Whether the refiner cleaned the masks. None if they came as masks, or it wasn't recorded."""
    real_time: bool = True
    """Whether `times` can be believed. They can't in slow motion, or at a guessed frame rate."""
    stride: float | None = None
    """Body heights a cycle. None unless the walker crosses the picture."""
    doubt: str = ""
    """The code of a check of shape or pace that it failed. Only a published walk may fail one."""
    trouble: str = ""
    """What spoilt its masks and lowered its quality: `weather`, `companion` or `camouflage`."""
    to_upright: Floats | None = None
    """(n, 2, 2) linear maps of (x, y) that undo the camera's tilt in each mask. None if level."""
    picture_size: tuple[int, int] | None = None
    """The width and height of the picture that `boxes` lie in. None if it wasn't recorded."""
    outfit: Floats | None = None
    """The colours of the clothes, band by band. None unless the walk came from pictures."""
    backdrop: Gray | None = None
    """The coarse edges of the empty scene. None unless the camera stood still."""
    recorded: str = ""
    """When the clip's first frame was filmed, in ISO 8601 with an offset. Empty if unknown."""
    source: str = ""
    digest: str = ""
    """SHA-256 of the source's content, which tells clips apart whatever they are called."""
    extractor: int = EXTRACTOR_VERSION

    def __post_init__(self) -> None:
        self._check_frames()
        self._check_measures()
        self._check_upright()
        self._check_setting()

    def _check_frames(self) -> None:
        count = len(self.masks)
        if count < 2:
            raise ValueError("a walk needs at least two frames")
        if not (
            self.times.shape == self.phase.shape == (count,) and self.boxes.shape == (count, 4)
        ):
            raise ValueError("a walk needs one time, phase and box for each mask")
        if not all(np.isfinite(values).all() for values in (self.times, self.phase, self.boxes)):
            raise ValueError("a walk's times, phases and boxes must be finite")
        if (np.diff(self.times) <= 0).any() or (np.diff(self.phase) <= 0).any():
            raise ValueError("a walk's times and phases must increase")
        if any(mask.ndim != 2 or mask.dtype != np.uint8 or not mask.size for mask in self.masks):
            raise ValueError("a walk's masks must be two-dimensional uint8 arrays")

    def _check_measures(self) -> None:
        if not 0 <= self.quality <= 1:
            raise ValueError("a walk's quality must be between 0 and 1")
        if self.stride is not None and not 0 < self.stride < math.inf:
            raise ValueError("a walk's stride must be a positive number")

    def _check_upright(self) -> None:
        if self.to_upright is not None and not _are_mild_maps(self.to_upright, len(self.masks)):
            raise ValueError(
                "a walk needs one mild, unmirrored map to upright for each mask, or none"
            )
        sizes = _upright_sizes(self.masks, self.to_upright)
        if sizes.max() > MAX_MASK_SIDE or sizes.prod(axis=1).sum() > MAX_MASK_PIXELS:
            raise ValueError(
                f"a walk's masks, stood upright, may have {MAX_MASK_SIDE:,} pixels a side "
                f"and {MAX_MASK_PIXELS:,} in all"
            )

    def _check_setting(self) -> None:
        size = self.picture_size
        if size is not None and (len(size) != 2 or min(size) < 1):
            raise ValueError("a walk's picture size must be a positive width and height")
        if self.outfit is not None and not _is_an_outfit(self.outfit):
            raise ValueError(f"a walk's outfit must be small numbers in the shape {OUTFIT_SHAPE}")
        if self.backdrop is not None and self.backdrop.shape != BACKDROP_SHAPE:
            raise ValueError(f"a walk's backdrop must have the shape {BACKDROP_SHAPE}")
        if self.recorded and datetime.fromisoformat(self.recorded).utcoffset() is None:
            raise ValueError("a walk's time of recording needs an offset from UTC")

    def __repr__(self) -> str:
        return f"<Walk {self.source!r} {self.start:.2f}-{self.end:.2f} s, {self.heading}>"

    def _repr_html_(self) -> str:
        """For notebooks: the middle gait cycle and the mean silhouette, over a table of facts."""
        eight_phases = np.median(self.phase) - 0.5 + np.arange(8) / 8
        nearest_frames = np.abs(self.phase - eight_phases[:, None]).argmin(axis=1)
        poses = np.hstack(list(self.silhouettes[nearest_frames]))
        mean = self.silhouettes.mean(axis=0).round().astype(np.uint8)
        facts = {
            "Clip": self.source,
            "Seconds": f"{self.start:.2f}-{self.end:.2f}",
            "Heading": self.heading,
            "Steps a minute": "unknown" if math.isnan(self.cadence) else f"{self.cadence:.0f}",
            "Quality": f"{self.quality:.2f}",
        }
        names = "".join(f"<th>{name}</th>" for name in facts)
        values = "".join(f"<td>{escape(value)}</td>" for value in facts.values())
        images = f"{_image(poses, 'Two steps')} {_image(mean, 'The average silhouette')}"
        return f"<div>{images}<table><tr>{names}</tr><tr>{values}</tr></table></div>"

    @property
    def start(self) -> float:
        return float(self.times[0])

    @property
    def end(self) -> float:
        return float(self.times[-1])

    @property
    def time(self) -> str | None:
        """When the walk began, in ISO 8601 with an offset. None if the clip doesn't say."""
        if not self.recorded:
            return None
        began = datetime.fromisoformat(self.recorded) + timedelta(seconds=self.start)
        return began.isoformat(timespec="milliseconds")

    @property
    def direction(self) -> Direction:
        """Which way the walker goes, as the camera sees it."""
        if self.heading == "sideways":
            return "left" if self.mirrored else "right"
        return self.heading

    @property
    def cycles(self) -> float:
        """How many gait cycles, of two steps each, the walk spans."""
        return float(self.phase[-1] - self.phase[0])

    @property
    def period(self) -> float:
        """Seconds a cycle, as the clip plays. That is the person's own only in `real_time`."""
        return (self.end - self.start) / self.cycles

    @property
    def cadence(self) -> float:
        """Steps a minute. This and the next two are NaN where `unmeasured` gives a reason."""
        return 120 / self.period if self.real_time and not self.doubt else math.nan

    @property
    def step_length(self) -> float:
        """In body heights."""
        return self.stride / 2 if self.stride and not self.doubt else math.nan

    @property
    def speed(self) -> float:
        """Body heights a second."""
        return self.step_length * self.cadence / 60

    @property
    def unmeasured(self) -> Reason | None:
        """Why the cadence, the speed or the step length is NaN. None if all three are known."""
        if self.doubt:
            return doubtful(self.doubt)
        if self.real_time and self.stride:
            return None
        if self.real_time:
            return NOT_ACROSS
        return NO_CLOCK if self.stride else NEITHER

    @cached_property
    def silhouettes(self) -> Gray:
        """(n, 64, 64) uint8: the masks upright, centred, scaled to one height and facing right."""
        silhouettes = []
        for index, mask in enumerate(self.masks):
            if self.to_upright is not None:
                mask = stand_upright(mask, self.to_upright[index])
            if self.mirrored:
                mask = mask[:, ::-1]
            silhouettes.append(normalise(mask))
        return np.stack(silhouettes)


def _image(picture: Gray, label: str) -> str:
    """Return an HTML image that holds its own picture."""
    _, png = cv2.imencode(".png", picture)
    source = "data:image/png;base64," + base64.b64encode(png.tobytes()).decode()
    return f'<img src="{source}" alt="{label}" title="{label}" style="display: inline">'


def _is_an_outfit(values: Floats) -> bool:
    return values.shape == OUTFIT_SHAPE and bool((np.abs(values) < _LARGEST_OUTFIT_VALUE).all())


def _are_mild_maps(maps: Floats, count: int) -> bool:
    """Whether there are `count` maps, none of which mirrors, or stretches or shrinks too far."""
    if maps.shape != (count, 2, 2) or not (np.abs(maps) <= _MOST_STRETCH).all():
        return False
    return bool((np.linalg.det(maps) >= 1 / _MOST_STRETCH).all())


def _upright_sizes(masks: tuple[Gray, ...], maps: Floats | None) -> Floats:
    """Return (n, 2): each mask's width and height under its map. A shear widens a thin one most."""
    sizes = np.array([mask.shape[::-1] for mask in masks], np.float64)
    return sizes if maps is None else np.einsum("nij,nj->ni", np.abs(maps), sizes)
