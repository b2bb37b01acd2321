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
"""Pictures are compared at this width, which averages away noise and a key frame's flicker."""
_CHANGED_GREYS = 16
"""Grey levels by which a pixel must differ to have changed."""
_STILL_SHARE = 0.001
"""The share of the picture that may change while nobody moves, as a burnt-in clock does."""
_MOST_MISMATCH = 2
"""A picture follows on if it changes at most this many times as much as the recent ones did.

A walker who is suddenly somewhere else changes more.
"""


class Continuity:
    """Is shown every picture, but does no work until it is asked."""

    def __init__(self) -> None:
        self._recent: deque[Gray] = deque(maxlen=_REMEMBERED)

    def see(self, picture: Gray) -> None:
        self._recent.append(picture)

    @property
    def moving(self) -> bool:
        """Whether anything moved in the recent pictures."""
        return self._recent_change() > _STILL_SHARE

    def leads_to(self, picture: Gray) -> bool:
        """Whether a picture follows straight on from the recent ones."""
        return self.mismatch(picture) <= _MOST_MISMATCH

    def mismatch(self, picture: Gray) -> float:
        """How much a picture differs from the last, over the recent change from frame to frame."""
        if not self._recent or picture.shape != self._recent[-1].shape:
            return math.inf
        return _change(self._recent[-1], picture) / max(self._recent_change(), _STILL_SHARE)

    def _recent_change(self) -> float:
        changes = [_change(before, after) for before, after in pairwise(self._recent)]
        return max(changes, default=0)


def _change(before: Gray, after: Gray) -> float:
    """Return the share of the picture that differs."""
    height, width = before.shape[:2]
    size = _WIDTH, max(1, round(_WIDTH * height / width))
    before = cv2.resize(before, size, interpolation=cv2.INTER_AREA)
    after = cv2.resize(after, size, interpolation=cv2.INTER_AREA)
    return float(np.mean(cv2.absdiff(before, after) > _CHANGED_GREYS))
