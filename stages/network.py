"""Run the small ONNX networks that ship with gaitpipe."""

import hashlib
from pathlib import Path

import cv2
import numpy as np

from .arrays import Floats

WEIGHTS = Path(__file__).parent / "weights"


def weights_digest(name: str) -> str:
    return hashlib.sha256((WEIGHTS / f"{name}.onnx").read_bytes()).hexdigest()[:12]


class Network:
    """Holds working buffers, so each thread needs its own."""

    def __init__(self, name: str) -> None:
        # OpenCV can't open every path on Windows, so it gets the bytes.
        self._net = cv2.dnn.readNetFromONNX(np.fromfile(WEIGHTS / f"{name}.onnx", np.uint8))

    def __call__(self, planes: Floats) -> Floats:
        """Run one sample, (channels, height, width) float32."""
        self._net.setInput(planes[None])
        output: Floats = self._net.forward()[0]
        return output
