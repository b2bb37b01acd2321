"""The mask refiner: from a crop of the frame and of the background to the bodies in it."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..network import Network

CROP_SIZE = (80, 112)
"""Width and height. Other widths work too, in steps of `WIDTH_STEP`."""
WIDTH_STEP = 16
BODY_HEIGHT = 92
"""The height of a body in the crop, at which the network was trained."""
BEYOND_THE_EDGE = 128
"""The grey of both crops where they reach outside the picture."""

_MOST_THREADS = 4
"""More would wait for the one thread that cuts the crops and reads the answers."""

_SOFT_SIGN = np.arcsinh(np.arange(-255, 256, dtype=np.float32) / 4) / 2

Answer = tuple[Gray, Floats]
"""The soft mask of all bodies, and each pixel's chance of being in one that touches another."""


def refiner_input(picture: Gray, background: Gray) -> Floats:
    """(..., 3, height, width). The difference is compressed, so that a faint one counts too."""
    planes = np.empty((*picture.shape[:-2], 3, *picture.shape[-2:]), np.float32)
    planes[..., 0, :, :], planes[..., 1, :, :] = picture, background
    planes[..., 2, :, :] = _SOFT_SIGN.take(picture.astype(np.int16) - background + 255)
    greys = planes[..., :2, :, :]
    greys *= 1 / 64
    greys -= 2
    return planes


class Refiner:
    def __init__(self, threads: int = 1) -> None:
        """`threads` share the crops of a crowd. 0 gives one for each core."""
        count = min(threads or os.cpu_count() or 1, _MOST_THREADS)
        self._pool = ThreadPoolExecutor(count) if count > 1 else None
        self._networks: dict[tuple[int, int], Network] = {}

    def __call__(self, picture: Gray, background: Gray) -> Answer:
        # A network sets itself up anew whenever its input changes size, and can serve only one thread.
        key = threading.get_ident(), picture.shape[1]
        if key not in self._networks:
            self._networks[key] = Network("refiner")
        bodies, touching = self._networks[key](refiner_input(picture, background))
        return cv2.convertScaleAbs(bodies, alpha=255), touching

    def start(self, picture: Gray, background: Gray, *, one_of_many: bool) -> Callable[[], Answer]:
        """Return a function that gives the answer. For `one_of_many` crops, another thread begins on it."""
        if self._pool and one_of_many:
            return self._pool.submit(self, picture, background).result
        return partial(self, picture, background)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
