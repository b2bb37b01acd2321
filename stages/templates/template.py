"""What every template provides."""

from typing import Protocol

from ..arrays import Floats
from ..walk import Walk


class Template(Protocol):
    """Turns a walk into samples.

    A built-in one is a frozen dataclass whose fields are its parameters, since a gallery caches its
    samples under its `repr`. A user's own may be any function, which `OwnTemplate` then wraps.
    """

    def __call__(self, walk: Walk) -> Floats:
        """Return one or more float32 samples: (samples, features) or (samples, rows, columns)."""
        ...
