"""The log of who walked by, and the walks that are kept with it."""

import hashlib
import json
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

from ..errors import GaitpipeError
from ..stages.walk import Walk
from ..walkfile import encode_walk, load_walk
from . import shelf
from .names import storable
from .records import Sighting, Who, without_names
from .store import Store, as_id, digest_of

DEFAULT_DAYS = 7.0

_DAY = 24 * 3600
_QUARTER_HOUR = 900
"""Every time zone's midnight falls on one."""


@dataclass(frozen=True)
class Retention:
    """What is stored of each pass, and for how long after it was logged."""

    log_days: float | None = None
    """None gives new events the default, and leaves earlier ones as they are."""
    keep: Path | None = None
    """A folder in which to keep each walk."""
    keep_days: float = DEFAULT_DAYS

    def __post_init__(self) -> None:
        if self.log_days and not self.log_days > 0:
            raise GaitpipeError(f"Events must be kept for 0 days or more, not {self.log_days}.")
        if not self.keep_days > 0:
            raise GaitpipeError(f"Walks must be kept for a positive number of days, not {self.keep_days}.")


class Log(Store):
    """The part of `Gallery` that holds events."""

    def events(self, day: date | None = None) -> list[Sighting]:
        """Return the events of one local day or of all, the oldest first."""
        return self._sightings(f"events.expires > now() AND {_during(day)}")

    def event(self, event_id: int) -> Sighting:
        for found in self._sightings("id = ?", as_id(event_id)):
            return found
        raise self._database.error(f"has no event {event_id}. It may have expired.", "no_such_event")

    def days(self) -> list[date]:
        """Return the days that have events, the latest first."""
        select = f"SELECT DISTINCT CAST(time / {_QUARTER_HOUR} AS INT) FROM events WHERE expires > now()"
        return sorted({_local(each * _QUARTER_HOUR).date() for (each,) in self._database.read(select)})[::-1]

    def last_seen(self) -> dict[int, Sighting]:
        """Return each person's latest event, by their id."""
        latest = "SELECT id FROM events WHERE person = people.id AND expires > now() ORDER BY time DESC"
        sightings = self._sightings(f"id IN (SELECT ({latest} LIMIT 1) FROM people)")
        return {each.person.id: each for each in sightings if each.person}

    def kept(self, day: date | None = None) -> list[Sighting]:
        """Return the events whose walks are kept, even those that have left the log."""
        sightings = self._sightings(f"id IN (SELECT event FROM kept) AND {_during(day)}")
        return [each for each in sightings if each.kept and os.path.lexists(each.kept)]

    def kept_walk(self, event_id: int) -> Walk:
        for found in self._sightings("id = ?", as_id(event_id)):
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
        revision: str | None = None,
        logged: float | None = None,
    ) -> Sighting | None:
        """Log a pass, and keep its walk if `retention` says so. Returns None if nothing was stored.

        Args:
            record: That of the walk's `Result`, with any further keys.
            key: Any text that only this pass has. A pass whose key has been logged is not logged again.
            picture: A JPEG to keep beside the walk.
            revision: The one that the walk was identified by. Since any other, the names may mean others.
            logged: The timestamp from which its days are counted. By default it is now.
        """
        days = DEFAULT_DAYS if retention.log_days is None else retention.log_days
        now = time.time() if logged is None else logged
        when = datetime.fromisoformat(record["time"]).timestamp() if record.get("time") else now
        hashed = None if key is None else hashlib.sha256(storable(key).encode()).digest()[:16]
        if retention.keep:
            # This is committed first, or nothing would lead a sweep to the file of a pass that a kill undid.
            with self._database.transaction():
                self._database.upgrade()
                folder = self._shelf.claim(retention.keep)
        with self._logging() if days or retention.keep else nullcontext():
            if revision not in (None, self.revision):
                raise self._database.error("has changed since the walk was identified.", "gallery_changed")
            if not (days or retention.keep) or self._query("SELECT 1 FROM events WHERE key = ?", hashed):
                return None
            self._shelf.fork()
            person, details = self._anonymous(record)
            event_id = self._database.insert(
                "events",
                *(None, hashed, storable(camera), when, now, now + days * _DAY, person, False),
                *(storable(walk.source), digest_of(walk), walk.start, json.dumps(details)),
            )
            if retention.keep:
                place = folder, _local(when).date().isoformat(), f"{_local(when):%H-%M-%S.%f}-{event_id}"
                expires = now + retention.keep_days * _DAY
                self._database.insert("kept", event_id, *place, expires, bool(picture), False, False)
            sighting = self.event(event_id)
            _write_kept(sighting, walk, picture)
        return sighting

    def confirm(self, event_ids: Iterable[int], who: Who | None) -> None:
        """Record a user's word on who walked. None says that it was a visitor. Nothing is enrolled."""
        with self._logging(sweep=True):
            person = None if who is None else self._enrolled(who).id
            for each in map(as_id, event_ids):
                self._query("UPDATE events SET person = ?, confirmed = TRUE WHERE id = ?", person, each)

    def decide(self, event_id: int, record: Mapping[str, Any]) -> None:
        """Replace an event's automatic answer by that of a newer `Result`. A confirmed one stays."""
        with self._logging(sweep=True):
            person, answer = self._anonymous(record)
            select = "SELECT details FROM events WHERE id = ? AND NOT confirmed"
            for (stored,) in self._query(select, as_id(event_id)):
                earlier = json.loads(stored)
                details = json.dumps(earlier | answer | {"time": earlier.get("time")})
                update = "UPDATE events SET person = ?, details = ? WHERE id = ?"
                self._query(update, person, details, event_id)

    def discard(self, event_ids: Iterable[int]) -> None:
        """Delete the kept walks and pictures of these events."""
        with self._logging(sweep=True):
            for each in event_ids:
                self._query("UPDATE kept SET discarded = TRUE WHERE event = ?", as_id(each))

    def restore(self, sighting: Sighting, walk: Walk | None = None, picture: bytes | None = None) -> None:
        """Make an event what it was when `sighting` was read. With its walk, that undoes `discard` too."""
        with self._logging(sweep=True):
            person = sighting.person and self.person(sighting.person)
            confirmed = sighting.confirmed and bool(person or not sighting.person)
            update = "UPDATE events SET person = ?, confirmed = ?, details = ? WHERE id = ?"
            self._query(update, person and person.id, confirmed, sighting.details, sighting.id)
            if walk is not None and self._shelf.is_owned():
                update = "UPDATE kept SET discarded = FALSE, pictured = ? WHERE event = ?"
                self._query(update, bool(picture), sighting.id)
                for now in self._sightings("id = ?", sighting.id):
                    _write_kept(now, walk, picture)

    def retain(self, retention: Retention, cameras: Sequence[str] = ()) -> None:
        """Apply `retention` to the earlier events of `cameras`, and to the walks in its folder.

        A recorder's name also stands for its own cameras, which are called `NAME/...`.
        """
        lifetime = retention.log_days and retention.log_days * _DAY
        with self._logging(sweep=True):
            for camera in () if lifetime is None else cameras:
                outdated = "expires != logged + ? AND expires > now() AND instr(camera || '/', ?) = 1"
                update = f"UPDATE events SET expires = logged + ? WHERE {outdated}"
                self._query(update, lifetime, lifetime, f"{storable(camera)}/")
            if retention.keep:
                logged = "(SELECT logged FROM events WHERE id = event)"
                update = f"UPDATE kept SET expires = {logged} + ? WHERE folder = ?"
                self._query(update, retention.keep_days * _DAY, self._shelf.claim(retention.keep))
        self.expire()

    def _anonymous(self, record: Mapping[str, Any]) -> tuple[int | None, dict[str, Any]]:
        """Return the id of whom a result's record names, and the record as it is stored."""
        ids = {person.name: person.id for person in self.roster()}
        return ids.get(record.get("subject") or ""), without_names(record, ids)

    def _sightings(self, condition: str, *parameters: object) -> list[Sighting]:
        with self._database.snapshot():
            rows = self._database.read(
                "SELECT id, camera, time, source, person, confirmed, json(details), folder, day, stem, "
                "pictured FROM events LEFT JOIN kept ON event = id AND NOT discarded "
                f"AND kept.expires > now() WHERE {condition} ORDER BY time, id",
                *parameters,
            )
            people = self._by_id() if rows else {}
            place = self._shelf.placer(people)

        def sighting(row: Sequence[Any]) -> Sighting:
            number, camera, when, source, named, confirmed, details, folder, day, stem, pictured = row
            kept = folder and place(folder, day, stem, named)
            picture = kept.with_suffix(shelf.PICTURE) if pictured else None
            facts = number, camera, _local(when), source, people.get(named), details, people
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
