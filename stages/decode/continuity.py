"""Tell from the pictures themselves whether one follows straight on from those before it."""

import math
from collections import deque
from itertools import pairwise

import cv2
import numpy as np

from ..arrays import Gray

_REMEMBERED = 4
"""Pictures. More than two, since some recorders repeat each frame."""
_WIDTH = 160
"""Pictures are compared at this size, which averages away noise and the flicker of a key frame."""
_VISIBLE = 16
"""Grey levels by which a pixel must differ to have changed."""
_STILL = 0.001
"""The share of the picture that may change while nobody moves, as a burnt-in clock does."""
_SEAM = 2
"""How many times more than the recent frames the next may change. Somebody elsewhere changes more."""


class Continuity:
    """Is shown every picture, but does no work until it is asked."""

    def __init__(self) -> None:
        self._recent: deque[Gray] = deque(maxlen=_REMEMBERED)

    def see(self, picture: Gray) -> None:
        self._recent.append(picture)

    @property
    def moving(self) -> bool:
        return self._recent_change() > _STILL

    def leads_to(self, picture: Gray) -> bool:
        return self.mismatch(picture) <= _SEAM

    def mismatch(self, picture: Gray) -> float:
        """How much the picture differs from the last, in units of the recent change from frame to frame."""
        if not self._recent or picture.shape != self._recent[-1].shape:
            return math.inf
        return _change(self._recent[-1], picture) / max(self._recent_change(), _STILL)

    def _recent_change(self) -> float:
        return max((_change(*pair) for pair in pairwise(self._recent)), default=0)


def _change(before: Gray, after: Gray) -> float:
    """Return the share of the picture that differs."""
    size = _WIDTH, max(1, round(_WIDTH * before.shape[0] / before.shape[1]))
    one, other = (cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (before, after))
    return float(np.mean(cv2.absdiff(one, other) > _VISIBLE))
