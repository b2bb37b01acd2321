"""What every template provides."""

from typing import Protocol

from ..arrays import Floats
from ..walk import Walk


class Template(Protocol):
    """Turns a walk into samples.

    It is a frozen dataclass whose fields are its parameters, so its `repr` identifies its output.
    """

    def __call__(self, walk: Walk) -> Floats:
        """Return one or more float32 samples: (samples, features) or (samples, rows, columns)."""
        ...
