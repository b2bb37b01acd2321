"""Tell whether two walks are one, though a copy was cropped, scaled, mirrored, trimmed or encoded.

Two real walks of one person have nearly the same poses, but their outlines never flicker alike
from frame to frame. A copy keeps the flicker.
"""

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
"""The mean correlation that such a run must pass. One person's walks reach 0.76, or 0.84 if they
are synthetic, and aligned copies 0.96."""


def flicker(walk: Walk) -> Floats:
    """Return how the outline jitters, as (frames, cells). Each row has unit length."""
    frames, size, _ = walk.silhouettes.shape
    blocks = walk.silhouettes.reshape(frames, _CELLS, size // _CELLS, _CELLS, -1)
    cells = blocks.sum(axis=(2, 4), dtype=np.float32)
    # Adding the mirror image makes a mirrored copy the same.
    symmetric = cells + cells[:, :, ::-1]
    change = np.diff(symmetric.reshape(frames, -1), _ORDER, axis=0)
    lengths = np.linalg.norm(change, axis=1, keepdims=True)
    unit_change: Floats = change / np.maximum(lengths, 1)
    return unit_change


def flicker_alike(first: Floats, second: Floats) -> bool:
    """Whether two walks' `flicker` agrees over a run of frames, anywhere in each."""
    if min(len(first), len(second)) < _RUN:
        return False
    correlations = first @ second.T
    # Frames that follow each other in both walks lie along a diagonal.
    windows = np.lib.stride_tricks.sliding_window_view(correlations, (_RUN, _RUN))
    run_sums = np.einsum("abii->ab", windows)
    return bool(run_sums.max() > _SAME * _RUN)
