"""The template of the default method: the embedding, and the mean silhouette."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from ..arrays import Floats
from ..walk import Walk
from .embedding import Embedding, harmonics


@dataclass(frozen=True)
class Signature:
    """Gives (1, 896): the embedding, then the mean silhouette at 32x24, row by row."""

    embedding: Embedding = field(default_factory=Embedding, init=False)

    def __call__(self, walk: Walk) -> Floats:
        mean = cv2.resize(harmonics(walk.silhouettes, walk.phase)[0], (24, 32), interpolation=cv2.INTER_AREA)
        return np.hstack([self.embedding(walk), mean.reshape(1, -1)])
