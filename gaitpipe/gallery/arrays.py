"""Store an array as its raw bytes and a line of text, so that a gallery holds no pickles."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_LAYOUT = re.compile(r"[<>|][biufcU][0-9]{1,6}( [0-9]{1,10}){0,8}")


def pack(array: Array) -> tuple[str, bytes]:
    array = np.asarray(array)
    layout = " ".join([array.dtype.str, *map(str, array.shape)])
    if not _LAYOUT.fullmatch(layout):
        raise TypeError(f"only arrays of numbers or text can be kept in a gallery, not of {array.dtype}")
    return layout, array.tobytes()


def unpack(layout: object, data: object) -> Array | None:
    if not (isinstance(layout, str) and isinstance(data, bytes)):
        return None
    try:
        dtype, shape = _parse(layout)
        return np.frombuffer(data, dtype).reshape(shape).copy()
    except (TypeError, ValueError):
        return None


@lru_cache
def _parse(layout: str) -> tuple[np.dtype[Any], tuple[int, ...]]:
    if not _LAYOUT.fullmatch(layout):
        raise ValueError(layout)
    dtype, *shape = layout.split()
    return np.dtype(dtype), tuple(map(int, shape))
