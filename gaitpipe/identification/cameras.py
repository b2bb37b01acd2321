"""Learn what a fixed camera usually sees, keeping only averages."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Self

import numpy as np

from ..gallery import Gallery
from ..models.recognizer import Array
from ..stages.walk import Walk
from .description import Description, default_method, describe
from .doubts import LOWEST_QUALITY

_MEMORY = 200
"""Walks. Older ones fade from the averages, so that a camera that has been moved is learnt again."""


@dataclass(frozen=True)
class CameraAverages:
    template: str
    """The `repr` of the template that was averaged. Another network's averages are of no use."""
    count: int
    sample: Array
    """The mean of the default template."""
    square: float
    """The mean of its squared length."""
    placement: Array
    """(3, 3): the mean products of 1, the row of the feet and the height, both in pixels."""

    @classmethod
    def of(cls, walks: Sequence[Description], earlier: Self | None = None) -> Self:
        """Average one or more `walks` into what was learnt `earlier`."""
        samples = np.array([walk.sample for walk in walks], float)
        placements = np.array([(1, *walk.placement) for walk in walks], float)
        means = samples.mean(axis=0), np.sum(samples**2) / len(walks), placements.T @ placements / len(walks)
        template, (sample, square, placement) = repr(default_method().template), means
        if earlier is None:
            return cls(template, len(walks), sample, square, placement)
        kept = min(earlier.count, _MEMORY)
        share = len(walks) / (len(walks) + kept)
        return cls(
            template,
            earlier.count + len(walks),
            earlier.sample + share * (sample - earlier.sample),
            earlier.square + share * (square - earlier.square),
            earlier.placement + share * (placement - earlier.placement),
        )

    @classmethod
    def stored(cls, gallery: Gallery, camera: str) -> Self | None:
        """What the gallery has learnt, unless that is outdated or damaged."""
        arrays = gallery.camera(camera) or {}
        if set(arrays) != {field.name for field in fields(cls)}:
            return None
        averages = cls(**{name: array if array.ndim else array.item() for name, array in arrays.items()})  # type: ignore[arg-type]
        return averages if averages.template == repr(default_method().template) else None

    @property
    def scatter(self) -> float:
        """The mean squared distance of the templates from their mean."""
        return float(self.square - np.sum(self.sample**2))


def learn_camera(gallery: Gallery, camera: str, walks: Sequence[Walk]) -> int:
    """Add anybody's `walks` past a fixed camera to its averages, and return how many it has seen in all."""
    averages = CameraAverages.stored(gallery, camera)
    if sound := [describe(walk) for walk in walks if walk.quality >= LOWEST_QUALITY]:
        averages = CameraAverages.of(sound, averages)
        gallery.store_camera(camera, {name: np.asarray(value) for name, value in asdict(averages).items()})
    return averages.count if averages else 0
