"""The MQTT topics, and the messages by which Home Assistant discovers each camera and person.

No topic holds a person's name, since brokers log topics.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress

from ... import __version__

Messages = dict[str, str]
"""Payloads by topic. An empty one deletes what the broker has retained, and so its entity."""

_PERSON_TOPIC = re.compile(r"/(?:people/|person_)(?P<id>\d+)/(?:seen|config)$")
_ONLY_THE_TYPE = (
    "{% if 'event_type' in value_json %}"
    "{{ {'event_type': value_json.event_type} | tojson }}"
    "{% endif %}"
)
"""Home Assistant keeps an event's own attributes until the next event, even through a restart.
So the event gets none. The entity reads them from the same message as JSON attributes, which can
be replaced when somebody is erased."""


class Entities:
    """The topics under one prefix, and the entities that read them."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._node = _slug(prefix)
        self.status_topic = f"{prefix}/status"
        self.events_topic = f"{prefix}/events"
        self.late_events_topic = f"{prefix}/late"
        self.retained_patterns = [
            self._config_topic("+", "+"),
            f"{prefix}/cameras/+/state",
            self.last_seen_topic("+"),
        ]
        """They match every retained message that may have to be cleared."""

    def camera_event_topic(self, camera: str) -> str:
        return f"{self._prefix}/cameras/{_slug(camera)}/pass"

    def last_seen_topic(self, person_id: int | str) -> str:
        return f"{self._prefix}/people/{person_id}/seen"

    def of_camera(self, name: str, state: str) -> Messages:
        """Return a camera's state, a sensor of that, and an entity for its events.

        The event entity comes last. A later run finds the rest by it, so it is the last to go.
        """
        state_topic = f"{self._prefix}/cameras/{_slug(name)}/state"
        event_topic = self.camera_event_topic(name)
        sensor = {
            "name": f"{name} state",
            "state_topic": state_topic,
            "entity_category": "diagnostic",
        }
        event = {
            "name": name,
            "icon": "mdi:walk",
            "event_types": ["named", "unknown"],
            "state_topic": event_topic,
            "value_template": _ONLY_THE_TYPE,
            "json_attributes_topic": event_topic,
        }
        return {
            state_topic: state,
            **self._entity("sensor", f"state_{_slug(name)}", sensor),
            **self._entity("event", _event_entity_id(name), event),
        }

    def of_person(self, name: str, person_id: int, last_seen: str) -> Messages:
        """Return a sensor of when a person was last seen, and its state."""
        topic = self.last_seen_topic(person_id)
        sensor = {
            "name": f"{name} last seen",
            "device_class": "timestamp",
            "state_topic": topic,
            "value_template": "{{ value_json.time }}",
            "json_attributes_topic": topic,
        }
        return {**self._entity("sensor", f"person_{person_id}", sensor), topic: last_seen}

    def announced_cameras(self, retained: Messages) -> list[str]:
        """Return the names of the cameras that have an event entity, perhaps from another run."""
        names = []
        for topic, payload in retained.items():
            # Other programs may write to the broker too.
            with suppress(ValueError, KeyError, TypeError):
                name = json.loads(payload)["name"]
                if topic == self._config_topic("event", _event_entity_id(name)):
                    names.append(name)
        return names

    def _entity(self, component: str, entity_id: str, settings: Mapping[str, object]) -> Messages:
        """Return the message that announces one entity."""
        config = {
            **settings,
            "unique_id": f"{self._node}_{entity_id}",
            "availability_topic": self.status_topic,
            "device": {
                "identifiers": [self._node],
                "name": self._prefix,
                "sw_version": __version__,
            },
            "origin": {"name": "gaitpipe", "sw_version": __version__},
        }
        return {self._config_topic(component, entity_id): json.dumps(config)}

    def _config_topic(self, component: str, entity_id: str) -> str:
        return f"homeassistant/{component}/{self._node}/{entity_id}/config"


def person_id_in(topic: str) -> str | None:
    """Return the id of the person whom a topic is about, if it is about one."""
    found = _PERSON_TOPIC.search(topic)
    return found["id"] if found else None


def _event_entity_id(camera: str) -> str:
    return f"pass_{_slug(camera)}"


def _slug(name: str) -> str:
    """Return a name in the characters that discovery allows. Different names stay different."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if plain == name:
        return name
    digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()
    return f"{plain[-40:]}_{digest[:6]}"
