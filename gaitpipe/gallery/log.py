"""The log of who walked by, and the walks that are kept with it."""

import hashlib
import json
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

from ..errors import GaitpipeError
from ..stages.walk import Walk
from ..walkfile import encode_walk, load_walk
from . import shelf
from .entry import digest_of
from .names import storable
from .people import Person, Who, as_id
from .sighting import Sighting, without_names
from .store import Store

DEFAULT_DAYS = 7.0

_DAY = 24 * 3600
_QUARTER_HOUR = 900
"""Every time zone's midnight falls on one."""


@dataclass(frozen=True)
class Retention:
    """What is stored of each pass, and for how long after it was logged."""

    log_days: float = DEFAULT_DAYS
    keep: Path | None = None
    """A folder in which to keep each walk."""
    keep_days: float = DEFAULT_DAYS

    def __post_init__(self) -> None:
        if not self.log_days >= 0:
            raise GaitpipeError(f"Events must be kept for 0 days or more, not {self.log_days}.")
        if not self.keep_days > 0:
            raise GaitpipeError(f"Walks must be kept for a positive number of days, not {self.keep_days}.")


class Log(Store):
    """The part of `Gallery` that holds events."""

    def events(self, day: date | None = None, *, after: int = 0) -> list[Sighting]:
        """Return the events of one local day or of all, the oldest first, whose ids are above `after`."""
        return self._sightings(f"events.expires > :now AND {_during(day)} AND id > {as_id(int(after))}")

    def event(self, event_id: int) -> Sighting:
        for found in self._sightings(f"id = {as_id(int(event_id))}"):
            return found
        raise GaitpipeError(
            f"{self._database.label} has no event {event_id}. It may have expired.", "no_such_event"
        )

    def days(self) -> list[date]:
        """Return the days that have events, the latest first."""
        select = f"SELECT DISTINCT CAST(time / {_QUARTER_HOUR} AS INT) FROM events WHERE expires > :now"
        return sorted({_local(each * _QUARTER_HOUR).date() for (each,) in self._log_rows(select)})[::-1]

    def last_seen(self) -> dict[int, Sighting]:
        """Return each person's latest event, by their id."""
        latest = "SELECT id FROM events WHERE person = people.id AND expires > :now ORDER BY time DESC"
        sightings = self._sightings(f"id IN (SELECT ({latest} LIMIT 1) FROM people)")
        return {each.person.id: each for each in sightings if each.person}

    def kept(self, day: date | None = None) -> list[Sighting]:
        """Return the events whose walks are kept, even those that have left the log."""
        sightings = self._sightings(f"id IN (SELECT event FROM kept) AND {_during(day)}")
        return [each for each in sightings if each.kept and os.path.lexists(each.kept)]

    def kept_walk(self, event_id: int) -> Walk:
        for found in self._sightings(f"id = {as_id(int(event_id))}"):
            if found.kept and os.path.lexists(found.kept):
                return load_walk(found.kept)
        raise GaitpipeError("That walk is no longer kept.", "no_such_walk")

    def log(
        self,
        record: Mapping[str, Any],
        walk: Walk,
        *,
        camera: str,
        key: str | None = None,
        retention: Retention = Retention(),
        picture: bytes | None = None,
        roster: Sequence[Person] | None = None,
        logged: float | None = None,
    ) -> Sighting | None:
        """Log a pass, and keep its walk if `retention` says so. Returns None if it must not be reported.

        That is so if its key has been logged already, or if its person has just been erased.

        Args:
            record: That of the walk's `Result`, with any further keys.
            key: Any text that only this pass has.
            picture: A JPEG to keep beside the walk.
            roster: The people as they were when the walk was identified.
            logged: The timestamp from which its days are counted. By default it is now.
        """
        ids = {person.name: person.id for person in (self.roster() if roster is None else roster)}
        details, now = json.dumps(without_names(record, ids)), time.time() if logged is None else logged
        when = datetime.fromisoformat(record["time"]).timestamp() if record.get("time") else now
        camera, source, named = storable(camera), storable(walk.source), ids.get(record.get("subject") or "")
        hashed = None if key is None else hashlib.sha256(storable(key).encode()).digest()[:16]
        stored = retention.log_days or retention.keep
        if retention.keep:
            # This is committed first, or nothing would lead a sweep to the file of a pass that a kill undid.
            with self._database.transaction():
                self._database.upgrade()
                self._claim(retention.keep)
        with self._logging() if stored else self._database.snapshot():
            person = None if named is None else self.person(named)
            if named is not None and not person and self.departed().get(named) == "erased":
                return None
            if not stored:
                return Sighting(0, camera, _local(when), source, person, details, self._by_id())
            if self._database.query("SELECT 1 FROM events WHERE key = ?", hashed):
                return None
            event_id = self._database.insert(
                "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, FALSE, ?, ?, ?, ?)",
                *(hashed, camera, when, now, now + retention.log_days * _DAY, person and person.id),
                *(source, digest_of(walk), walk.start, details),
            )
            if retention.keep:
                filmed = _local(when)
                self._database.query(
                    "INSERT INTO kept VALUES (?, ?, ?, ?, ?, ?, FALSE, FALSE)",
                    *(event_id, self._claim(retention.keep), filmed.date().isoformat()),
                    *(f"{filmed:%H-%M-%S.%f}-{event_id}", now + retention.keep_days * _DAY, bool(picture)),
                )
            sighting = self.event(event_id)
            _write_kept(sighting, walk, picture)
        return sighting

    def confirm(self, event_ids: Iterable[int], who: Who | None) -> None:
        """Record a user's word on who walked. None says that it was a visitor. Nothing is enrolled."""
        with self._logging(sweep=True):
            person = None if who is None else self._enrolled(who).id
            for each in event_ids:
                self._database.query(
                    "UPDATE events SET person = ?, confirmed = TRUE WHERE id = ?", person, as_id(each)
                )

    def decide(self, event_id: int, record: Mapping[str, Any]) -> None:
        """Replace an event's automatic answer by that of a newer `Result`. A confirmed one stays."""
        with self._logging(sweep=True):
            ids = {person.name: person.id for person in self.roster()}
            select = "SELECT details FROM events WHERE id = ? AND NOT confirmed"
            for (stored,) in self._database.query(select, as_id(event_id)):
                earlier = json.loads(stored)
                details = json.dumps(earlier | without_names(record, ids) | {"time": earlier.get("time")})
                person = ids.get(record.get("subject") or "")
                self._database.query(
                    "UPDATE events SET person = ?, details = ? WHERE id = ?", person, details, event_id
                )

    def discard(self, event_ids: Iterable[int]) -> None:
        """Delete the kept walks and pictures of these events."""
        with self._logging(sweep=True):
            for each in event_ids:
                self._database.query("UPDATE kept SET discarded = TRUE WHERE event = ?", as_id(each))

    def restore(self, sighting: Sighting, walk: Walk | None = None, picture: bytes | None = None) -> None:
        """Make an event what it was when `sighting` was read. With its walk, that undoes `discard` too."""
        with self._logging(sweep=True):
            person = sighting.person and self.person(sighting.person)
            self._database.query(
                "UPDATE events SET person = ?, confirmed = ?, details = ? WHERE id = ?",
                person and person.id,
                sighting.confirmed and bool(person or not sighting.person),
                *(sighting.details, sighting.id),
            )
            if walk is not None and self._owns_kept_walks():
                self._database.query(
                    "UPDATE kept SET discarded = FALSE, pictured = ? WHERE event = ?",
                    bool(picture),
                    sighting.id,
                )
                for now in self._sightings(f"id = {sighting.id:d}"):
                    _write_kept(now, walk, picture)

    def retain(self, retention: Retention, cameras: Sequence[str] = ()) -> None:
        """Apply `retention` to the earlier events of `cameras`, and to the walks in its folder.

        A recorder's name also stands for its own cameras, which are called `NAME/...`.
        """
        lifetime = retention.log_days * _DAY
        with self._logging(sweep=True):
            for camera in cameras:
                self._database.query(
                    "UPDATE events SET expires = logged + ? "
                    "WHERE expires != logged + ? AND instr(camera || '/', ?) = 1 AND expires > ?",
                    *(lifetime, lifetime, f"{storable(camera)}/", time.time()),
                )
            if retention.keep:
                self._database.query(
                    "UPDATE kept SET expires = (SELECT logged FROM events WHERE id = event) + ? "
                    "WHERE folder = ?",
                    *(retention.keep_days * _DAY, self._claim(retention.keep)),
                )
        self.expire()

    def _sightings(self, condition: str) -> list[Sighting]:
        with self._database.snapshot():
            rows = self._log_rows(
                "SELECT id, camera, time, source, person, confirmed, json(details), folder, day, stem, "
                "pictured FROM events LEFT JOIN kept ON event = id AND NOT discarded "
                f"AND kept.expires > :now WHERE {condition} ORDER BY time, id"
            )
            if not rows:
                return []
            people = self._by_id()
            files = shelf.Shelf(self._state("mark"), people.values())

        def sighting(row: Sequence[Any]) -> Sighting:
            number, camera, when, source, named, confirmed, details, folder, day, stem, pictured = row
            person = people.get(named)
            path = folder and f"{os.fsdecode(folder)}/{files.place(day, stem, person)}"
            kept = Path(path + shelf.WALK) if path else None
            picture = Path(path + shelf.PICTURE) if pictured else None
            facts = number, camera, _local(when), source, person, details, people
            return Sighting(*facts, confirmed=bool(confirmed), kept=kept, picture=picture)

        try:
            return list(map(sighting, rows))
        except (TypeError, ValueError, OverflowError, OSError) as error:
            raise self._database.damaged("an event has impossible values") from error


def _write_kept(sighting: Sighting, walk: Walk, picture: bytes | None) -> None:
    if sighting.kept:
        shelf.write(sighting.kept, encode_walk(replace(walk, source=sighting.source)))
    if sighting.picture and picture:
        shelf.write(sighting.picture, picture)


def _during(day: date | None) -> str:
    if day is None:
        return "TRUE"
    midnight = datetime(day.year, day.month, day.day)
    try:
        return f"time >= {midnight.timestamp()} AND time < {(midnight + timedelta(days=1)).timestamp()}"
    except (OverflowError, OSError, ValueError):
        return "FALSE"  # The day is at an end of the calendar.


def _local(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC).astimezone()
