"""Plain arrays kept in a gallery to save time. Whatever is missing, outdated or damaged is made again."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import GaitpipeError
from .database import Database

Array = NDArray[Any]

_LAYOUT = re.compile(r"[<>|][biufcU][0-9]{1,6}( [0-9]{1,10}){0,8}")
_PATIENCE = 0.2
# A gallery that is read-only, busy or on a full disk still identifies, as does a fit too large for SQLite.
_CANNOT_STORE = (GaitpipeError, OverflowError)


class Cache:
    def __init__(self, database: Database) -> None:
        self._database = database

    def samples(self, template: str) -> dict[int, Array]:
        """Return the stored samples of each walk, by its id."""
        rows = self._database.stream(
            "SELECT walk, layout, data FROM samples WHERE template = ? AND version = ?", template, _version()
        )
        return {walk: array for walk, layout, data in rows if (array := _unpack(layout, data)) is not None}

    def store_samples(self, template: str, samples: Mapping[int, Array]) -> None:
        with suppress(*_CANNOT_STORE), self._database.transaction(patience=_PATIENCE):
            for walk, array in samples.items():
                # Selecting from `walks` passes over any that another process has just removed.
                self._database.query(
                    "INSERT OR REPLACE INTO samples SELECT id, ?, ?, ?, ? FROM walks WHERE id = ?",
                    *(template, _version(), *_pack(array), walk),
                )

    def fitted(self, key: str, *, revision: int) -> dict[str, Array] | None:
        rows = self._database.stream(
            "SELECT name, layout, data FROM fitted, state WHERE key = ? AND version = ? AND revision = ?",
            *(key, _version(), revision),
        )
        found = {name: _unpack(layout, data) for name, layout, data in rows}
        arrays = {name: array for name, array in found.items() if array is not None}
        return arrays if arrays and len(arrays) == len(found) else None

    def store_fitted(self, key: str, arrays: Mapping[str, Array], *, revision: int) -> None:
        """Store `arrays`, unless the gallery has changed: they might hold someone who has been erased."""
        with suppress(*_CANNOT_STORE), self._database.transaction(patience=_PATIENCE):
            if self._database.query("SELECT revision FROM state") == [(revision,)]:
                self._database.query("DELETE FROM fitted WHERE key = ? OR version != ?", key, _version())
                for name, array in arrays.items():
                    self._database.query(
                        "INSERT INTO fitted VALUES (?, ?, ?, ?, ?)", key, name, _version(), *_pack(array)
                    )


@cache
def _version() -> str:
    return version("gaitpipe")


def _pack(array: Array) -> tuple[str, bytes]:
    array = np.asarray(array)
    layout = " ".join([array.dtype.str, *map(str, array.shape)])
    if not _LAYOUT.fullmatch(layout):
        raise TypeError(f"only arrays of numbers or text can be kept in a gallery, not of {array.dtype}")
    return layout, array.tobytes()


def _unpack(layout: object, data: object) -> Array | None:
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
