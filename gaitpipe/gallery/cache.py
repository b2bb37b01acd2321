"""Templates kept in a gallery to save time. Whatever is missing, outdated or damaged is made again."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import version

from .arrays import Array, pack, unpack
from .database import Database
from .schema import PADDING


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
        with self._database.if_possible(), self._database.transaction():
            # Reading a file of an older format doesn't upgrade it.
            padding = f"{PADDING}," if self._database.is_current else ""
            # What follows " #" tells the editions of a user's template apart, and only the last is kept.
            self._database.query(
                "DELETE FROM samples WHERE template != ? AND instr(template, ?) = 1",
                *(template, f"{template.partition(' #')[0]} #"),
            )
            for walk, array in samples.items():
                # Selecting from `walks` passes over any that another process has just removed.
                self._database.query(
                    f"INSERT OR REPLACE INTO samples SELECT id, ?, ?, ?, {padding} ? FROM walks WHERE id = ?",
                    *(template, _version(), *pack(array), walk),
                )


@cache
def _version() -> str:
    return version("gaitpipe")
