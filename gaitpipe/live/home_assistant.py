"""The MQTT topics, and the messages by which Home Assistant discovers each camera and person."""

import hashlib
import json
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from .. import __version__
from ..gallery import Person
from .camera import Camera

ONLINE, OFFLINE = "online", "offline"
NOT_SEEN = json.dumps({"time": None})
"""Makes a sensor's state unknown. An empty message would leave it as it is."""
_DISCOVERY = "homeassistant"
_EVENT_ATTRIBUTES = ("subject", "direction", "movement", "time", "code")


class Topics:
    """No topic holds a person's name, since brokers log topics."""

    def __init__(self, prefix: str) -> None:
        self._prefix, self._node = prefix, _slug(prefix)
        self.status, self.events, self.late = (f"{prefix}/{each}" for each in ("status", "events", "late"))
        self.retained = [f"{_DISCOVERY}/+/{self._node}/+/config", f"{prefix}/cameras/+/state", self.seen("+")]
        """Matches all that may have to be cleared."""

    def seen(self, person: object) -> str:
        return f"{self._prefix}/people/{person}/seen"

    def is_about_a_person(self, topic: str) -> bool:
        return bool(re.search(r"/people/\d+/seen$|/person_\d+/config$", topic))

    def of_camera(self, camera: Camera) -> dict[str, str]:
        """Return the retained messages of an event entity and a sensor of its state."""
        slug = _slug(camera.name)
        base = f"{self._prefix}/cameras/{slug}"
        passes = {"name": camera.name, "state_topic": f"{base}/pass", "event_types": ["named", "unknown"]}
        state = {
            "name": f"{camera.name} state",
            "state_topic": f"{base}/state",
            "entity_category": "diagnostic",
        }
        return {
            **self._entity("event", f"pass_{slug}", passes | {"icon": "mdi:walk"}),
            **self._entity("sensor", f"state_{slug}", state),
            f"{base}/state": camera.state.code,
        }

    def of_person(self, person: Person) -> dict[str, str]:
        """Return the retained message of a sensor that holds when they were last seen."""
        sensor = {
            "name": f"{person.name} last seen",
            "device_class": "timestamp",
            "state_topic": self.seen(person.id),
            "value_template": "{{ value_json.time }}",
            "json_attributes_topic": self.seen(person.id),
        }
        return self._entity("sensor", f"person_{person.id}", sensor)

    def of_event(self, record: Mapping[str, Any]) -> dict[str, str]:
        """Return the messages for a pass that has just happened."""
        attributes = {key: record[key] for key in _EVENT_ATTRIBUTES}
        event = {"event_type": "named" if record["subject"] else "unknown", **attributes}
        camera = f"{self._prefix}/cameras/{_slug(record['camera'])}/pass"
        return {self.events: json.dumps(record), camera: json.dumps(event)}

    def _entity(self, component: str, name: str, settings: Mapping[str, object]) -> dict[str, str]:
        shared = {
            "unique_id": f"{self._node}_{name}",
            "availability_topic": self.status,
            "device": {"identifiers": [self._node], "name": self._prefix, "sw_version": __version__},
            "origin": {"name": "gaitpipe", "sw_version": __version__},
        }
        return {f"{_DISCOVERY}/{component}/{self._node}/{name}/config": json.dumps({**settings, **shared})}


def sighting(time: datetime, record: Mapping[str, Any]) -> str:
    where = {key: record.get(key) for key in ("camera", "direction", "movement")}
    return json.dumps({"time": time.isoformat(timespec="seconds"), **where})


def _slug(name: str) -> str:
    """Discovery allows only these characters. Different names stay different."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()
    return plain if plain == name else f"{plain[-40:]}_{digest[:6]}"
