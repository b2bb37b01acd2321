"""Templates kept in a gallery to save time. Whatever is missing, outdated or damaged is made again."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import version

from ..errors import GaitpipeError
from .arrays import Array, pack, unpack
from .database import Database

_PATIENCE = 0.2
"""Seconds to wait for a busy gallery. Templates that aren't stored are only made again."""


class Cache:
    def __init__(self, database: Database) -> None:
        self._database = database

    def samples(self, template: str) -> dict[int, Array]:
        """Return the stored samples of each walk, by its id."""
        rows = self._database.stream(
            "SELECT walk, layout, data FROM samples WHERE template = ? AND version = ?", template, _version()
        )
        return {walk: array for walk, layout, data in rows if (array := unpack(layout, data)) is not None}

    def store_samples(self, template: str, samples: Mapping[int, Array]) -> None:
        # A gallery that is read-only, busy or on a full disk still identifies.
        with suppress(GaitpipeError), self._database.transaction(patience=_PATIENCE):
            for walk, array in samples.items():
                # Selecting from `walks` passes over any that another process has just removed.
                self._database.query(
                    "INSERT OR REPLACE INTO samples SELECT id, ?, ?, ?, ? FROM walks WHERE id = ?",
                    *(template, _version(), *pack(array), walk),
                )


@cache
def _version() -> str:
    return version("gaitpipe")
