"""Enrol, list, correct and erase people and their walks."""

import io
import re
import secrets
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date
from os import PathLike
from pathlib import Path
from typing import get_args

from ..errors import GaitpipeError
from ..models.recognizer import Array
from ..output.destinations import check_output_file
from ..output.files import writing
from ..stages.gait.second_person import are_two_people
from ..stages.templates.template import Template
from ..stages.walk import Heading, Walk
from ..walkfile import WalkFormatError, decode_walk, encode_walk
from .backup import copy_gallery, forget_finished_drafts, note_draft
from .database import SCRUB_ALL, SCRUB_WALKS
from .kept import digest_of, fingerprint_of
from .log import Log
from .mixing import mixed_masks_notice
from .names import BLANK, name_key, normalise_camera, normalise_name, replacer, storable
from .records import Entry, Person, Who
from .samples import load_samples, store_samples
from .schema import PADDING, TOKEN
from .store import Fate, Store, as_id

_SAME_SPAN = 0.7
"""The share of their joint time span that two walks must have in common to be one."""
_ENTRY_TYPES = (int, str, str, str, float, float, float, str, int, str)
_HEADINGS = get_args(Heading)
_SAMPLES_A_COMMIT = 256
_PATH_OR_ADDRESS = re.compile(r"[/\\.~]|\w+:")


class AlreadyEnrolledError(GaitpipeError):
    """The walk is enrolled under another name."""


class Gallery(Store):
    """People, their walks and their events. Each change is one transaction, safe against kills and others.

    Get one from `open`, `create_or_open` or `in_memory`.
    """

    @property
    def log(self) -> Log:
        """The events, and the walks that are kept with them."""
        return Log(self)

    def entries(self, name: Who | None = None) -> list[Entry]:
        """Return every walk, or one person's, in order of enrolment."""
        if name is None:
            return self._entries("TRUE")
        person = self.person(name)
        return self._entries("person = ?", person.id) if person else []

    def walk(self, walk_id: int) -> Walk:
        if (walk := self._load(walk_id)) is None:
            raise self._no_walk(walk_id)
        return walk

    def find(self, walk: Walk) -> list[Entry]:
        """Return the entries that are this very walk: of the same recording, at the same time and place."""
        # Other settings would change its span by a few frames.
        common, joint = (
            "min(end_time, ?) - max(start_time, ?)",
            "max(end_time, ?) - min(start_time, ?)",
        )
        same = f"digest = ? AND {common} >= {_SAME_SPAN} * ({joint})"
        entries = self._entries(same, digest_of(walk), walk.end, walk.start, walk.end, walk.start)
        return [entry for entry in entries if not are_two_people(walk, self.walk(entry.id))]

    def add(self, name: Who, walk: Walk, *, camera: str = "", learnt: bool = False) -> int | None:
        """Enrol a walk and return its id, or None if this person has it already.

        It warns if the gallery then holds both refined masks and plain ones.

        Raises:
            AlreadyEnrolledError: The same walk is enrolled under another name.
        """
        kinds = [kind for (kind,) in self._database.read("SELECT DISTINCT refined FROM walks")]
        for notice in mixed_masks_notice([*kinds, walk.refined]):
            warnings.warn(notice, stacklevel=2)
        return self.add_all(name, [walk], camera=camera, learnt=learnt)[0]

    def add_all(
        self, name: Who, walks: Sequence[Walk], *, camera: str = "", learnt: bool = False
    ) -> list[int | None]:
        """Like `add` for each walk, but all or none, and the caller must warn of mixed masks."""
        camera = camera and normalise_camera(camera)
        with self._database.transaction():
            return [self._insert(name, walk, camera, learnt) for walk in walks]

    def remove(self, name: Who) -> int:
        """Erase a person with their events and kept walks, and return how many walks they had."""
        with self._revising():
            person = self._enrolled(name)
            count = len(self.entries(person))
            self._erase("person", person.id)
            self._retire(person, "erased")
        return count

    def remove_walk(self, walk_id: int) -> Entry:
        """Erase one walk, and return what it was. With their last walk, the person is erased."""
        with self._revising():
            entry = self._entry(walk_id)
            self._erase("id", entry.id)
            self._retire_if_walkless(entry, "erased")
        return entry

    def withdraw(self, walk_ids: Iterable[int]) -> None:
        """Undo enrolments. If a person goes with them, their events and kept walks become unknown."""
        with self.transaction():
            for walk_id in walk_ids:
                for entry in self._entries("walks.id = ?", as_id(walk_id)):
                    with self._revising():
                        self._query("DELETE FROM walks WHERE id = ?", entry.id)
                        self._retire_if_walkless(entry, "withdrawn")

    def rename(self, old: Who, new: str) -> None:
        """Rename a person. A name that is taken is refused, since that would merge two people."""
        new = normalise_name(new)
        with self._revising():
            person = self._enrolled(old)
            namesakes = self._people("folded = ? AND id != ?", name_key(new), person.id)
            if namesakes and new != person.name:
                problem = (
                    f"already has {namesakes[0].name!r}. Choose another name, or merge the two."
                )
                raise self._database.error(problem, "name_taken")
            self._query(
                "UPDATE people SET name = ?, folded = ? WHERE id = ?", new, name_key(new), person.id
            )
            self._replace_in_sources(person, heir=replace(person, name=new))

    def move(self, walk_id: int, name: Who) -> Entry:
        """Give one walk to another person, who may be new, and return the walk's entry as it was."""
        with self._revising():
            entry, person = self._entry(walk_id), self._enrolled_or_new(name)
            self._query(
                "UPDATE events SET person = ?, confirmed = TRUE WHERE walk = ?", person.id, entry.id
            )
            self._query("UPDATE walks SET person = ? WHERE id = ?", person.id, entry.id)
            self._retire_if_walkless(entry, "withdrawn")
        return entry

    def merge(self, name: Who, into: Who) -> list[Entry]:
        """Give all that one person has to another, and return their walks' entries as they were."""
        with self._revising():
            person, heir = self._enrolled(name), self._enrolled(into)
            if person == heir:
                raise GaitpipeError(
                    f"{heir.name!r} can't be merged with themselves. Give two names."
                )
            moved = self.entries(person)
            for table in ("walks", "events"):
                self._query(f"UPDATE {table} SET person = ? WHERE person = ?", heir.id, person.id)
            day = person.enrolled and person.enrolled.isoformat()
            self._query("UPDATE people SET enrolled = min(enrolled, ?) WHERE id = ?", day, heir.id)
            self._retire(person, "merged", heir)
        return moved

    def samples(self, template: Template) -> list[tuple[Entry, Array]]:
        """Return every entry with `template` of its walk, computed only if it hasn't been before."""
        entries, samples = self.entries(), load_samples(self._database, _key_of(template))
        missing = [entry.id for entry in entries if entry.id not in samples]
        for first in range(0, len(missing), _SAMPLES_A_COMMIT):
            walks = (
                (walk_id, self._load(walk_id))
                for walk_id in missing[first : first + _SAMPLES_A_COMMIT]
            )
            fresh = {walk_id: template(walk) for walk_id, walk in walks if walk is not None}
            self.store_samples(template, fresh)
            samples |= fresh
        # A walk that another process has removed meanwhile is left out.
        return [(entry, samples[entry.id]) for entry in entries if entry.id in samples]

    def store_samples(self, template: Template, samples: dict[int, Array]) -> None:
        """Keep `template` of the walks with these ids, so that `samples` needn't compute it."""
        store_samples(self._database, _key_of(template), samples)

    def backup(self, target: str | PathLike[str]) -> None:
        """Write a copy of all but the kept walks, even while others write.

        Only an earlier, unchanged backup is replaced.
        """
        check_output_file(Path(target))
        with writing(Path(target)) as draft:
            note_draft(self._database, draft)
            copy_gallery(self._database, draft)
            with Gallery.open(draft) as copy:
                copy._database.label = self._database.label
                copy.check_integrity()
        forget_finished_drafts(self._database)

    def check_integrity(self) -> None:
        """Read the whole file, and raise if any of it is damaged."""
        ((verdict,),) = self._query("PRAGMA integrity_check(1)")
        if verdict != "ok" or self._query("PRAGMA foreign_key_check"):
            raise self._database.damaged(
                "its pages don't fit together, as when it is copied in mid-write"
            )
        for entry in self.entries():
            if not zipfile.is_zipfile(io.BytesIO(self._walk_file(entry.id) or b"")):
                self._load(entry.id)

    def _insert(self, who: Who, walk: Walk, camera: str, learnt: bool) -> int | None:
        same, person = self.find(walk), self.person(who)
        if person and any(entry.person == person.id for entry in same):
            return None
        if same:
            raise AlreadyEnrolledError(
                f"The walk at {walk.start:.1f}-{walk.end:.1f} s of {walk.source or 'this clip'} is "
                f"already enrolled as {same[0].name!r} (walk {same[0].id}). "
                f"If it is really {who if isinstance(who, str) else who.name!r}, move that walk.",
                "enrolled_as_another",
            )
        with self._revising():
            person = self._enrolled_or_new(who)
            if isinstance(who, Person) and who.name != person.name:
                renamed = replacer(who.name, person.name, sparing=self.people())
                walk = replace(walk, source=renamed(walk.source))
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
            self._store(walk_id, walk)
            self._query(
                "UPDATE events SET walk = ? WHERE fingerprint = ?", walk_id, fingerprint_of(walk)
            )
        return walk_id

    def _store(self, walk_id: int, walk: Walk) -> None:
        self._query(f"REPLACE INTO walk_files VALUES (?, {PADDING}, ?)", walk_id, encode_walk(walk))

    def _enrolled_or_new(self, who: Who) -> Person:
        if isinstance(who, str) and not self.person(who):
            self._database.insert(
                "people",
                id=secrets.randbits(52),
                name=normalise_name(who),
                folded=name_key(who),
                enrolled=date.today().isoformat(),
            )
        return self._enrolled(who)

    def _erase(self, column: str, number: int) -> None:
        """Delete enrolled walks, with the events that they came from, whatever name those were given."""
        theirs = f"SELECT id FROM walks WHERE {column} = ?"
        events = self._database.change(f"DELETE FROM events WHERE walk IN ({theirs})", number)
        # The table of events is large, so it is scrubbed only if it has just lost a row.
        self._query(
            "UPDATE state SET unscrubbed = max(unscrubbed, ?)", SCRUB_ALL if events else SCRUB_WALKS
        )
        self._query(f"DELETE FROM walks WHERE {column} = ?", number)

    def _retire_if_walkless(self, entry: Entry, fate: Fate) -> None:
        if not self._entries("person = ?", entry.person):
            self._retire(Person(entry.person, entry.name), fate)

    def _retire(self, person: Person, fate: Fate, heir: Person | None = None) -> None:
        """Delete a person who has no walks left. Those who were merged into them share their fate."""
        if fate == "withdrawn":
            self._query(
                "UPDATE events SET person = NULL, confirmed = FALSE WHERE person = ?", person.id
            )
        self._query("DELETE FROM people WHERE id = ?", person.id)
        self._database.insert("departed", id=person.id, fate=fate, heir=person.id)
        heir_id = heir and heir.id
        self._query(
            "UPDATE departed SET fate = ?, heir = ? WHERE heir = ?", fate, heir_id, person.id
        )
        self._replace_in_sources(person, heir)
        if fate == "erased":
            self._blank_in_cameras(person.name)
            self._query("UPDATE state SET unscrubbed = ?", SCRUB_ALL)

    def _replace_in_sources(self, person: Person, heir: Person | None) -> None:
        """Take a name that has gone out of every path. In its heir's own paths, their name stands for it."""
        names = self.people()
        own = replacer(person.name, heir.name if heir else BLANK, sparing=names)
        respelt = heir and heir.id == person.id and name_key(heir.name) == name_key(person.name)
        others = str if respelt else replacer(person.name, BLANK, sparing=names)
        for table in ("walks", "events"):
            for number, whose, source in self._query(f"SELECT id, person, source FROM {table}"):
                if (changed := (own if heir and whose == heir.id else others)(source)) != source:
                    self._set_source(table, number, changed)

    def _set_source(self, table: str, number: int, source: str) -> None:
        self._query(f"UPDATE {table} SET source = ? WHERE id = ?", source, number)
        if table == "walks":
            # A walk that is damaged must not stand in the way of an erasure.
            with suppress(WalkFormatError):
                self._store(number, replace(self.walk(number), source=source))

    def _blank_in_cameras(self, name: str) -> None:
        """A camera that the user has not named is called by its folder's path or its address."""
        blank = replacer(name, BLANK, sparing=self.people())
        for table, column in (("walks", "camera"), ("cameras", "name")):
            for (camera,) in self._query(f"SELECT DISTINCT {column} FROM {table}"):
                if _PATH_OR_ADDRESS.match(camera):
                    update = f"UPDATE {table} SET {column} = ? WHERE {column} = ?"
                    self._query(update, blank(camera), camera)

    def _entries(self, condition: str, *parameters: object) -> list[Entry]:
        rows = self._database.read(
            "SELECT walks.id, name, source, digest, start_time, end_time, quality, heading, extractor, "
            "camera, refined, person, learnt FROM walks JOIN people ON people.id = person "
            f"WHERE {condition} ORDER BY walks.id",
            *parameters,
        )
        entries = []
        for *facts, refined, person, learnt in rows:
            if (
                tuple(map(type, facts)) != _ENTRY_TYPES
                or facts[7] not in _HEADINGS
                or not 0 <= facts[6] <= 1
            ):
                raise self._database.damaged(f"walk {facts[0]} has impossible values")
            facts += [None if refined is None else bool(refined), person, bool(learnt)]
            entries.append(Entry(*facts))
        return entries

    def _entry(self, walk_id: int) -> Entry:
        if entries := self._entries("walks.id = ?", as_id(walk_id)):
            return entries[0]
        raise self._no_walk(walk_id)

    def _walk_file(self, walk_id: int) -> bytes | None:
        select = (
            "SELECT CAST(data AS BLOB) FROM walks LEFT JOIN walk_files ON walk = id WHERE id = ?"
        )
        rows = self._query(select, as_id(walk_id))
        return (rows[0][0] or b"") if rows else None

    def _load(self, walk_id: int) -> Walk | None:
        if (data := self._walk_file(walk_id)) is None:
            return None
        name = f"Walk {walk_id} of {self._database.label}"
        return decode_walk(
            io.BytesIO(data), name=name, remedy="Remove that walk and enrol its clip again."
        )

    def _no_walk(self, walk_id: int) -> GaitpipeError:
        return self._database.error(f"has no walk {walk_id}. Check the number.", "no_such_walk")

    @contextmanager
    def _revising(self) -> Iterator[None]:
        """A change to the people or their walks."""
        with self.transaction(), self._logging():
            self._query(f"UPDATE state SET revision = {TOKEN}")
            yield


def _key_of(template: Template) -> str:
    return f"{type(template).__module__}.{template!r}"
