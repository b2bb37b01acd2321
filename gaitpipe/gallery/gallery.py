"""Enrol, list and erase walks."""

import hashlib
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Self, get_args

from ..errors import GaitpipeError
from ..stages.templates.template import Template
from ..stages.walk import Heading, Walk
from ..walkfile import decode_walk, encode_walk
from .cache import Array, Cache
from .company import are_two_people
from .database import Database
from .entry import Entry, normalise_name

_COLUMNS = "name, source, digest, start_time, end_time, quality, heading, extractor"
_ENTRY_TYPES = (int, str, str, str, float, float, float, str, int)
_HEADINGS = get_args(Heading)
_SAMPLES_A_COMMIT = 256


class AlreadyEnrolledError(GaitpipeError):
    """The walk is enrolled under another name."""


class Gallery:
    """People and their walks. Each change is one transaction, safe against kills and other processes.

    Get one from `open`, `create_or_open` or `in_memory`, and use it from one thread.
    """

    def __init__(self, path: Path | None, *, create: bool) -> None:
        self.path = path
        self._database = Database(path, create=create)
        self._cache = Cache(self._database)
        try:
            # The revision that the file is at unless another process has changed it since it was opened.
            self._revision = self._stored_revision()
        except GaitpipeError:
            self.close()
            raise

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        """Open an existing gallery. A read-only one serves for everything but changes."""
        return cls(Path(path), create=False)

    @classmethod
    def create_or_open(cls, path: str | PathLike[str]) -> Self:
        return cls(Path(path), create=True)

    @classmethod
    def in_memory(cls) -> Self:
        return cls(None, create=True)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def people(self) -> list[str]:
        """Return the names, sorted."""
        names = [name for (name,) in self._database.query("SELECT DISTINCT name FROM walks ORDER BY name")]
        if not all(isinstance(name, str) for name in names):
            raise self._database.damaged("a name is not text")
        return names

    def entries(self, name: str | None = None) -> list[Entry]:
        """Return every walk, or one person's, in order of enrolment."""
        return self._entries("TRUE") if name is None else self._entries("name = ?", normalise_name(name))

    def walk(self, walk_id: int) -> Walk:
        walk = self._load(walk_id)
        if walk is None:
            raise self._no_walk(walk_id)
        return walk

    def add(self, name: str, walk: Walk) -> int | None:
        """Enrol a walk and return its id, or None if this person has it already.

        Raises:
            AlreadyEnrolledError: The same walk is enrolled under another name.
        """
        name = normalise_name(name)
        data = encode_walk(walk)
        # A walk made in Python has no source whose content could identify it.
        digest = _storable(walk.digest) or hashlib.sha256(b"".join(map(bytes, walk.masks))).hexdigest()
        with self._database.transaction():
            same = [
                entry
                for entry in self._entries("digest = ?", digest)
                if entry.spans(walk) and not are_two_people(walk, self.walk(entry.id))
            ]
            if any(entry.name == name for entry in same):
                return None
            if same:
                raise AlreadyEnrolledError(
                    f"The walk at {walk.start:.1f}-{walk.end:.1f} s of {walk.source or 'this clip'} is "
                    f"already enrolled as {same[0].name!r} (walk {same[0].id}). "
                    f"If it is really {name!r}, remove that walk first."
                )
            self._database.query(
                f"INSERT INTO walks ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                *(name, _storable(walk.source), digest, walk.start, walk.end),
                *(float(walk.quality), walk.heading, int(walk.extractor)),
            )
            walk_id: int = self._database.query("SELECT last_insert_rowid()")[0][0]
            self._database.query("INSERT INTO walk_files VALUES (?, ?)", walk_id, data)
            self._outdate_fits()
        self._revision += 1
        return walk_id

    def remove(self, name: str) -> int:
        """Erase a person, and return how many walks they had."""
        with self._erasing():
            entries = self._person(name)
            self._database.query("DELETE FROM walks WHERE name = ?", entries[0].name)
        return len(entries)

    def remove_walk(self, walk_id: int) -> Entry:
        """Erase one walk, and return what it was. A person goes with their last walk."""
        with self._erasing():
            # As text, a number too large for SQLite matches nothing instead of raising.
            entries = self._entries("id = ?", str(walk_id))
            if not entries:
                raise self._no_walk(walk_id)
            self._database.query("DELETE FROM walks WHERE id = ?", entries[0].id)
        return entries[0]

    def rename(self, old: str, new: str) -> None:
        """Rename a person. A name that is taken is refused, since merging two people can't be undone."""
        old, new = normalise_name(old), normalise_name(new)
        with self._database.transaction():
            self._person(old)
            if new != old and self.entries(new):
                raise GaitpipeError(f"{self._database.label} already has {new!r}. Choose another name.")
            self._database.query("UPDATE walks SET name = ? WHERE name = ?", new, old)
            self._outdate_fits()
        self._revision += 1

    def samples(self, template: Template) -> list[tuple[Entry, Array]]:
        """Return every entry with `template` of its walk, computed only if it hasn't been before."""
        key = f"{type(template).__module__}.{template!r}"
        entries = self.entries()
        samples = self._cache.samples(key)
        missing = [entry.id for entry in entries if entry.id not in samples]
        for first in range(0, len(missing), _SAMPLES_A_COMMIT):
            walks = ((walk_id, self._load(walk_id)) for walk_id in missing[first : first + _SAMPLES_A_COMMIT])
            fresh = {walk_id: template(walk) for walk_id, walk in walks if walk is not None}
            self._cache.store_samples(key, fresh)
            samples |= fresh
        # A walk that another process has removed meanwhile is left out.
        return [(entry, samples[entry.id]) for entry in entries if entry.id in samples]

    def fitted(self, key: str, compute: Callable[[], dict[str, Array]]) -> dict[str, Array]:
        """Return what `compute` gives, remembered under `key` until the people or their walks change."""
        revision = self._revision
        arrays = self._cache.fitted(key, revision=revision)
        if arrays is None:
            arrays = compute()
            self._cache.store_fitted(key, arrays, revision=revision)
        return arrays

    def _entries(self, condition: str, *parameters: object) -> list[Entry]:
        sql = f"SELECT id, {_COLUMNS} FROM walks WHERE {condition} ORDER BY id"
        rows = self._database.query(sql, *parameters)
        for row in rows:
            if tuple(map(type, row)) != _ENTRY_TYPES or row[7] not in _HEADINGS or not 0 <= row[6] <= 1:
                raise self._database.damaged(f"walk {row[0]} has impossible values")
        return [Entry(*row) for row in rows]

    def _person(self, name: str) -> list[Entry]:
        entries = self.entries(name)
        if not entries:
            raise GaitpipeError(
                f"{self._database.label} has nobody called {name!r}. `gaitpipe gallery list` shows the names."
            )
        return entries

    def _load(self, walk_id: int) -> Walk | None:
        rows = self._database.query(
            "SELECT CAST(data AS BLOB) FROM walks LEFT JOIN walk_files ON walk = id WHERE id = ?",
            str(walk_id),
        )
        if not rows:
            return None
        return decode_walk(
            io.BytesIO(rows[0][0] or b""),
            name=f"Walk {walk_id} of {self._database.label}",
            remedy="Remove that walk and enrol its clip again.",
        )

    def _no_walk(self, walk_id: int) -> GaitpipeError:
        return GaitpipeError(
            f"{self._database.label} has no walk {walk_id}. `gaitpipe gallery list --walks` shows them."
        )

    def _stored_revision(self) -> int:
        match self._database.query("SELECT revision FROM state"):
            case [(int(revision),)]:
                return revision
        raise self._database.damaged("it has no revision")

    def _outdate_fits(self) -> None:
        self._database.query("DELETE FROM fitted")
        self._database.query("UPDATE state SET revision = revision + 1")

    @contextmanager
    def _erasing(self) -> Iterator[None]:
        with self._database.transaction():
            yield
            self._outdate_fits()
        self._revision += 1
        # Deleted rows are zeroed, but stale copies can remain where SQLite once moved rows between pages.
        try:
            self._database.query("VACUUM")
        except GaitpipeError as error:
            raise GaitpipeError(
                f"The removal is done, but traces may remain until the next one rewrites the file: {error}"
            ) from error


def _storable(text: str) -> str:
    """File names that aren't valid Unicode reach Python as lone surrogates, which SQLite refuses."""
    return text.encode(errors="backslashreplace").decode()
