"""The kinds of array that pass between stages."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# OpenCV's stubs don't carry element types, so these aliases only document them.
Gray = NDArray[Any]
"""uint8 (height, width): a grey picture, or a mask from 0 (background) to 255 (body)."""

Floats = NDArray[Any]
"""An array of floating-point numbers, of any shape."""

Flags = NDArray[Any]
"""An array of booleans, of any shape."""


def as_gray(picture: ArrayLike) -> Gray:
    """Return a picture as uint8. Booleans, and floats up to 1, are scaled to 255."""
    values = np.asarray(picture)
    if values.dtype == np.uint8:
        return values
    are_fractions = values.dtype.kind in "bf" and values.max() <= 1
    gain = 255.0 if are_fractions else 1.0
    gray: Gray = (values * gain).round().clip(0, 255).astype(np.uint8)
    return gray


def as_mask(mask: ArrayLike) -> Gray:
    """Return a mask as uint8 from 0 to 255, also if it came as zeros and ones."""
    values = as_gray(mask)
    return values * np.uint8(255) if values.max() == 1 else values
