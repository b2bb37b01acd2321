"""What every template provides."""

from typing import Protocol, runtime_checkable

from ..arrays import Floats
from ..walk import Walk


class Template(Protocol):
    """A frozen dataclass whose fields are its parameters, so that its `repr` identifies its output."""

    def __call__(self, walk: Walk) -> Floats:
        """Return one or more samples of `walk`: (samples, features) or (samples, rows, columns), float32."""
        ...


@runtime_checkable
class NamesFeatures(Protocol):
    """A template whose numbers each mean something, and so have names in a table of features."""

    def feature_names(self) -> list[str]:
        """Return a name for each number of a flattened sample."""
        ...
