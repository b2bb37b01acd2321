"""The mask refiner: from a crop of the frame and of the background to the bodies in it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from ..arrays import Floats, Gray
from ..chroma import NEUTRAL, Chroma
from ..geometry import halve
from ..network import shipped_weights
from ..threads import usable_cores

CROP_SIZE = (80, 112)
"""Width and height. Other widths work too, in steps of `WIDTH_STEP`."""
WIDTH_STEP = 16
BODY_HEIGHT = 92
"""The height of a body in the crop, at which the network was trained."""
BEYOND_THE_EDGE = 128
"""The grey of both crops where they reach outside the picture."""

_MOST_THREADS = 4
"""More would wait for the one thread that cuts the crops and reads the answers."""
_CROWD = 3
"""Crops."""

_CENTRED = np.arange(256, dtype=np.float32) / 64 - 2
_SOFT_SIGN = np.arcsinh(np.arange(-255, 256, dtype=np.float32) / 4) / 2


class Answer(NamedTuple):
    bodies: Gray
    """The soft mask of them all."""
    touching: Floats
    """Each pixel's chance of being in a body that touches another."""
    companions: Floats
    """Each pixel's chance of being in a dog, a pram or a trolley."""


class Crop(NamedTuple):
    gray: Gray
    chroma: Chroma | None = None
    """At half the size."""


def refiner_input(picture: Crop, background: Crop) -> Floats:
    """(4, height, width): both greys, their difference, and the change of colour.

    Differences are compressed, so that a faint one counts too. Chroma has half the resolution, so
    four numbers about it share each 2x2 block of the last plane. They are zero for grey footage.
    """
    planes = np.zeros((4, *picture.gray.shape), np.float32)
    cv2.LUT(picture.gray, _CENTRED, planes[0])
    cv2.LUT(background.gray, _CENTRED, planes[1])
    planes[2] = _SOFT_SIGN.take(picture.gray.astype(np.int16) - background.gray + 255)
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
    def __init__(self, threads: int = 1) -> None:
        """`threads` share the work on a crowd, the caller's included. 0 gives one for each core."""
        helpers = min(threads or usable_cores(), _MOST_THREADS) - 1
        self._pool = ThreadPoolExecutor(helpers) if helpers else None
        self._weights = shipped_weights("refiner")

    def shares(self, crops: int) -> bool:
        """Whether other threads take so many crops. Fewer aren't worth the handing over."""
        return self._pool is not None and crops >= _CROWD

    def start(self, picture: Crop, background: Crop, *, crops: int) -> Callable[[], Answer]:
        """Return a function that gives the answer for one of so many `crops`."""
        # Other threads run only the network, since all else needs Python's lock.
        output = partial(self._weights.run, refiner_input(picture, background))
        if self._pool and self.shares(crops):
            return partial(_answer, self._pool.submit(output).result)
        return partial(_answer, output)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _answer(output: Callable[[], Floats]) -> Answer:
    bodies, touching, companions = output()
    return Answer(cv2.convertScaleAbs(bodies, alpha=255), touching, companions)
