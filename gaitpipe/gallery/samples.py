"""Templates kept in a gallery to save time. Whatever is missing, outdated or damaged is made again.

Each is stored as its raw bytes and a line of text, so that a gallery holds no pickles.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version

import numpy as np

from ..models.recognizer import Array
from .backup import is_backup
from .database import Database
from .schema import PADDING

_VERSION = version("gaitpipe")
_LAYOUT = re.compile(r"[<>|][biufcU][0-9]{1,6}( [0-9]{1,10}){0,8}")


def load_samples(database: Database, template: str) -> dict[int, Array]:
    """Return the stored samples of each walk, by its id. They are read-only."""
    select, samples = (
        "SELECT walk, layout, data FROM samples WHERE template = ? AND version = ?",
        {},
    )
    for walk, layout, data in database.query(select, template, _VERSION):
        with suppress(TypeError, ValueError):
            if _LAYOUT.fullmatch(layout):
                dtype, *shape = layout.split()
                samples[walk] = np.frombuffer(data, dtype).reshape(tuple(map(int, shape)))
    return samples


def store_samples(database: Database, template: str, samples: Mapping[int, Array]) -> None:
    if is_backup(database):
        return
    with database.if_possible(), database.transaction():
        # What follows " #" tells the editions of a user's template apart, and only the last is kept.
        outdated = "DELETE FROM samples WHERE template != ? AND instr(template, ?) = 1"
        database.query(outdated, template, f"{template.partition(' #')[0]} #")
        # Reading a file of an older format doesn't upgrade it.
        padding = f"{PADDING}," if database.version >= 3 else ""
        # Selecting from `walks` passes over any that another process has just removed.
        insert = f"REPLACE INTO samples SELECT id, ?, ?, ?, {padding} ? FROM walks WHERE id = ?"
        for walk, array in samples.items():
            database.query(insert, template, _VERSION, *_packed(np.asarray(array)), walk)


def _packed(array: Array) -> tuple[str, bytes]:
    layout = " ".join([array.dtype.str, *map(str, array.shape)])
    if not _LAYOUT.fullmatch(layout):
        raise TypeError(
            f"only arrays of numbers or text can be kept in a gallery, not of {array.dtype}"
        )
    return layout, array.tobytes()
