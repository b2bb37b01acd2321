"""Learn what a fixed camera usually sees, keeping only averages."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Self

import numpy as np

from ..gallery import Gallery
from ..models.recognizer import Array
from ..stages.walk import Walk
from .description import Description, default_method, describe
from .doubts import LOWEST_QUALITY
from .pairs import linked_groups, pair_z_scores

FEWEST_WALKS, FEWEST_PEOPLE = 12, 6
"""In each batch that is saved."""
_MAYBE_ONE_PERSON = 1.0
"""The pair z-score at which walks count as one person's. It is low, so that people are undercounted."""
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
    def of(cls, walks: Sequence[Description], earlier: Self | None = None) -> Self | None:
        """Average `walks` into what was learnt `earlier`. None unless they are plainly several people's."""
        if (shares := _shares(walks)) is None:
            return None
        samples = np.array([walk.sample for walk in walks], float)
        placements = np.array([(1, *walk.placement) for walk in walks], float)
        sample, square = np.tensordot(shares, samples, 1), float(np.tensordot(shares, samples**2, 1).sum())
        template, placement = repr(default_method().template), placements.T * shares @ placements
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


class CameraLearner:
    """Holds a camera's latest walks in memory until their average would be nobody's template.

    It saves only whole batches of several people, so the difference of two galleries reveals nobody either.
    """

    def __init__(self, camera: str) -> None:
        self._camera = camera
        self._waiting: deque[Description] = deque(maxlen=_MEMORY)

    def add(self, walks: Iterable[Walk]) -> None:
        self._waiting.extend(describe(walk) for walk in walks if walk.quality >= LOWEST_QUALITY)

    def save(self, gallery: Gallery) -> bool:
        """Add the waiting walks to the gallery's averages. Return False if they are of too few people."""
        earlier = CameraAverages.stored(gallery, self._camera)
        if (averages := CameraAverages.of(list(self._waiting), earlier)) is None:
            return False
        arrays = {name: np.asarray(value) for name, value in asdict(averages).items()}
        gallery.store_camera(self._camera, arrays)
        self._waiting.clear()
        return True


def _shares(walks: Sequence[Description]) -> Array | None:
    """Weights that sum to 1 and give each apparent person an equal share. None for too few people."""
    if len(walks) < FEWEST_WALKS:
        return None
    _, groups, sizes = np.unique(
        linked_groups(pair_z_scores(walks), _MAYBE_ONE_PERSON), return_inverse=True, return_counts=True
    )
    return 1 / (len(sizes) * sizes[groups]) if len(sizes) >= FEWEST_PEOPLE else None
