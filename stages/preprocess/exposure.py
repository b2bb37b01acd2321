"""Follow changes of exposure and lighting between two pictures of one scene."""

import numpy as np

from ..arrays import Floats, Gray

_GREYS = np.arange(256, dtype=np.float32)


def sparse(picture: Gray) -> Floats:
    """About 800 pixels from all over the picture: enough for a statistic."""
    step = max(round((picture.size / 800) ** 0.5), 1)
    return picture[step // 2 :: step, step // 2 :: step].astype(np.float32).ravel()


def middle_value(values: Floats) -> float:
    """A median without `np.median`'s overhead, which would be paid several times a frame."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def tone_table(source: Gray, target: Gray) -> Gray:
    """A table that gives `source` the exposure of `target`, unmoved by whoever walks through either."""
    before, after = sparse(source), sparse(target)
    gain = middle_value((after + 1) / (before + 1))
    error = np.abs(after - gain * before)
    agree = error <= 3 * middle_value(error) + 1
    before, after = before[agree], after[agree]
    # A line fits gamma and video black better than a gain. The ridge keeps to the gain in a flat scene.
    mean_before, mean_after, ridge = before.mean(), after.mean(), 25 * len(before)
    before -= mean_before
    slope = (before @ after + ridge * gain) / (before @ before + ridge)
    table: Gray = np.clip(mean_after + slope * (_GREYS - mean_before) + 0.5, 0, 255).astype(np.uint8)
    return table
