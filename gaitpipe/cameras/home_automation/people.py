"""Who is enrolled and when each was last seen, as the broker should show it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from ...errors import GaitpipeError
from ...gallery import Gallery, Who

_NEVER_SEEN = json.dumps({"time": None})
"""Makes a sensor's state unknown. An empty message would leave it as it is."""


class KnownPeople:
    """Follows the gallery. While that is away nothing changes, so nobody is taken for erased."""

    def __init__(self, gallery: Path) -> None:
        self.ids_by_name: dict[str, int] = {}
        self.last_seen: dict[int, str] = {}
        """The payload of each person's sensor, by their id."""
        self._gallery = gallery
        self._revision: str | None = None
        self._ids_in_log: set[int] = set()

    @property
    def is_loaded(self) -> bool:
        """Whether the gallery has been read yet."""
        return self._revision is not None

    def refresh(self) -> None:
        """Read the gallery again if it has changed."""
        with suppress(GaitpipeError), Gallery.open(self._gallery) as gallery:
            revision = gallery.log_revision
            if revision != self._revision:
                self._load(gallery)
                self._revision = revision

    def person_called(self, name: str) -> Who:
        """Return what stands for somebody through a rename or a merge. Any thread may call this."""
        with suppress(GaitpipeError), Gallery.open(self._gallery) as gallery:
            return gallery.person(name) or name
        return name

    def current_name(self, who: Who, former_name: str) -> str | None:
        """Return what somebody is called now, or None if they have been erased."""
        with suppress(GaitpipeError), Gallery.open(self._gallery) as gallery:
            person = gallery.person(who)
            return person.name if person else None
        return former_name

    def note_event(self, record: Mapping[str, Any], *, live: bool) -> None:
        """Note that an event's person was seen, unless they have been seen since."""
        person_id = self.ids_by_name.get(record["subject"])
        if person_id is None:
            return
        if record["time"]:
            time = datetime.fromisoformat(record["time"]).astimezone()
        elif live:
            time = datetime.now().astimezone()
        else:
            return
        last_time = json.loads(self.last_seen.get(person_id, _NEVER_SEEN))["time"]
        if not last_time or time >= datetime.fromisoformat(last_time):
            self.last_seen[person_id] = _last_seen_payload(time, record)

    def _load(self, gallery: Gallery) -> None:
        ids_by_name = {person.name: person.id for person in gallery.roster()}
        last_events = gallery.log.last_seen()
        self.ids_by_name = ids_by_name

        # Their last event has expired, or a user has said that it was somebody else.
        for person_id in self._ids_in_log - last_events.keys():
            self.last_seen[person_id] = _NEVER_SEEN
        self._ids_in_log = set(last_events)

        for person_id, event in last_events.items():
            if event.dated:
                self.last_seen[person_id] = _last_seen_payload(event.time, event.record())
        for erased_id in self.last_seen.keys() - ids_by_name.values():
            del self.last_seen[erased_id]


def _last_seen_payload(time: datetime, record: Mapping[str, Any]) -> str:
    where = {key: record.get(key) for key in ("camera", "direction", "movement")}
    return json.dumps({"time": time.isoformat(timespec="seconds"), **where})
