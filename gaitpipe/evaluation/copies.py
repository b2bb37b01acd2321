"""Know a walk that is stored twice, even if one copy was cropped, scaled, mirrored, trimmed or re-encoded.

Two real walks of one person have nearly the same poses, but never the same flicker of their outlines.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from ..stages.arrays import Floats
from ..stages.walk import Walk

_CELLS = 16
"""Each side of a silhouette is cut into this many, which hides a shift by a pixel."""
_ORDER = 4
"""Differences of this order between frames leave little of the smooth movement."""
_RUN = 12
"""Frames in a row that must flicker alike."""
_SAME = 0.92
"""Their mean correlation. One person's walks reach 0.76, or 0.84 if synthetic, and aligned copies 0.96."""


def copies(walks: Sequence[Walk]) -> Iterator[tuple[int, int]]:
    """Yield the indices of each pair of walks that is one walk, from recordings that seem to differ."""
    flickers = [_flicker(walk) for walk in walks]
    for first, second in combinations(range(len(walks)), 2):
        alike = flickers[first] @ flickers[second].T
        one_recording = walks[first].digest and walks[first].digest == walks[second].digest
        if not one_recording and min(alike.shape) >= _RUN:
            runs = np.lib.stride_tricks.sliding_window_view(alike, (_RUN, _RUN))
            if np.einsum("abii->ab", runs).max() > _SAME * _RUN:
                yield first, second


def _flicker(walk: Walk) -> Floats:
    """(frames, cells), each row of unit length. The body's two halves are added, so mirroring is lost."""
    count, size, _ = walk.silhouettes.shape
    cells = walk.silhouettes.reshape(count, _CELLS, size // _CELLS, _CELLS, -1).sum((2, 4), np.float32)
    change = np.diff((cells + cells[:, :, ::-1]).reshape(count, -1), _ORDER, axis=0)
    flicker: Floats = change / np.maximum(np.linalg.norm(change, axis=1, keepdims=True), 1)
    return flicker
