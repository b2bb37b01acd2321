"""Match walks with the user's own network, and check all that it gives."""

from contextlib import AbstractContextManager, ExitStack
from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from ..errors import GaitpipeError
from ..models.comparison import POSITION, trust_of
from ..stages.arrays import Floats
from ..stages.network import Weights
from ..stages.templates.embedding import INPUT, chosen_weights

_LARGEST_FILE = 2**31
"""Bytes. The format's own limit."""


def use_network(file: str | PathLike[str] | None) -> AbstractContextManager[object]:
    """Match walks with the network in an ONNX file, in all threads, from now on.

    None changes nothing. In a `with` statement, it holds only for the block. An `Identifier` keeps
    the network that it began with.
    """
    undo = ExitStack()
    if file is not None:
        chosen_weights.append(OwnWeights(Path(file)))
        undo.callback(chosen_weights.pop)
    return undo


class OwnWeights(Weights):
    """A user's network, whose every output is checked."""

    def __init__(self, file: Path) -> None:
        self.file = file
        try:
            if file.stat().st_size > _LARGEST_FILE:
                raise self._refused("is over 2 GB")
            super().__init__(file.read_bytes())
        except OSError as error:
            message = f"The network {file} can't be read ({error.strerror}). Check the path."
            raise GaitpipeError(message, "bad_network") from error
        # Most faults show on any input, and so before any clip is read.
        self.run(np.random.default_rng(0).random(INPUT, np.float32))

    def run(self, planes: Floats) -> Floats:
        try:
            output = super().run(planes)
        except cv2.error as error:
            cause = " ".join(error.err.replace(">", " ").split())
            problem = f"is not ONNX, or OpenCV can't run it on that input ({cause})"
            raise self._refused(problem) from error

        if output.ndim != 2 or len(output) < 2 or output.shape[1] <= POSITION.start:
            raise self._refused(f"gave the shape {(1, *output.shape)}")
        if not np.isfinite(output).all():
            raise self._refused("gave values that are not numbers")
        features = output[:-1, :-1]
        if not features.any(axis=1).all():
            raise self._refused("gave a part whose features are all 0")
        trust = trust_of(output)
        if trust.min() < 0 or trust.max() > 1:
            raise self._refused(f"gave trust from {trust.min():.3g} to {trust.max():.3g}")
        return output

    def _refused(self, problem: str) -> GaitpipeError:
        return GaitpipeError(
            f"The network {self.file} {problem}. "
            f"It must be an ONNX file that takes {(1, *INPUT)} and gives "
            f"(1, parts + 1, features + 1), with {POSITION.start} features or more, "
            "and each part's trust from 0 to 1 in the last column.",
            "bad_network",
        )
