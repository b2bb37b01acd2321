"""What is published under each MQTT topic, so that Home Assistant discovers each camera and person."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import GaitpipeError
from ..gallery import Gallery
from .camera import Camera
from .status import CONNECTING

Messages = dict[str, str]
"""Payloads by topic."""

_NOT_SEEN = json.dumps({"time": None})
"""Makes a sensor's state unknown. An empty message would leave it as it is."""
_PERSONAL = re.compile(r"/people/\d+/seen$|/person_\d+/config$")


class Topics:
    """No topic holds a person's name, since brokers log topics."""

    def __init__(self, prefix: str, gallery: Path) -> None:
        self._prefix, self._node, self._gallery = prefix, _slug(prefix), gallery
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
                self._ids, log = {person.name: person.id for person in gallery.roster()}, gallery.last_seen()
                # Their last event has expired, or a user has said that it was somebody else.
                self._seen |= dict.fromkeys(self._in_log - log.keys(), _NOT_SEEN)
                for who, last in log.items():
                    if last.dated:
                        self._seen[who] = _sighting(last.time, last.record())
                self._seen = {who: self._seen[who] for who in self._seen.keys() & self._ids.values()}
                self._revision, self._in_log = revision, set(log)

    def of_event(self, record: Mapping[str, Any], *, live: bool) -> Messages:
        """Return the messages for a pass, and note that its person was seen."""
        # Someone may have been erased while the event waited.
        if (name := record["subject"]) and name not in self._ids:
            return {}
        if any(each["subject"] not in self._ids for each in record["candidates"]):
            record = {**record, "candidates": [], "votes": None, "reason": None}
        if name and (live or record["time"]):
            when = (datetime.fromisoformat(record["time"]) if record["time"] else datetime.now()).astimezone()
            earlier = json.loads(self._seen.get(self._ids[name], _NOT_SEEN))["time"]
            if not earlier or when >= datetime.fromisoformat(earlier):
                self._seen[self._ids[name]] = _sighting(when, record)
        if not live:
            return {f"{self._prefix}/late": json.dumps(record)}
        attributes = {key: record[key] for key in ("subject", "direction", "movement", "time", "code")}
        event = {"event_type": "named" if name else "unknown", **attributes}
        camera = f"{self._prefix}/cameras/{_slug(record['camera'])}/pass"
        return {f"{self._prefix}/events": json.dumps(record), camera: json.dumps(event)}

    def corrections(self, retained: Messages, cameras: Sequence[Camera]) -> Messages:
        """Return what makes the `retained` messages true. An empty one deletes its topic and its entity."""
        # A folder's cameras are known only once it has been looked at.
        ready = [camera for camera in cameras if camera.state.code != CONNECTING]
        knows_people, knows_cameras = self._revision is not None, len(ready) == len(cameras)
        known = (each for each in retained if (knows_people if _PERSONAL.search(each) else knows_cameras))
        wanted = dict.fromkeys(known, "")
        for camera in ready:
            wanted |= self._of_camera(camera)
        for name, person in self._ids.items():
            wanted |= self._of_person(name, person, retained)
        return {topic: payload for topic, payload in wanted.items() if payload != retained.get(topic, "")}

    def _of_camera(self, camera: Camera) -> Messages:
        """An event entity, and a sensor of its state."""
        name, slug = camera.name, _slug(camera.name)
        base = f"{self._prefix}/cameras/{slug}"
        passes = {"name": name, "state_topic": f"{base}/pass", "event_types": ["named", "unknown"]}
        state = {"name": f"{name} state", "state_topic": f"{base}/state", "entity_category": "diagnostic"}
        return {
            **self._entity("event", f"pass_{slug}", passes | {"icon": "mdi:walk"}),
            **self._entity("sensor", f"state_{slug}", state),
            f"{base}/state": camera.state.code,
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
            "device": {"identifiers": [self._node], "name": self._prefix, "sw_version": __version__},
            "origin": {"name": "gaitpipe", "sw_version": __version__},
        }
        return {self._config(component, name): json.dumps({**settings, **shared})}

    def _config(self, component: str, name: str) -> str:
        return f"homeassistant/{component}/{self._node}/{name}/config"

    def _seen_topic(self, person: object) -> str:
        return f"{self._prefix}/people/{person}/seen"


def _sighting(time: datetime, record: Mapping[str, Any]) -> str:
    where = {key: record.get(key) for key in ("camera", "direction", "movement")}
    return json.dumps({"time": time.isoformat(timespec="seconds"), **where})


def _slug(name: str) -> str:
    """Discovery allows only these characters. Different names stay different."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()
    return plain if plain == name else f"{plain[-40:]}_{digest[:6]}"
