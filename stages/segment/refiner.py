"""The mask refiner: from a crop of the frame and of the background to the bodies in it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..chroma import NEUTRAL, Chroma
from ..geometry import halve
from ..network import shipped_weights
from ..threads import usable_cores

CROP_WIDTH = 80
CROP_HEIGHT = 112
CROP_SIZE = (CROP_WIDTH, CROP_HEIGHT)
"""The size of the crops that it was trained on. Other widths work, in steps of `WIDTH_STEP`."""
WIDTH_STEP = 16
BODY_HEIGHT = 92
"""The height of a body in the crop, at which the network was trained."""
BEYOND_THE_EDGE = 128
"""The grey of both crops where they reach outside the picture."""

_MOST_THREADS = 4
"""More would wait for the one thread that cuts the crops and reads the answers."""
_CROWD = 3
"""The fewest crops of one frame that are worth handing over to other threads."""

_CENTRED = np.arange(256, dtype=np.float32) / 64 - 2
"""A table from greys to the network's inputs, which run from -2 to 2."""
_SOFT_SIGN = np.arcsinh(np.arange(-255, 256, dtype=np.float32) / 4) / 2
"""The same for differences from -255 to 255. It compresses large ones, so faint ones count too."""


class Answer(NamedTuple):
    """What the refiner sees in a crop."""

    bodies: Gray
    """The soft mask of them all."""
    touching: Floats
    """Each pixel's chance of being in a body that touches another."""
    companions: Floats
    """Each pixel's chance of being in a dog, a pram or a trolley."""


class Crop(NamedTuple):
    """A part of a picture, at the refiner's scale."""

    gray: Gray
    chroma: Chroma | None = None
    """At half the size."""


def refiner_input(picture: Crop, background: Crop) -> Floats:
    """Return the network's (4, height, width) input.

    The planes hold both greys, their difference, and the change of colour. Chroma has half the
    resolution, so four numbers about it share each 2x2 block of the last plane. They are zero for
    grey footage.
    """
    planes = np.zeros((4, *picture.gray.shape), np.float32)
    cv2.LUT(picture.gray, _CENTRED, dst=planes[0])
    cv2.LUT(background.gray, _CENTRED, dst=planes[1])
    difference = picture.gray.astype(np.int16) - background.gray
    planes[2] = _SOFT_SIGN.take(difference + 255)
    if picture.chroma is not None and background.chroma is not None:
        # A shadow dims a colour along with its grey, which is no change of colour.
        dimming = (halve(picture.gray) + np.float32(1)) / (halve(background.gray) + np.float32(1))
        expected = _tints(background.chroma) * np.minimum(dimming, 1)
        blue, red = (_tints(picture.chroma) - expected) / 16
        # OpenCV's own magnitude rounds differently from run to run.
        distance = np.sqrt(blue * blue + red * red)
        planes[3, 0::2, 0::2] = blue
        planes[3, 0::2, 1::2] = red
        planes[3, 1::2, 0::2] = distance
        planes[3, 1::2, 1::2] = cv2.log(1 + 4 * distance)
    return planes


def _tints(chroma: Chroma) -> Floats:
    return np.array(chroma, np.float32) - NEUTRAL


class Refiner:
    """Runs the network on crops.

    Args:
        threads: How many share the work on a crowd, the caller's included. 0 is one for each core.
    """

    def __init__(self, threads: int = 1) -> None:
        other_threads = min(threads or usable_cores(), _MOST_THREADS) - 1
        self._pool = ThreadPoolExecutor(other_threads) if other_threads else None
        self._weights = shipped_weights("refiner")

    def uses_threads_for(self, crops: int) -> bool:
        """Whether this many crops of one frame are handed over to other threads."""
        return self._pool is not None and crops >= _CROWD

    def start(self, picture: Crop, background: Crop, *, crops: int) -> Callable[[], Answer]:
        """Start on one of a frame's `crops`, and return a function that waits for the answer."""
        planes = refiner_input(picture, background)
        if self._pool and self.uses_threads_for(crops):
            # Other threads run only the network, since all else needs Python's lock.
            future = self._pool.submit(self._weights.run, planes)
            return lambda: _as_answer(future.result())
        return lambda: _as_answer(self._weights.run(planes))

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _as_answer(output: Floats) -> Answer:
    bodies, touching, companions = output
    return Answer(cv2.convertScaleAbs(bodies, alpha=255), touching, companions)
