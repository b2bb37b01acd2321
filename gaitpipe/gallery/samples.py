"""Cache each walk's samples in the gallery. Any that is missing, old or damaged is made again.

A sample is stored as its raw bytes and a line of text, so that a gallery holds no pickles.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.metadata import version

import numpy as np

from ..models.recognizer import Array
from ..stages.templates.template import Template
from . import older
from .backup import is_backup
from .database import Database
from .records import Entry
from .schema import PADDING
from .walks import Walks

_VERSION = version("gaitpipe")
_SAMPLES_PER_COMMIT = 256
_LAYOUT = re.compile(r"[<>|][biufcU][0-9]{1,6}( [0-9]{1,10}){0,8}")
"""An array's type and then its shape, such as `<f4 1 64 64`."""
_EDITION_MARK = " #"
"""What follows this in a key tells the editions of a user's template apart."""


class Samples:
    def __init__(self, database: Database, walks: Walks) -> None:
        self._database = database
        self._walks = walks

    def of_all_walks(self, template: Template) -> list[tuple[Entry, Array]]:
        """Return every entry with its sample. Those that come from the cache are read-only."""
        entries = self._walks.entries()
        samples = self._load(template)
        missing = [entry.id for entry in entries if entry.id not in samples]
        for first in range(0, len(missing), _SAMPLES_PER_COMMIT):
            fresh = self._compute(template, missing[first : first + _SAMPLES_PER_COMMIT])
            self.store(template, fresh)
            samples |= fresh
        # A walk that another process has removed meanwhile is left out.
        return [(entry, samples[entry.id]) for entry in entries if entry.id in samples]

    def store(self, template: Template, samples: Mapping[int, Array]) -> None:
        """Cache samples by their walks' ids, if the gallery can be written and is not a backup."""
        key = _key_of(template)
        if is_backup(self._database):
            return
        with self._database.if_possible(), self._database.transaction():
            self._drop_outdated(key)
            padding = "" if older.lacks_padding(self._database) else f"{PADDING},"
            # Selecting from `walks` skips any walk that another process has just removed.
            insert = f"REPLACE INTO samples SELECT id, ?, ?, ?, {padding} ? FROM walks WHERE id = ?"
            for walk_id, sample in samples.items():
                array = np.asarray(sample)
                layout = _layout_of(array)
                self._database.query(insert, key, _VERSION, layout, array.tobytes(), walk_id)

    def _load(self, template: Template) -> dict[int, Array]:
        select = "SELECT walk, layout, data FROM samples WHERE template = ? AND version = ?"
        samples = {}
        for row in self._database.query(select, _key_of(template), _VERSION):
            with suppress(TypeError, ValueError):
                samples[row["walk"]] = _unpack(row["layout"], row["data"])
        return samples

    def _compute(self, template: Template, walk_ids: Iterable[int]) -> dict[int, Array]:
        samples = {}
        for walk_id in walk_ids:
            walk = self._walks.load_if_present(walk_id)
            if walk is not None:
                samples[walk_id] = template(walk)
        return samples

    def _drop_outdated(self, key: str) -> None:
        """Delete the samples of other releases, and those of this template's other editions."""
        # A release may give a template another key, and its old samples are then never replaced.
        self._database.query("DELETE FROM samples WHERE version != ?", _VERSION)
        without_edition, _, _ = key.partition(_EDITION_MARK)
        delete = "DELETE FROM samples WHERE template != ? AND instr(template, ?) = 1"
        self._database.query(delete, key, without_edition + _EDITION_MARK)


def _key_of(template: Template) -> str:
    return f"{type(template).__module__}.{template!r}"


def _layout_of(array: Array) -> str:
    sizes = [str(size) for size in array.shape]
    layout = " ".join([array.dtype.str, *sizes])
    if not _LAYOUT.fullmatch(layout):
        raise TypeError(
            f"only arrays of numbers or text can be kept in a gallery, not of {array.dtype}"
        )
    return layout


def _unpack(layout: str, data: bytes) -> Array:
    if not _LAYOUT.fullmatch(layout):
        raise ValueError(f"{layout!r} is not a layout")
    dtype, *sizes = layout.split()
    return np.frombuffer(data, dtype).reshape([int(size) for size in sizes])
