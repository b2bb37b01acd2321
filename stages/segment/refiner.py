"""The mask refiner: from a crop of the frame and of the background to the bodies in it."""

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

_SOFT_SIGN = np.arcsinh(np.arange(-255, 256, dtype=np.float32) / 4) / 2


def refiner_input(picture: Gray, background: Gray) -> Floats:
    """(..., 3, height, width). The difference is compressed, so that a faint one counts too."""
    difference = _SOFT_SIGN.take(picture.astype(np.int16) - background + 255)
    gain = np.float32(1 / 64)
    return np.stack([picture * gain - 2, background * gain - 2, difference], axis=-3)


class Refiner:
    def __init__(self) -> None:
        # A network sets itself up anew whenever its input changes size, so each width has its own.
        self._networks: dict[int, Network] = {}

    def __call__(self, picture: Gray, background: Gray) -> tuple[Gray, Floats]:
        """The soft mask of all bodies, and each pixel's chance of being in one that touches another."""
        width = picture.shape[1]
        if width not in self._networks:
            self._networks[width] = Network("refiner")
        bodies, touching = self._networks[width](refiner_input(picture, background))
        return cv2.convertScaleAbs(bodies, alpha=255), touching
