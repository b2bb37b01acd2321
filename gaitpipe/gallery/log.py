"""The log of who walked by, and the walks that are kept with it."""

import io
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import PurePath
from sqlite3 import Row
from typing import Any

from ..errors import GaitpipeError
from ..stages.walk import Walk
from ..walkfile import decode_walk
from .clock import DAY
from .database import Database
from .kept import digest_of, keep, tie_to_walk
from .names import storable
from .records import LoggedEvent, Person, Who, without_names
from .schema import derived_id
from .store import Store, as_id

DEFAULT_DAYS = 7.0

_MOST_KEEP_DAYS = 36_500
_QUARTER_HOUR = 900
"""Every time zone's midnight falls on one."""
_KEPT = "kept JOIN events ON id = event AND kept_until > now()"


@dataclass(frozen=True)
class Retention:
    """For how many days after it was logged each part of a pass is stored.

    None gives new passes the default, and leaves earlier ones as they are.
    """

    log_days: float | None = None
    """The event. By default it stays for `DEFAULT_DAYS`."""
    keep_days: float | None = None
    """The walk. By default it is not kept at all."""

    def __post_init__(self) -> None:
        if self.log_days and not self.log_days > 0:
            raise GaitpipeError(f"Events must be kept for 0 days or more, not {self.log_days}.")
        if self.keep_days and not 0 < self.keep_days <= _MOST_KEEP_DAYS:
            raise GaitpipeError(
                f"Walks must be kept for 0 to {_MOST_KEEP_DAYS} days, not {self.keep_days}."
            )


class Log:
    """The part of `Gallery` that holds events."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._database = store._database
        self._query = self._database.query

    def events(self, day: date | None = None) -> list[LoggedEvent]:
        """Return the events of one local day or of all, the oldest first."""
        return self._sightings(f"events.expires > now() AND {_during(day)}")

    def event(self, event_id: int) -> LoggedEvent:
        for found in self._sightings("events.id = ?", as_id(event_id)):
            return found
        raise self._database.error(
            f"has no event {event_id}. It may have expired.", "no_such_event"
        )

    def days(self) -> list[date]:
        """Return the days that have events, the latest first."""
        select = (
            f"SELECT DISTINCT CAST(time / {_QUARTER_HOUR} AS INT) FROM events WHERE expires > now()"
        )
        return sorted(
            {_local(each * _QUARTER_HOUR).date() for (each,) in self._database.read(select)}
        )[::-1]

    def last_seen(self) -> dict[int, LoggedEvent]:
        """Return each person's latest event, by their id."""
        latest = (
            "SELECT id FROM events WHERE person = people.id AND expires > now() ORDER BY time DESC"
        )
        sightings = self._sightings(f"events.id IN (SELECT ({latest} LIMIT 1) FROM people)")
        return {each.person.id: each for each in sightings if each.person}

    def kept(self, day: date | None = None) -> list[LoggedEvent]:
        """Return the events whose walks are kept, even those that have left the log."""
        sightings = self._sightings(f"kept_until > now() AND {_during(day)}")
        return [each for each in sightings if each.kept]

    def kept_walk(self, event_id: int) -> Walk:
        select = f"SELECT CAST(data AS BLOB) AS data, source FROM {_KEPT} WHERE id = ?"
        for row in self._database.read(select, as_id(event_id)):
            name = f"The walk of event {event_id} in {self._database.label}"
            walk = decode_walk(io.BytesIO(row["data"]), name=name, remedy="Discard it.")
            return replace(walk, source=row["source"])
        raise GaitpipeError("That walk is no longer kept.", "no_such_walk")

    def kept_picture(self, event_id: int) -> bytes | None:
        """Return the JPEG that is kept with an event's walk, if there is one."""
        select = f"SELECT CAST(picture AS BLOB) AS picture FROM {_KEPT} WHERE id = ?"
        rows = self._database.read(select, as_id(event_id))
        return rows[0]["picture"] if rows else None

    def add(
        self,
        record: Mapping[str, Any],
        walk: Walk,
        *,
        camera: str,
        retention: Retention = Retention(),
        picture: bytes | None = None,
        revision: str | None = None,
    ) -> LoggedEvent | None:
        """Log a pass, and keep its walk if `retention` says so. Returns None if nothing was stored.

        Args:
            record: That of the walk's `Result`, with any further keys.
            picture: A JPEG to keep with the walk.
            revision: The one that the walk was identified by. Since any other, the names may mean others.
        """
        log_days = DEFAULT_DAYS if retention.log_days is None else retention.log_days
        if not (log_days or retention.keep_days):
            self._check_revision(revision)
            return None
        with self._store._logging() as clock:
            self._check_revision(revision)
            person, details = self._anonymous(record)
            filmed = record.get("time")
            event_id = self._database.insert(
                "events",
                camera=note_camera(self._database, camera),
                time=datetime.fromisoformat(filmed).timestamp() if filmed else clock.wall,
                logged=clock.now,
                expires=clock.now + log_days * DAY,
                kept_until=clock.now + retention.keep_days * DAY if retention.keep_days else None,
                person=person,
                confirmed=False,
                source=storable(walk.source),
                details=json.dumps(details),
            )
            if retention.keep_days:
                keep(self._database, event_id, walk, picture)
            else:
                tie_to_walk(self._database, event_id, walk)
            return self.event(event_id)

    def has_older_event(self, walk: Walk) -> bool:
        """Whether format 3 logged this pass. Its backups have no note of what has been read."""
        sources = self._query(
            "SELECT source FROM events WHERE fingerprint = ? "
            "AND abs(json_extract(details, '$.start') - ?) < 1",
            derived_id(digest_of(walk)),
            walk.start,
        )
        return any(PurePath(row["source"]).name == PurePath(walk.source).name for row in sources)

    def confirm(self, event_ids: Iterable[int], who: Who | None) -> None:
        """Record a user's word on who walked. None says that it was a visitor. Nothing is enrolled."""
        with self._store._logging():
            person = None if who is None else self._store._enrolled(who).id
            for each in map(as_id, event_ids):
                self._query(
                    "UPDATE events SET person = ?, confirmed = TRUE WHERE id = ?", person, each
                )

    def decide(self, event_id: int, record: Mapping[str, Any]) -> None:
        """Replace an event's automatic answer by that of a newer `Result`. A confirmed one stays."""
        with self._store._logging():
            person, answer = self._anonymous(record)
            select = "SELECT details FROM events WHERE id = ? AND NOT confirmed"
            for (stored,) in self._query(select, as_id(event_id)):
                earlier = json.loads(stored)
                details = json.dumps(earlier | answer | {"time": earlier.get("time")})
                update = "UPDATE events SET person = ?, details = ? WHERE id = ?"
                self._query(update, person, details, event_id)

    def discard(self, event_ids: Iterable[int]) -> None:
        """Delete the kept walks and pictures of these events."""
        with self._store._logging():
            for each in event_ids:
                self._query("DELETE FROM kept WHERE event = ?", as_id(each))

    def restore(
        self, sighting: LoggedEvent, walk: Walk | None = None, picture: bytes | None = None
    ) -> None:
        """Make an event what it was when `sighting` was read. With its walk, that undoes `discard` too."""
        with self._store._logging():
            person = sighting.person and self._store.person(sighting.person)
            confirmed = sighting.confirmed and bool(person or not sighting.person)
            update = "UPDATE events SET person = ?, confirmed = ?, details = ? WHERE id = ?"
            self._query(update, person and person.id, confirmed, sighting.details, sighting.id)
            if walk is not None:
                keep(self._database, sighting.id, walk, picture)

    def retain(self, retention: Retention, sources: Sequence[str]) -> None:
        """Apply `retention` to the earlier events of some cameras, and to their kept walks.

        A recorder's name also stands for its own cameras, which are called `NAME/...`.
        """
        lifetimes = {"expires": retention.log_days, "kept_until": retention.keep_days}
        with self._store._logging() as clock:
            for camera in self._cameras_of(sources):
                for column, days in lifetimes.items():
                    if days is None:
                        continue
                    self._query(
                        f"UPDATE events SET {column} = logged + ?1 "
                        f"WHERE camera = ?2 AND {column} > ?3 AND {column} != logged + ?1",
                        days * DAY,
                        camera,
                        clock.believed,
                    )
        self._store.expire()

    def _check_revision(self, revision: str | None) -> None:
        if revision not in (None, self._store.revision):
            raise self._database.error(
                "has changed since the walk was identified.", "gallery_changed"
            )

    def _cameras_of(self, sources: Sequence[str]) -> list[int]:
        """It goes by their ids, since an erased person's name may have been taken out of theirs."""
        found = []
        for camera in self._query("SELECT id, name FROM cameras"):
            parts = camera["name"].split("/")
            endings = ["", *("/" + "/".join(parts[first:]) for first in range(len(parts)))]
            names = (storable(source) + ending for source in sources for ending in endings)
            if camera["id"] in map(derived_id, names):
                found.append(camera["id"])
        return found

    def _anonymous(self, record: Mapping[str, Any]) -> tuple[int | None, dict[str, Any]]:
        """Return the id of whom a result's record names, and the record as it is stored."""
        ids = {person.name: person.id for person in self._store.roster()}
        return ids.get(record.get("subject") or ""), without_names(record, ids)

    def _sightings(self, condition: str, *parameters: object) -> list[LoggedEvent]:
        with self._database.snapshot():
            rows = self._database.read(
                "SELECT events.id, cameras.name AS camera, time, source, person, confirmed, "
                "json(details) AS details, iif(event, kept_until, NULL) AS kept_until, "
                "length(picture) AS pictured FROM events JOIN cameras ON cameras.id = camera "
                "LEFT JOIN kept ON event = events.id AND kept_until > now() "
                f"WHERE {condition} ORDER BY time, events.id",
                *parameters,
            )
            people = self._store._by_id() if rows else {}
        try:
            return [_sighting(row, people) for row in rows]
        except (TypeError, ValueError, OverflowError, OSError) as error:
            raise self._database.damaged("an event has impossible values") from error


def _sighting(row: Row, people: Mapping[int, Person]) -> LoggedEvent:
    return LoggedEvent(
        id=row["id"],
        camera=row["camera"],
        time=_local(row["time"]),
        source=row["source"],
        person=people.get(row["person"]),
        details=row["details"],
        people=people,
        confirmed=bool(row["confirmed"]),
        kept=_local(row["kept_until"]) if row["kept_until"] else None,
        pictured=bool(row["pictured"]),
    )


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


def note_camera(database: Database, name: str) -> int:
    """Return a camera's id, and add it if it is new."""
    camera_id = derived_id(storable(name))
    database.query("INSERT OR IGNORE INTO cameras VALUES (?, ?)", camera_id, storable(name))
    return camera_id
