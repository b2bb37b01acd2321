"""Which way a walker faces, for masks that are cropped to the body and so don't travel."""

import numpy as np

from .arrays import Gray
from .centre import SIZE


def faces_left(silhouettes: Gray) -> bool:
    """The foot on the ground slides backward under the body, while the other swings forward above it."""
    soles = silhouettes[:, -SIZE // 20 :].sum(axis=1, dtype=np.float32)
    before, after = soles[:-1], soles[1:]
    slide = sum(
        np.sum(before[:, :-shift] * after[:, shift:]) - np.sum(before[:, shift:] * after[:, :-shift])
        for shift in (1, 2, 3, 4)
    )
    return bool(slide > 0)
