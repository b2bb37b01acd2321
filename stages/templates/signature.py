"""The template of the default method."""

from dataclasses import dataclass, field

from ..arrays import Floats
from ..walk import Walk
from .embedding import Embedding


@dataclass(frozen=True)
class Signature:
    """Gives (1, parts, features): the embedding, with its parts kept apart to be compared one by one."""

    embedding: Embedding = field(default_factory=Embedding, init=False)

    def __call__(self, walk: Walk) -> Floats:
        return self.embedding.parts(walk)[None]
