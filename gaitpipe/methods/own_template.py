"""Make other people's templates fit in: load them from a file, check what they give, and notice edits."""

import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

import numpy as np

from ..errors import GaitpipeError
from ..models.recognizer import Array
from ..replacements import source_of
from ..stages.walk import Heading, Walk


def load_file(path: Path) -> ModuleType:
    """Run a Python file as a module, once for each content that it has."""
    source, path = path.read_bytes(), path.absolute()
    name = f"{path.stem}_{_digest(bytes(path), source)}"
    if name not in sys.modules:
        # As in a script, the modules beside the file can be imported.
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            # An import could run stale bytecode, which is told from the source only by size and second.
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


class OwnTemplate:
    """Any function of a walk, as a template."""

    def __init__(self, name: str, function: Callable[[Walk], Any]) -> None:
        self.name, self.function = name, function
        self._source = source_of(function)

    def __call__(self, walk: Walk) -> Array:
        try:
            samples: Array = np.atleast_2d(np.asarray(self.function(walk), np.float32))
        except Exception as error:  # Other people's code can raise anything.
            raise self._failed(walk, f"raised {type(error).__name__}: {error}") from error
        if samples.ndim > 3 or not samples.size:
            shapes = "(features,), (samples, features) or (samples, rows, columns)"
            raise self._failed(walk, f"gave the shape {samples.shape}. It must give {shapes}")
        if not np.isfinite(samples).all():
            raise self._failed(walk, "gave values that are not numbers")
        return samples

    def __repr__(self) -> str:
        """A gallery stores samples under this, so it changes with the code, the settings and what is loaded.

        The networks and tables that it loads can't be listed, so they are known by their effect.
        """
        try:
            effect = b"".join(self(_trial_walk(heading)).tobytes() for heading in get_args(Heading))
        except GaitpipeError:
            effect = np.random.default_rng().bytes(
                16
            )  # Then nothing that was stored can be trusted.
        settings = re.sub(r" at 0x\w+", "", repr(self.function))
        return f"{self.name} {settings} #{_digest(self._source, effect)}"

    def _failed(self, walk: Walk, problem: str) -> GaitpipeError:
        return GaitpipeError(f"For {walk!r}, the template {self.name} {problem}.", "bad_template")


def _trial_walk(heading: Heading) -> Walk:
    masks, times = (
        np.random.default_rng(0).integers(0, 256, (40, 64, 32), np.uint8),
        np.arange(40) / 20,
    )
    boxes = np.tile([0.0, 0, 32, 64], (len(masks), 1))
    return Walk(
        times=times,
        boxes=boxes,
        masks=(*masks,),
        phase=times,
        heading=heading,
        mirrored=False,
        quality=1,
    )


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
