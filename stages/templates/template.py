"""What every template provides."""

from typing import Protocol

from ..arrays import Floats
from ..walk import Walk


class Template(Protocol):
    """A frozen dataclass whose fields are its parameters, so that its `repr` identifies its output."""

    def __call__(self, walk: Walk) -> Floats:
        """Return one or more samples of `walk`: (samples, features) or (samples, rows, columns), float32."""
        ...
