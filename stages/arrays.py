"""Names for the kinds of array that pass between stages."""

from typing import Any

from numpy.typing import NDArray

# OpenCV's stubs don't carry element types, so these aliases document them instead of checking them.
Gray = NDArray[Any]
"""uint8 (height, width): a grey picture, or a mask from 0 (background) to 255 (body)."""

Floats = NDArray[Any]
Flags = NDArray[Any]
