"""Enrol, list and erase walks."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Self, get_args

from ..errors import GaitpipeError
from ..stages.gait.second_person import are_two_people
from ..stages.templates.template import Template
from ..stages.walk import Heading, Walk
from ..walkfile import decode_walk, encode_walk
from .arrays import Array
from .cache import Cache
from .database import Database
from .entry import Entry, normalise_camera, normalise_name

_COLUMNS = "name, source, digest, start_time, end_time, quality, heading, extractor"
_ENTRY_TYPES = (int, str, str, str, float, float, float, str, int, str)
_NO_ORIGINS = "(SELECT NULL AS walk, NULL AS camera, NULL AS refined)"
"""Stands in for the table that format 1 lacks."""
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
            _ = self.revision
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

    def find(self, walk: Walk) -> list[Entry]:
        """Return the entries that are this very walk: of the same recording, at the same time and place."""
        return [
            entry
            for entry in self._entries("digest = ?", _digest(walk))
            if entry.spans(walk) and not are_two_people(walk, self.walk(entry.id))
        ]

    @property
    def revision(self) -> int:
        """A number that every change to the people or their walks raises, whichever process makes it."""
        match self._database.query("SELECT revision FROM state"):
            case [(int(revision),)]:
                return revision
        raise self._database.damaged("it has no revision")

    def add(self, name: str, walk: Walk, *, camera: str = "") -> int | None:
        """Enrol a walk and return its id, or None if this person has it already.

        Raises:
            AlreadyEnrolledError: The same walk is enrolled under another name.
        """
        return self.add_all(name, [walk], camera=camera)[0]

    def add_all(self, name: str, walks: Sequence[Walk], *, camera: str = "") -> list[int | None]:
        """Like `add` for each walk, but if one is refused, none is added."""
        name, camera = normalise_name(name), camera and normalise_camera(camera)
        files = [encode_walk(walk) for walk in walks]
        with self._database.transaction():
            return [self._insert(name, walk, data, camera) for walk, data in zip(walks, files, strict=True)]

    def remove(self, name: str) -> int:
        """Erase a person, and return how many walks they had."""
        with self._erasing():
            entries = self._person(name)
            self._database.query("DELETE FROM walks WHERE name = ?", entries[0].name)
        return len(entries)

    def remove_walk(self, walk_id: int) -> Entry:
        """Erase one walk, and return what it was. A person goes with their last walk."""
        with self._erasing():
            entry = self._entry(walk_id)
            self._database.query("DELETE FROM walks WHERE id = ?", entry.id)
        return entry

    def rename(self, old: str, new: str) -> None:
        """Rename a person. A name that is taken is refused, since that would merge two people."""
        old, new = normalise_name(old), normalise_name(new)
        with self._changing():
            self._person(old)
            if new != old and self.entries(new):
                raise GaitpipeError(
                    f"{self._database.label} already has {new!r}. Choose another name, or merge the two.",
                    "name_taken",
                )
            self._database.query("UPDATE walks SET name = ? WHERE name = ?", new, old)

    def move(self, walk_id: int, name: str) -> Entry:
        """Give one walk to another person, who may be new, and return the walk's entry as it was."""
        with self._changing():
            entry = self._entry(walk_id)
            self._database.query("UPDATE walks SET name = ? WHERE id = ?", normalise_name(name), entry.id)
        return entry

    def merge(self, name: str, into: str) -> list[Entry]:
        """Give all of one person's walks to another, and return those walks' entries as they were."""
        with self._changing():
            moved, kept = self._person(name), self._person(into)
            if moved == kept:
                raise GaitpipeError(f"{name!r} can't be merged with themselves. Give two different names.")
            self._database.query("UPDATE walks SET name = ? WHERE name = ?", kept[0].name, moved[0].name)
        return moved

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

    def _insert(self, name: str, walk: Walk, data: bytes, camera: str) -> int | None:
        same = self.find(walk)
        if any(entry.name == name for entry in same):
            return None
        if same:
            raise AlreadyEnrolledError(
                f"The walk at {walk.start:.1f}-{walk.end:.1f} s of {walk.source or 'this clip'} is "
                f"already enrolled as {same[0].name!r} (walk {same[0].id}). "
                f"If it is really {name!r}, move that walk.",
                "enrolled_as_another",
            )
        self._begin_revision()
        self._database.query(
            f"INSERT INTO walks ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(name, _storable(walk.source), _digest(walk), walk.start, walk.end),
            *(float(walk.quality), walk.heading, int(walk.extractor)),
        )
        walk_id: int = self._database.query("SELECT last_insert_rowid()")[0][0]
        self._database.query("INSERT INTO walk_files VALUES (?, ?)", walk_id, data)
        self._database.query("INSERT INTO origins VALUES (?, ?, ?)", walk_id, camera, walk.refined)
        return walk_id

    def _entries(self, condition: str, *parameters: object) -> list[Entry]:
        origins = "origins" if self._database.version > 1 else _NO_ORIGINS
        rows = self._database.query(
            f"SELECT id, {_COLUMNS}, coalesce(camera, ''), refined FROM walks "
            f"LEFT JOIN {origins} ON walk = id WHERE {condition} ORDER BY id",
            *parameters,
        )
        for *row, _ in rows:
            if tuple(map(type, row)) != _ENTRY_TYPES or row[7] not in _HEADINGS or not 0 <= row[6] <= 1:
                raise self._database.damaged(f"walk {row[0]} has impossible values")
        return [Entry(*row[:-1], refined=None if row[-1] is None else bool(row[-1])) for row in rows]  # type: ignore[misc]

    def _entry(self, walk_id: int) -> Entry:
        # As text, a number too large for SQLite matches nothing instead of raising.
        if entries := self._entries("id = ?", str(walk_id)):
            return entries[0]
        raise self._no_walk(walk_id)

    def _person(self, name: str) -> list[Entry]:
        if entries := self.entries(name):
            return entries
        raise GaitpipeError(
            f"{self._database.label} has nobody called {name!r}. Check the name.", "no_such_person"
        )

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
            f"{self._database.label} has no walk {walk_id}. Check the number.", "no_such_walk"
        )

    def _begin_revision(self) -> None:
        """An older file is upgraded only by its first change, so that reading one leaves it as it was."""
        self._database.upgrade()
        self._database.query("UPDATE state SET revision = revision + 1")

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._database.transaction():
            self._begin_revision()
            yield

    @contextmanager
    def _erasing(self) -> Iterator[None]:
        with self._changing():
            people = len(self.people())
            yield
            if len(self.people()) < people:
                # A camera's averages may hold much of someone whom it saw often.
                self._database.query("DELETE FROM cameras")
        # Deleted rows are zeroed, but stale copies can remain where SQLite once moved rows between pages.
        try:
            self._database.query("VACUUM")
        except GaitpipeError as error:
            raise GaitpipeError(
                f"The removal is done, but traces may remain until the next one rewrites the file: {error}"
            ) from error


def _digest(walk: Walk) -> str:
    # A walk made in Python has no source whose content could identify it.
    return _storable(walk.digest) or hashlib.sha256(b"".join(map(bytes, walk.masks))).hexdigest()


def _storable(text: str) -> str:
    """File names that aren't valid Unicode reach Python as lone surrogates, which SQLite refuses."""
    return text.encode(errors="backslashreplace").decode()
