"""The tables of the enrolled walks: an entry for each, and its walk file."""

import io
import zipfile
from contextlib import suppress
from dataclasses import replace
from sqlite3 import Row
from typing import get_args

from ..errors import GaitpipeError
from ..stages.gait.second_person import are_two_people
from ..stages.walk import Heading, Walk
from ..walkfile import WalkFormatError, decode_walk, encode_walk
from .database import Database
from .fingerprints import digest_of, fingerprint_of
from .names import storable
from .records import Entry, Person
from .schema import PADDING, as_id

_SAME_SPAN = 0.7
"""The share of their joint time span that two walks must have in common to be one.

It is well below 1, since other settings would change a walk's span by a few frames.
"""
_HEADINGS = get_args(Heading)


class Walks:
    """Lists and loads walks. The methods that write are steps of a change that has begun."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def entries(self) -> list[Entry]:
        """Return all the entries, in order of enrolment."""
        return self._select("TRUE")

    def entries_of(self, person_id: int) -> list[Entry]:
        return self._select("person = ?", person_id)

    def find_entry(self, walk_id: int) -> Entry | None:
        entries = self._select("walks.id = ?", as_id(walk_id))
        return entries[0] if entries else None

    def entry(self, walk_id: int) -> Entry:
        entry = self.find_entry(walk_id)
        if entry is None:
            raise self._no_such_walk(walk_id)
        return entry

    def same_as(self, walk: Walk) -> list[Entry]:
        """Return the entries of the same clip as `walk`, at the same time and place in it."""
        common_span = "min(end_time, ?) - max(start_time, ?)"
        joint_span = "max(end_time, ?) - min(start_time, ?)"
        condition = f"digest = ? AND {common_span} >= {_SAME_SPAN} * ({joint_span})"
        end_and_start = (walk.end, walk.start)
        at_same_time = self._select(condition, digest_of(walk), *end_and_start, *end_and_start)
        return [entry for entry in at_same_time if not are_two_people(walk, self.load(entry.id))]

    def kinds_of_masks(self) -> list[bool | None]:
        """Return the different values that `refined` has among the walks."""
        return [row["refined"] for row in self._database.read("SELECT DISTINCT refined FROM walks")]

    def load(self, walk_id: int) -> Walk:
        walk = self.load_if_present(walk_id)
        if walk is None:
            raise self._no_such_walk(walk_id)
        return walk

    def load_if_present(self, walk_id: int) -> Walk | None:
        walk_file = self._read_file(walk_id)
        if walk_file is None:
            return None
        return decode_walk(
            io.BytesIO(walk_file),
            name=f"Walk {walk_id} of {self._database.label}",
            remedy="Remove that walk and enrol its clip again.",
        )

    def check_files(self) -> None:
        """Raise if any walk's file is not an archive. Decoding them all would take too long."""
        for entry in self.entries():
            walk_file = self._read_file(entry.id) or b""
            if not zipfile.is_zipfile(io.BytesIO(walk_file)):
                self.load_if_present(entry.id)  # This raises, and says what is wrong.

    def insert(self, person: Person, walk: Walk, *, camera: str, learnt: bool) -> int:
        """Add a walk, tie to it any event that it came from, and return its id."""
        walk_id = self._database.insert(
            "walks",
            person=person.id,
            source=storable(walk.source),
            digest=digest_of(walk),
            start_time=walk.start,
            end_time=walk.end,
            quality=float(walk.quality),
            heading=walk.heading,
            extractor=int(walk.extractor),
            camera=camera,
            refined=walk.refined,
            learnt=learnt,
        )
        self._write_file(walk_id, walk)
        tie = "UPDATE events SET walk = ? WHERE fingerprint = ?"
        self._database.query(tie, walk_id, fingerprint_of(walk))
        return walk_id

    def set_source(self, walk_id: int, source: str) -> None:
        """Change the path of a walk's clip, both in its entry and in its file."""
        self._database.query("UPDATE walks SET source = ? WHERE id = ?", source, walk_id)
        # A walk that is damaged must not stand in the way of an erasure.
        with suppress(WalkFormatError):
            self._write_file(walk_id, replace(self.load(walk_id), source=source))

    def _select(self, condition: str, *parameters: object) -> list[Entry]:
        rows = self._database.read(
            "SELECT walks.id AS id, name, source, digest, start_time, end_time, quality, heading, "
            "extractor, camera, refined, person, learnt "
            f"FROM walks JOIN people ON people.id = person WHERE {condition} ORDER BY walks.id",
            *parameters,
        )
        entries = [_entry(row) for row in rows]
        for entry in entries:
            if not _is_sound(entry):
                raise self._database.damaged(f"walk {entry.id} has impossible values")
        return entries

    def _read_file(self, walk_id: int) -> bytes | None:
        """Return None if there is no such walk, and no bytes if only its file is missing."""
        rows = self._database.query(
            "SELECT CAST(data AS BLOB) AS data FROM walks LEFT JOIN walk_files ON walk = id "
            "WHERE id = ?",
            as_id(walk_id),
        )
        if not rows:
            return None
        (row,) = rows
        return row["data"] or b""

    def _write_file(self, walk_id: int, walk: Walk) -> None:
        statement = f"REPLACE INTO walk_files VALUES (?, {PADDING}, ?)"
        self._database.query(statement, walk_id, encode_walk(walk))

    def _no_such_walk(self, walk_id: int) -> GaitpipeError:
        return self._database.error(f"has no walk {walk_id}. Check the number.", "no_such_walk")


def _entry(row: Row) -> Entry:
    refined = row["refined"]
    return Entry(
        id=row["id"],
        name=row["name"],
        source=row["source"],
        digest=row["digest"],
        start=row["start_time"],
        end=row["end_time"],
        quality=row["quality"],
        heading=row["heading"],
        extractor=row["extractor"],
        camera=row["camera"],
        refined=None if refined is None else bool(refined),
        person=row["person"],
        learnt=bool(row["learnt"]),
    )


def _is_sound(entry: Entry) -> bool:
    """Whether an entry's values are possible. SQLite lets any column hold a value of any type."""
    return (
        isinstance(entry.id, int)
        and isinstance(entry.name, str)
        and isinstance(entry.source, str)
        and isinstance(entry.digest, str)
        and isinstance(entry.start, float)
        and isinstance(entry.end, float)
        and isinstance(entry.quality, float)
        and isinstance(entry.extractor, int)
        and isinstance(entry.camera, str)
        and entry.heading in _HEADINGS
        and 0 <= entry.quality <= 1
    )
