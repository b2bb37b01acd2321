"""The template of the default method."""

from dataclasses import dataclass, field

from ..arrays import Floats
from ..walk import Walk
from .embedding import Embedding


@dataclass(frozen=True)
class Signature:
    """Gives (1, parts + 1, features + 1): all that the network says of a walk, part by part."""

    embedding: Embedding = field(default_factory=Embedding, init=False)

    @property
    def network(self) -> str:
        """The digest of its weights."""
        return self.embedding.weights.digest

    def __call__(self, walk: Walk) -> Floats:
        return self.embedding.described(walk)[None]
