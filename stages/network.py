"""Run ONNX networks: the small ones that ship with gaitpipe, and the user's own."""

import hashlib
from collections import defaultdict
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from .arrays import Floats

WEIGHTS = Path(__file__).parent / "weights"
_free_networks: defaultdict[tuple[str, tuple[int, ...]], list["Network"]] = defaultdict(list)
"""The networks that no thread is using, by their weights' digest and the shape of their input.

A network sets itself up anew whenever that shape changes, which is slow.
"""


def weights_digest(name: str) -> str:
    return shipped_weights(name).digest


class Weights:
    """An ONNX file as it was when it was read, so that its digest is always that of what runs."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.digest = hashlib.sha256(content).hexdigest()[:12]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Weights) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return repr(self.digest)

    def run(self, planes: Floats) -> Floats:
        """Run one input on a copy of the network that no other thread is using."""
        free = _free_networks[self.digest, planes.shape]
        try:
            network = free.pop()
        except IndexError:
            network = Network(self)
        output = network(planes)
        free.append(network)
        return output


@cache
def shipped_weights(name: str) -> Weights:
    return Weights((WEIGHTS / f"{name}.onnx").read_bytes())


class Network:
    """Holds working buffers, so it can serve only one thread at a time."""

    def __init__(self, weights: Weights) -> None:
        # OpenCV can't open every path on Windows, so it gets the bytes.
        self._net = cv2.dnn.readNetFromONNX(np.frombuffer(weights.content, np.uint8))

    def __call__(self, planes: Floats) -> Floats:
        """Run one input, which is float32 (channels, height, width)."""
        self._net.setInput(planes[None])
        output: Floats = self._net.forward()[0]
        return output
