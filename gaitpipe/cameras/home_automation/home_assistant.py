"""What is published under each MQTT topic, so that Home Assistant discovers each camera and person."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from ... import __version__
from ...errors import GaitpipeError
from ...gallery import Gallery, Who
from ..sources import Sources
from ..status import CONNECTING

Messages = dict[str, str]
"""Payloads by topic."""

_NOT_SEEN = json.dumps({"time": None})
"""Makes a sensor's state unknown. An empty message would leave it as it is."""
_PERSONAL = re.compile(r"/(?:people/|person_)(\d+)/(?:seen|config)$")
_ONLY_THE_TYPE = "{% if 'event_type' in value_json %}{{ {'event_type': value_json.event_type} | tojson }}{% endif %}"
"""Home Assistant keeps an event's own attributes until the next event, even through a restart.
So the event gets none. The entity reads them from the same message as JSON attributes, which can
be replaced."""
_NO_SUBJECT = json.dumps({"subject": None})
"""Replaces those attributes, and is no event."""


class Topics:
    """No topic holds a person's name, since brokers log topics."""

    def __init__(self, prefix: str, gallery: Path, sources: Sources) -> None:
        self._prefix, self._node = prefix, _slug(prefix)
        self._gallery, self._sources = gallery, sources
        self.status = f"{prefix}/status"
        self.patterns = [self._config("+", "+"), f"{prefix}/cameras/+/state", self._seen_topic("+")]
        """They match all that may have to be cleared."""
        self._ids: dict[str, int] = {}
        self._seen: dict[int, str] = {}
        self._in_log: set[int] = set()
        self._revision: str | None = None

    def follow_gallery(self) -> None:
        # While the gallery is away, nobody may be taken for erased.
        with suppress(GaitpipeError), Gallery.open(self._gallery) as gallery:
            if (revision := gallery.log_revision) != self._revision:
                self._ids, log = (
                    {person.name: person.id for person in gallery.roster()},
                    gallery.log.last_seen(),
                )
                # Their last event has expired, or a user has said that it was somebody else.
                self._seen |= dict.fromkeys(self._in_log - log.keys(), _NOT_SEEN)
                for who, last in log.items():
                    if last.dated:
                        self._seen[who] = _sighting(last.time, last.record())
                self._seen = {
                    who: self._seen[who] for who in self._seen.keys() & self._ids.values()
                }
                self._revision, self._in_log = revision, set(log)

    def person_called(self, name: str) -> Who:
        """Return what stands for them through a rename or a merge. Any thread may call this."""
        with suppress(GaitpipeError), Gallery.open(self._gallery) as gallery:
            return gallery.person(name) or name
        return name

    def of_event(self, record: Mapping[str, Any], who: Who | None, *, live: bool) -> Messages:
        """Return the messages for a pass, and note that its person was seen."""
        name = record["subject"]
        if who:
            # They may have been renamed or erased while the event waited.
            with suppress(GaitpipeError), Gallery.open(self._gallery) as gallery:
                person = gallery.person(who)
                if person is None:
                    return {}
                name = person.name
        record = {**record, "subject": name}
        if any(each["subject"] not in self._ids for each in record["candidates"]):
            record = {**record, "candidates": [], "votes": None, "reason": None}
        if name in self._ids and (live or record["time"]):
            when = (
                datetime.fromisoformat(record["time"]) if record["time"] else datetime.now()
            ).astimezone()
            earlier = json.loads(self._seen.get(self._ids[name], _NOT_SEEN))["time"]
            if not earlier or when >= datetime.fromisoformat(earlier):
                self._seen[self._ids[name]] = _sighting(when, record)
        if not live:
            return {f"{self._prefix}/late": json.dumps(record)}
        attributes = {
            key: record[key] for key in ("subject", "direction", "movement", "time", "code")
        }
        event = {"event_type": "named" if name else "unknown", **attributes}
        camera = self._camera_topic(record["camera"], "pass")
        return {f"{self._prefix}/events": json.dumps(record), camera: json.dumps(event)}

    def erasures(self, retained: Messages) -> Messages:
        """Return what takes an erased name off the event entities, any of which may show it."""
        if not self._of_erased(retained):
            return {}
        return {self._camera_topic(name, "pass"): _NO_SUBJECT for name in self._announced(retained)}

    def corrections(self, retained: Messages) -> Messages:
        """Return what makes the `retained` messages true. An empty one deletes its topic and its entity."""
        wanted = dict.fromkeys(self._of_erased(retained), "")
        cameras = self._sources.cameras
        # A folder's cameras are known only once it has been looked at.
        starting = [camera.name for camera in cameras if camera.state.code == CONNECTING]
        for name in self._announced(retained):
            if not _belongs(name, self._sources.names):
                wanted |= dict.fromkeys(self._of_camera(name, ""), "")
            elif not _belongs(name, starting):
                # One that its folder doesn't show just now keeps its entities.
                wanted |= self._of_camera(name, "disconnected")
        for camera in cameras:
            if camera.name not in starting:
                wanted |= self._of_camera(camera.name, camera.state.code)
        for name, person in self._ids.items():
            wanted |= self._of_person(name, person, retained)
        return {
            topic: payload
            for topic, payload in wanted.items()
            if payload != retained.get(topic, "")
        }

    def _of_erased(self, retained: Messages) -> list[str]:
        """Return the topics that are left of people who are no longer enrolled."""
        if self._revision is None:
            return []
        enrolled = set(map(str, self._ids.values()))
        personal = (_PERSONAL.search(topic) for topic, payload in retained.items() if payload)
        return [each.string for each in personal if each and each[1] not in enrolled]

    def _announced(self, retained: Messages) -> list[str]:
        """Return the names of the cameras that have an event entity, perhaps from another run."""
        names = []
        for topic, payload in retained.items():
            # Other programs may write to the broker too.
            with suppress(ValueError, KeyError, TypeError):
                name = json.loads(payload)["name"]
                if topic == self._config("event", f"pass_{_slug(name)}"):
                    names.append(name)
        return names

    def _of_camera(self, name: str, state: str) -> Messages:
        """A sensor of its state, and last an event entity, by which the others are found."""
        state_topic = self._camera_topic(name, "state")
        pass_topic = self._camera_topic(name, "pass")
        sensor = {
            "name": f"{name} state",
            "state_topic": state_topic,
            "entity_category": "diagnostic",
        }
        event = {
            "name": name,
            "icon": "mdi:walk",
            "event_types": ["named", "unknown"],
            "state_topic": pass_topic,
            "value_template": _ONLY_THE_TYPE,
            "json_attributes_topic": pass_topic,
        }
        return {
            state_topic: state,
            **self._entity("sensor", f"state_{_slug(name)}", sensor),
            **self._entity("event", f"pass_{_slug(name)}", event),
        }

    def _of_person(self, name: str, person: int, retained: Messages) -> Messages:
        """A sensor of when they were last seen. The broker may know that from an earlier run."""
        topic = self._seen_topic(person)
        sensor = {
            "name": f"{name} last seen",
            "device_class": "timestamp",
            "state_topic": topic,
            "value_template": "{{ value_json.time }}",
            "json_attributes_topic": topic,
        }
        seen = self._seen.get(person) or retained.get(topic, "")
        return self._entity("sensor", f"person_{person}", sensor) | {topic: seen}

    def _entity(self, component: str, name: str, settings: Mapping[str, object]) -> Messages:
        shared = {
            "unique_id": f"{self._node}_{name}",
            "availability_topic": self.status,
            "device": {
                "identifiers": [self._node],
                "name": self._prefix,
                "sw_version": __version__,
            },
            "origin": {"name": "gaitpipe", "sw_version": __version__},
        }
        return {self._config(component, name): json.dumps({**settings, **shared})}

    def _config(self, component: str, name: str) -> str:
        return f"homeassistant/{component}/{self._node}/{name}/config"

    def _camera_topic(self, name: str, leaf: str) -> str:
        return f"{self._prefix}/cameras/{_slug(name)}/{leaf}"

    def _seen_topic(self, person: object) -> str:
        return f"{self._prefix}/people/{person}/seen"


def _belongs(camera: str, sources: Iterable[str]) -> bool:
    """A folder's cameras are called NAME or NAME/door."""
    return any(f"{camera}/".startswith(f"{source}/") for source in sources)


def _sighting(time: datetime, record: Mapping[str, Any]) -> str:
    where = {key: record.get(key) for key in ("camera", "direction", "movement")}
    return json.dumps({"time": time.isoformat(timespec="seconds"), **where})


def _slug(name: str) -> str:
    """Discovery allows only these characters. Different names stay different."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()
    return plain if plain == name else f"{plain[-40:]}_{digest[:6]}"
