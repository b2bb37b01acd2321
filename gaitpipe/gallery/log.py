"""The log of who walked by, and the walks that are kept with it."""

import io
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from sqlite3 import Row
from typing import Any

from ..errors import GaitpipeError
from ..stages.walk import Walk
from ..walkfile import decode_walk
from . import older
from .clock import DAY
from .database import Database
from .expiry import expire
from .kept import keep, tie_to_walk
from .names import storable
from .people import People
from .records import LoggedEvent, Person, Who, without_names
from .schema import as_id, derived_id
from .store import writing

DEFAULT_DAYS = 7.0

_MOST_KEEP_DAYS = 36_500
_QUARTER_HOUR = 900
"""In seconds. Every time zone's midnight falls on one."""


@dataclass(frozen=True)
class Retention:
    """For how many days after it was logged an event is stored, and for how many its walk.

    None gives new events the default, and leaves earlier ones as they are.
    """

    log_days: float | None = None
    """The event. By default it stays for `DEFAULT_DAYS`."""
    keep_days: float | None = None
    """The walk. By default it is not kept at all."""

    def __post_init__(self) -> None:
        # Written with `not`, these also refuse NaN.
        if self.log_days and not self.log_days > 0:
            raise GaitpipeError(f"Events must be kept for 0 days or more, not {self.log_days}.")
        if self.keep_days and not 0 < self.keep_days <= _MOST_KEEP_DAYS:
            raise GaitpipeError(
                f"Walks must be kept for 0 to {_MOST_KEEP_DAYS} days, not {self.keep_days}."
            )


class Log:
    """A gallery's events, reached as `gallery.log`. Each change is one transaction."""

    def __init__(self, database: Database, people: People) -> None:
        self._database = database
        self._people = people

    def events(self, day: date | None = None) -> list[LoggedEvent]:
        """Return the events of one local day or of all, the oldest first."""
        return self._select(f"events.expires > now() AND {_during(day)}")

    def event(self, event_id: int) -> LoggedEvent:
        events = self._select("events.id = ?", as_id(event_id))
        if not events:
            problem = f"has no event {event_id}. It may have expired."
            raise self._database.error(problem, "no_such_event")
        return events[0]

    def days(self) -> list[date]:
        """Return the days that have events, the latest first."""
        # SQLite narrows the times down to quarter hours, and Python finds their local days.
        rows = self._database.read(
            f"SELECT DISTINCT CAST(time / {_QUARTER_HOUR} AS INT) AS quarter "
            "FROM events WHERE expires > now()"
        )
        days = {_local(row["quarter"] * _QUARTER_HOUR).date() for row in rows}
        return sorted(days, reverse=True)

    def last_seen(self) -> dict[int, LoggedEvent]:
        """Return each person's latest event, by the person's id."""
        their_latest = (
            "SELECT id FROM events WHERE person = people.id AND expires > now() "
            "ORDER BY time DESC LIMIT 1"
        )
        events = self._select(f"events.id IN (SELECT ({their_latest}) FROM people)")
        return {event.person.id: event for event in events if event.person}

    def kept(self, day: date | None = None) -> list[LoggedEvent]:
        """Return the events whose walks are kept, even those that have left the log."""
        events = self._select(f"kept_until > now() AND {_during(day)}")
        # A walk may have been discarded before its time.
        return [event for event in events if event.kept]

    def kept_walk(self, event_id: int) -> Walk:
        row = self._kept_row("CAST(data AS BLOB) AS data, source", event_id)
        if row is None:
            raise GaitpipeError("That walk is no longer kept.", "no_such_walk")
        name = f"The walk of event {event_id} in {self._database.label}"
        walk = decode_walk(io.BytesIO(row["data"]), name=name, remedy="Discard it.")
        return replace(walk, source=row["source"])

    def kept_picture(self, event_id: int) -> bytes | None:
        """Return the JPEG that is kept with an event's walk, if there is one."""
        row = self._kept_row("CAST(picture AS BLOB) AS picture", event_id)
        return None if row is None else row["picture"]

    def has_older_event(self, walk: Walk) -> bool:
        """Whether this walk was logged while the gallery had format 3."""
        return older.has_event(self._database, walk)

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
        """Log a walk, and keep it if `retention` says so. Return None if nothing was stored.

        Args:
            record: That of the walk's `Result`, with any further keys.
            picture: A JPEG to keep with the walk.
            revision: The gallery's when the walk was identified. If it has another by now, this
                raises, since the names in `record` may have come to mean other people.
        """
        log_days = DEFAULT_DAYS if retention.log_days is None else retention.log_days
        keep_days = retention.keep_days
        if not log_days and not keep_days:
            self._check_revision(revision)
            return None
        with writing(self._database, "log") as clock:
            self._check_revision(revision)
            person_id, details = self._split_record(record)
            filmed = record.get("time")
            event_id = self._database.insert(
                "events",
                camera=note_camera(self._database, camera),
                time=datetime.fromisoformat(filmed).timestamp() if filmed else clock.wall,
                logged=clock.now,
                expires=clock.now + log_days * DAY,
                kept_until=clock.now + keep_days * DAY if keep_days else None,
                person=person_id,
                confirmed=False,
                source=storable(walk.source),
                details=json.dumps(details),
            )
            if keep_days:
                keep(self._database, event_id, walk, picture)
            else:
                tie_to_walk(self._database, event_id, walk)
            return self.event(event_id)

    def confirm(self, event_ids: Iterable[int], who: Who | None) -> None:
        """Record a user's word on who walked, or with None that a visitor did. It enrols nobody."""
        with writing(self._database, "log"):
            person_id = None if who is None else self._people.require(who).id
            update = "UPDATE events SET person = ?, confirmed = TRUE WHERE id = ?"
            for event_id in event_ids:
                self._database.query(update, person_id, as_id(event_id))

    def decide(self, event_id: int, record: Mapping[str, Any]) -> None:
        """Replace an event's automatic answer by a newer `Result`'s. A confirmed one stays."""
        with writing(self._database, "log"):
            person_id, answer = self._split_record(record)
            select = "SELECT details FROM events WHERE id = ? AND NOT confirmed"
            rows = self._database.query(select, as_id(event_id))
            if not rows:
                return
            (row,) = rows
            earlier = json.loads(row["details"])
            details = earlier | answer | {"time": earlier.get("time")}
            update = "UPDATE events SET person = ?, details = ? WHERE id = ?"
            self._database.query(update, person_id, json.dumps(details), event_id)

    def discard(self, event_ids: Iterable[int]) -> None:
        """Delete the kept walks and pictures of these events."""
        with writing(self._database, "log"):
            for event_id in event_ids:
                self._database.query("DELETE FROM kept WHERE event = ?", as_id(event_id))

    def restore(
        self, event: LoggedEvent, walk: Walk | None = None, picture: bytes | None = None
    ) -> None:
        """Make an event what it was when it was read. With its walk, that undoes `discard` too."""
        with writing(self._database, "log"):
            person = self._people.find(event.person) if event.person else None
            # Confirmed with no person, it would pass for a visitor's.
            person_has_left = event.person is not None and person is None
            self._database.query(
                "UPDATE events SET person = ?, confirmed = ?, details = ? WHERE id = ?",
                person.id if person else None,
                event.confirmed and not person_has_left,
                event.details,
                event.id,
            )
            if walk is not None:
                keep(self._database, event.id, walk, picture)

    def retain(self, retention: Retention, sources: Sequence[str]) -> None:
        """Apply `retention` to the earlier events of some cameras, and to their kept walks.

        A recorder's name also stands for its own cameras, which are called `NAME/...`.
        """
        lifetimes = {"expires": retention.log_days, "kept_until": retention.keep_days}
        with writing(self._database, "log") as clock:
            for camera_id in self._cameras_of(sources):
                for column, days in lifetimes.items():
                    if days is None:
                        continue
                    # What is already past its time is not brought back.
                    self._database.query(
                        f"UPDATE events SET {column} = logged + ? "
                        f"WHERE camera = ? AND {column} > ? AND {column} != logged + ?",
                        days * DAY,
                        camera_id,
                        clock.believed,
                        days * DAY,
                    )
        expire(self._database)

    def _check_revision(self, revision: str | None) -> None:
        if revision is not None and revision != str(self._database.state("revision")):
            problem = "has changed since the walk was identified."
            raise self._database.error(problem, "gallery_changed")

    def _cameras_of(self, sources: Sequence[str]) -> list[int]:
        """Return the ids of the cameras that belong to any of these sources."""
        return [
            row["id"]
            for row in self._database.query("SELECT id, name FROM cameras")
            if any(_belongs_to(source, row["id"], row["name"]) for source in sources)
        ]

    def _split_record(self, record: Mapping[str, Any]) -> tuple[int | None, dict[str, Any]]:
        """Return the id of the person whom a result's record names, and the rest without names."""
        ids = {person.name: person.id for person in self._people.roster()}
        subject = record.get("subject") or ""
        return ids.get(subject), without_names(record, ids)

    def _kept_row(self, columns: str, event_id: int) -> Row | None:
        rows = self._database.read(
            f"SELECT {columns} FROM kept JOIN events ON id = event AND kept_until > now() "
            "WHERE id = ?",
            as_id(event_id),
        )
        return rows[0] if rows else None

    def _select(self, condition: str, *parameters: object) -> list[LoggedEvent]:
        with self._database.snapshot():
            rows = self._database.read(
                "SELECT events.id, cameras.name AS camera, time, source, person, confirmed, "
                "json(details) AS details, iif(event, kept_until, NULL) AS kept_until, "
                "length(picture) AS pictured FROM events JOIN cameras ON cameras.id = camera "
                "LEFT JOIN kept ON event = events.id AND kept_until > now() "
                f"WHERE {condition} ORDER BY time, events.id",
                *parameters,
            )
            people = self._people.by_id() if rows else {}
        try:
            return [_event(row, people) for row in rows]
        except (TypeError, ValueError, OverflowError, OSError) as error:
            raise self._database.damaged("an event has impossible values") from error


def note_camera(database: Database, name: str) -> int:
    """Return a camera's id, and add it if it is new."""
    camera_id = derived_id(storable(name))
    database.query("INSERT OR IGNORE INTO cameras VALUES (?, ?)", camera_id, storable(name))
    return camera_id


def _belongs_to(source: str, camera_id: int, camera_name: str) -> bool:
    """Whether a camera was first called `source`, or `source/...`.

    An erased person's name may have been taken out of the camera's since, but its id still follows
    from the first name. So each ending of today's name is tried after `source`.
    """
    source = storable(source)
    parts = camera_name.split("/")
    with_endings = ["/".join([source, *parts[first:]]) for first in range(len(parts))]
    return any(derived_id(name) == camera_id for name in [source, *with_endings])


def _event(row: Row, people: Mapping[int, Person]) -> LoggedEvent:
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
    """Return the SQL condition that an event is of this local day, or of any if it is None."""
    if day is None:
        return "TRUE"
    midnight = datetime(day.year, day.month, day.day)
    try:
        start = midnight.timestamp()
        end = (midnight + timedelta(days=1)).timestamp()
    except (OverflowError, OSError, ValueError):
        return "FALSE"  # The day is at an end of the calendar.
    return f"time >= {start} AND time < {end}"


def _local(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC).astimezone()
