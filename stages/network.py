"""Run ONNX networks: the small ones that ship with gaitpipe, and the user's own."""

import hashlib
import threading
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from .arrays import Floats

WEIGHTS = Path(__file__).parent / "weights"
_loaded: dict[str, "Network"] = {}
_turn = threading.Lock()


def weights_digest(name: str) -> str:
    return shipped_weights(name).digest


class Weights:
    """An ONNX file as it was when it was read, so that its digest is always that of what runs."""

    def __init__(self, content: bytes) -> None:
        self.content, self.digest = content, hashlib.sha256(content).hexdigest()[:12]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Weights) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return repr(self.digest)

    def run(self, planes: Floats) -> Floats:
        """Run one sample. Threads take turns, since a copy of the network for each takes 25 MB."""
        with _turn:
            if self.digest not in _loaded:
                _loaded[self.digest] = Network(self)
            return _loaded[self.digest](planes)


@cache
def shipped_weights(name: str) -> Weights:
    return Weights((WEIGHTS / f"{name}.onnx").read_bytes())


class Network:
    """Holds working buffers, so only one thread may use it at a time."""

    def __init__(self, weights: Weights | str) -> None:
        """Text is the name of a shipped network."""
        content = (shipped_weights(weights) if isinstance(weights, str) else weights).content
        # OpenCV can't open every path on Windows, so it gets the bytes.
        self._net = cv2.dnn.readNetFromONNX(np.frombuffer(content, np.uint8))

    def __call__(self, planes: Floats) -> Floats:
        """Run one sample, (channels, height, width) float32."""
        self._net.setInput(planes[None])
        output: Floats = self._net.forward()[0]
        return output
