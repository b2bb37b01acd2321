"""Load a user's own template from a file, check what it gives, and notice when it is edited."""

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
    source = path.read_bytes()
    path = path.absolute()
    name = f"{path.stem}_{_digest(bytes(path), source)}"
    if name in sys.modules:
        return sys.modules[name]

    # As in a script, the modules beside the file can be imported.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module = ModuleType(name)
    module.__file__ = str(path)
    sys.modules[name] = module
    try:
        # An import could run stale bytecode, which is told from the source only by size and time.
        exec(compile(source, path, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return sys.modules[name]


class OwnTemplate:
    """Any function of a walk, as a template."""

    def __init__(self, name: str, function: Callable[[Walk], Any]) -> None:
        self.name = name
        self.function = function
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
        """Return the key under which a gallery stores its samples.

        So it must change with the code, with the settings, and with whatever the code loads.
        """
        effect = self._effect()
        settings = re.sub(r" at 0x\w+", "", repr(self.function))
        return f"{self.name} {settings} #{_digest(self._source, effect)}"

    def _effect(self) -> bytes:
        """The samples of some trial walks. They show a change in a network or table it loads."""
        try:
            samples = [self(_trial_walk(heading)) for heading in get_args(Heading)]
        except GaitpipeError:
            # Nothing that was stored can be trusted then, so the key never repeats.
            return np.random.default_rng().bytes(16)
        return b"".join(each.tobytes() for each in samples)

    def _failed(self, walk: Walk, problem: str) -> GaitpipeError:
        return GaitpipeError(f"For {walk!r}, the template {self.name} {problem}.", "bad_template")


def _trial_walk(heading: Heading) -> Walk:
    """Two seconds of noise, which is the same every time."""
    frames, height, width = 40, 64, 32
    masks = np.random.default_rng(0).integers(0, 256, (frames, height, width), np.uint8)
    times = np.arange(frames) / 20
    return Walk(
        times=times,
        boxes=np.tile([0.0, 0, width, height], (frames, 1)),
        masks=tuple(masks),
        phase=times,
        heading=heading,
        mirrored=False,
        quality=1,
    )


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
